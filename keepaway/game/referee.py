"""How an episode starts and ends, as rcssserver's keepaway referee has it."""

from __future__ import annotations

from keepaway.game.geometry import inside, length
from keepaway.game.physics import REACH
from keepaway.game.world import BALL, World
from runtime.native import compiled
from runtime.native.random import Stream, below, uniform

PLAY_ON, OUT, TAKEN = range(3)

KEEPER_CORNERS = (-1 - 1j, 1 - 1j, 1 + 1j)
_TAKER_CORNER = -1 + 1j
_CORNER_DEPTH = 3.0
_BALL_DEPTH = 4.0
_TAKE_CYCLES = 4


@compiled
def line_up(world: World, random: Stream) -> None:
    """Places everything for a new episode. Headings carry over from the last."""
    offset = below(random, world.keepers)
    for player in range(world.players):
        place, x, y = (player + offset) % world.keepers, uniform(random), uniform(random)
        if player < world.keepers and place >= len(KEEPER_CORNERS):
            world.position[player] = complex(2 * x - 1, 2 * y - 1)
        else:
            corner = KEEPER_CORNERS[place] if player < world.keepers else _TAKER_CORNER
            inward = complex(corner.real * x, corner.imag * y) * _CORNER_DEPTH
            world.position[player] = corner * world.half_side - inward
        world.velocity[player] = 0j
    world.position[BALL] = KEEPER_CORNERS[0] * (world.half_side - _BALL_DEPTH)
    world.velocity[BALL] = 0j
    world.take_count = 0


@compiled
def judge(world: World) -> int:
    """The verdict after a move: PLAY_ON, OUT or TAKEN."""
    if not inside(world.position[BALL], world.half_side):
        return OUT
    if world.take_count >= _TAKE_CYCLES:
        return TAKEN
    for player in range(world.players - 1, -1, -1):  # A taker within reach outweighs a keeper.
        if length(world.position[player] - world.position[BALL]) < REACH:
            world.take_count = 0 if player < world.keepers else world.take_count + 1
            break
    return PLAY_ON
