"""The embedded keepaway simulator alone, with no program and no learner."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba

from benchmarks.speed.measuring import Bench, Task
from benchmarks.speed.table import Row
from keepaway import Keepaway, embedded, names
from runtime.domains.kernel import Port
from runtime.native import Struct
from runtime.native.random import Stream, below

STEPS = 300_000


class _Game(Struct):
    reset: Callable[[Struct, Port], int]
    step: Callable[[Struct, Port], int]


@numba.njit  # type: ignore[untyped-decorator]
def _play(world: Any, port: Any, game: _Game, steps: int, off_the_ball: int) -> None:
    """Keepers hold or pass at random, the fastest intercepts, and the rest take the given action."""
    game.reset(world, port)
    for _ in range(steps):
        for keeper in range(world.keepers):
            if world.team_has_ball and keeper == world.order[0]:
                receiver = below(port.random, world.keepers)
                port.actions[keeper] = names.KICK_TO if receiver else names.HOLD
                port.action_arguments[keeper, 0] = receiver
            else:
                port.actions[keeper] = names.INTERCEPT if world.fastest[keeper] else off_the_ball
            port.action_arguments[keeper, 1] = names.FAST
        if game.step(world, port):
            game.reset(world, port)


def playing(off_the_ball: int) -> Task:
    game = Keepaway()
    arguments = game.open().state, Port(game, Stream.seeded(0)), _Game(reset=embedded.reset, step=embedded.step)
    _play(*arguments, 1, off_the_ball)
    return partial(_play, *arguments, STEPS, off_the_ball)


def rows(bench: Bench) -> Iterator[Row]:
    actions = {"Move": names.MOVE, "GetOpen": names.GET_OPEN}
    for name, seconds in zip(actions, bench.seconds(*map(playing, actions.values())), strict=True):
        yield Row("The keepaway simulator alone", f"3 v 2; the free keepers `{name}`", STEPS / seconds, unit="steps/s")
