"""The embedded keepaway simulator alone, with no program and no learner."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numba

from benchmarks.speed.measuring import Bench, Task
from benchmarks.speed.table import Row
from keepaway import Keepaway, embedded, names
from runtime.domains.kernel import Port
from runtime.native import call
from runtime.native.random import Stream, below

STEPS = 300_000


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


def playing(off_the_ball: int) -> Task:
    game = Keepaway()
    arguments = game.open().state, Port(game, Stream.seeded(0)), embedded.reset.address, embedded.step.address
    _play(*arguments, 1, off_the_ball)
    return partial(_play, *arguments, STEPS, off_the_ball)


def rows(bench: Bench) -> Iterator[Row]:
    actions = {"Move": names.MOVE, "GetOpen": names.GET_OPEN}
    for name, seconds in zip(actions, bench.seconds(*map(playing, actions.values())), strict=True):
        yield Row("The keepaway simulator alone", f"3 v 2; the free keepers `{name}`", STEPS / seconds, unit="steps/s")
