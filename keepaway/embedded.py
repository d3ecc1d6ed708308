"""The embedded back end: the whole game in compiled code."""

from __future__ import annotations

from keepaway.game.physics import advance
from keepaway.game.referee import PLAY_ON, judge, line_up
from keepaway.game.world import World
from keepaway.names import CYCLE_SECONDS
from keepaway.options import Game
from keepaway.players import decide, survey
from keepaway.sensors import observe, sense
from runtime.domains.kernel import GOES_ON, TERMINATED, Kernel, Port
from runtime.native import entry


def kernel(game: Game) -> Kernel:
    return Kernel(World(game), reset, step, observe, sense)


@entry
def reset(world: World, port: Port) -> int:
    line_up(world, port.random)
    survey(world)
    return 0


@entry
def step(world: World, port: Port) -> int:
    decide(world, port)
    advance(world, port.random)
    survey(world)
    port.reward = CYCLE_SECONDS
    return GOES_ON if judge(world) == PLAY_ON else TERMINATED
