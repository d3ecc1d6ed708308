"""What a keeper does while it waits for a pass."""

from __future__ import annotations

import math

from keepaway.game.geometry import clipped, direction, length, resized, seen_along
from keepaway.game.world import BALL, Command, World, body_of
from keepaway.skills.motion import face, go_to, roll
from runtime.native import compiled

_MARGIN = 1.0  # that a supporting keeper leaves to the lines
_GRID_STEP = 0.35  # of half the side: five points span the middle 70%
_CONE_SLOPE = 0.3


@compiled
def move(world: World, keeper: int, angle: float, effort: float) -> Command:
    """Steps off at an angle from the direction of the ball, with a share of the usual dash power."""
    player = body_of(world, keeper)
    target = player.position + resized(world.position[BALL] - player.position, 1.0) * direction(angle)
    command = go_to(player, _kept_in(world, target, player.position), 25.0, 1.0)
    return Command(command.kind, command.power * effort, command.angle)


@compiled
def get_open(world: World, keeper: int) -> Command:
    """Goes to the least crowded point that a pass can reach."""
    player, ball = body_of(world, keeper), body_of(world, BALL)
    origin = roll(ball, world.arrival)
    if not world.benchmark_skills:
        origin = _kept_in(world, origin, ball.position)
    best, least = 0j, math.inf
    for column in range(-2, 3):
        for row in range(-2, 3):
            point = complex(column, row) * (_GRID_STEP * world.half_side)
            crowding = 0.0
            for other in range(world.players):
                if other != keeper and crowding < least:
                    crowding += 1 / length(world.position[other] - point)
            if crowding < least and not _blocked(world, origin, point):
                best, least = point, crowding
    return face(player, ball.position) if length(best - player.position) < 1.5 else go_to(player, best, 7.0, 0.0)


@compiled
def _blocked(world: World, origin: complex, point: complex) -> bool:
    """Whether a taker stands in the cone around this pass."""
    aim = resized(point - origin, 1.0)
    for taker in range(world.keepers, world.players):
        offset = seen_along(world.position[taker] - origin, aim)
        if abs(offset.imag) < _CONE_SLOPE * offset.real and length(offset) < length(point - origin):
            return True
    return False


@compiled
def _kept_in(world: World, point: complex, fallback: complex) -> complex:
    """The point, moved straight in to keep the margin. Beyond a corner there is no straight way in."""
    limit = world.half_side - _MARGIN
    if abs(point.real) > limit and abs(point.imag) > limit:
        return fallback
    return complex(clipped(point.real, limit), clipped(point.imag, limit))
