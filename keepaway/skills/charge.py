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

_PATIENCE = 25  # cycles with no dash; the longest such pause in recorded play is 18
_STANDSTILL = PLAYER_DECAY ** (_PATIENCE + 1)
_RUN_UP = 2  # cycles to turn and gather speed, after which a player covers a metre in each
_TOLERANCE = 15.0  # degrees


@compiled
def is_stalled(world: World, taker: int) -> bool:
    """Speed decays at a fixed rate, so it tells how long ago the last dash was. It is 0 only after the line-up."""
    return world.team_has_ball and 0 < length(world.velocity[taker]) < _STANDSTILL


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
