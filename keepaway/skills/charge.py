"""The one rule that our takers have and Bai and Russell's lack: a taker who has stalled runs at the ball.

`intercept` plans as if the ball would roll on. When keepers change its course every cycle or two, each plan begins with
a turn, and no dash ever follows. `hold` can keep that up by itself, as it answers each turn by moving the ball to the
other side, and so can two keepers who pass to and fro.
"""

from __future__ import annotations

from keepaway.game.geometry import length
from keepaway.game.physics import PLAYER_DECAY
from keepaway.game.world import BALL, MEMORY, Command, World, body_of
from keepaway.skills.motion import go_to
from runtime.native import compiled

# Speed decays at a fixed rate, so it tells how long ago the last dash was. These are what is left of a sprint's.
_AFTER_A_PAUSE = PLAYER_DECAY**26  # 2.5 s; the longest in recorded play is 1.8 s
_AFTER_A_LONG_PAUSE = PLAYER_DECAY**51  # 5 s; takers wait for up to 4 s while long passes go round them
_RUN_UP = 2  # cycles to turn and gather speed, after which a player covers a metre in each
_TOLERANCE = 15.0  # degrees


@compiled
def is_stalled(world: World, taker: int) -> bool:
    """The taker and the keeper with the ball have both paused, or the taker alone has for long.

    A speed of exactly 0 is that of the line-up.
    """
    speed = length(world.velocity[taker])
    if not (world.team_has_ball and 0 < speed < _AFTER_A_PAUSE):
        return False
    return length(world.velocity[world.order[0]]) < _AFTER_A_PAUSE or speed < _AFTER_A_LONG_PAUSE


@compiled
def is_charging(world: World, taker: int) -> bool:
    """A charge is a meeting point that is kept for longer than a planned one. It ends with its episode."""
    return world.memory[taker] > MEMORY and world.velocity[taker] != 0


@compiled
def charge(world: World, taker: int) -> Command:
    """Runs to where the ball was when the charge began, whatever it has done since."""
    if not is_charging(world, taker):
        world.meeting_point[taker] = world.position[BALL]
        world.memory[taker] = MEMORY + _RUN_UP + int(world.ball_distance[taker])
    return go_to(body_of(world, taker), world.meeting_point[taker], _TOLERANCE, 0.0)
