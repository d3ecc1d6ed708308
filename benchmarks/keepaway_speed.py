"""The embedded keepaway simulator alone, in steps a second of CPU time, with no program and no learner.

python benchmarks/keepaway_speed.py
"""

from __future__ import annotations

import time
from typing import Any

import numba

from keepaway import Keepaway, embedded, names
from runtime.domains.kernel import Port
from runtime.native import call
from runtime.native.random import Stream, below

STEPS = 1_000_000


@numba.njit  # type: ignore[untyped-decorator]
def _play(world: Any, port: Any, reset: int, step: int, steps: int, off_the_ball: int) -> None:
    """Keepers hold or pass at random, the fastest intercepts, and the rest take the given action."""
    call(reset, world, port)
    for _ in range(steps):
        for keeper in range(world.keepers):
            if world.team_has_ball and keeper == world.order[0]:
                receiver = below(port.random, world.keepers)
                port.actions[keeper] = names.KICK_TO if receiver else names.HOLD
                port.action_arguments[keeper, 0] = receiver
            else:
                port.actions[keeper] = names.INTERCEPT if world.fastest[keeper] else off_the_ball
            port.action_arguments[keeper, 1] = names.FAST
        if call(step, world, port):
            call(reset, world, port)


def steps_a_second(game: Keepaway, off_the_ball: int) -> float:
    arguments = game.open().state, Port(game, Stream.seeded(0)), embedded.reset.address, embedded.step.address
    _play(*arguments, 1, off_the_ball)
    start = time.process_time()
    _play(*arguments, STEPS, off_the_ball)
    return STEPS / (time.process_time() - start)


def main() -> None:
    cases = {
        "3 v 2, the free keepers Move": (Keepaway(), names.MOVE),
        "3 v 2, the free keepers GetOpen": (Keepaway(), names.GET_OPEN),
        "3 v 2, the benchmark's skills": (Keepaway(skills="benchmark"), names.GET_OPEN),
        "4 v 3, the free keepers Move": (Keepaway(4, 3, 25), names.MOVE),
    }
    rates = {name: steps_a_second(*case) for name, case in cases.items()}
    for name, rate in rates.items():
        print(f"{name:34} {rate:9,.0f} steps/s  {rate / max(rates.values()):5.2f}")


if __name__ == "__main__":
    main()
