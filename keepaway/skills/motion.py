"""Foreseeing where things will be, and getting a player to a point."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from keepaway.game.geometry import angle_of, clipped, length, seen_along
from keepaway.game.physics import (
    BALL_DECAY,
    DASH_RATE,
    FULL_POWER,
    PLAYER_DECAY,
    PLAYER_TOP_SPEED,
    dashed,
    inertia,
    turned,
)
from keepaway.game.world import DASH, NEVER, TURN, Body, Command
from runtime.native import compiled

_HALF_TURN = 180.0


def _travel(decay: float) -> NDArray[np.float64]:
    """How far an object goes in 0, 1, ..., NEVER cycles, for each unit of its present speed."""
    return (1 - decay ** np.arange(NEVER + 1)) / (1 - decay)


PLAYER_TRAVEL, _BALL_TRAVEL = _travel(PLAYER_DECAY), _travel(BALL_DECAY)


@compiled
def coast(player: Body, cycles: int) -> complex:
    """Where a player will be if it does not dash."""
    return player.position + player.velocity * PLAYER_TRAVEL[cycles]


@compiled
def rest(player: Body) -> complex:
    return player.position + player.velocity * (1 / (1 - PLAYER_DECAY))


@compiled
def roll(ball: Body, cycles: int) -> complex:
    """Where the ball will be if nobody kicks it."""
    return ball.position + ball.velocity * _BALL_TRAVEL[cycles]


@compiled
def after(player: Body, command: Command) -> Body:
    """The player one cycle on, with no noise."""
    velocity = dashed(player, command.power) if command.kind == DASH else player.velocity
    heading = turned(player, command.angle) if command.kind == TURN else player.heading
    return Body(player.position + velocity, velocity * PLAYER_DECAY, heading)


@compiled
def bearing(player: Body, way: complex) -> float:
    """The angle from the player's heading to a vector."""
    return angle_of(seen_along(way, player.heading))


@compiled
def turn_to(player: Body, way: complex) -> Command:
    """Turns as far towards the vector's direction as inertia allows."""
    return Command(TURN, 0.0, clipped(bearing(player, way) * inertia(player), _HALF_TURN))


@compiled
def face(player: Body, point: complex) -> Command:
    return turn_to(player, point - coast(player, 1))


@compiled
def dash_to(player: Body, point: complex, cycles: int) -> Command:
    """The dash after which the player would coast level with the point in so many cycles."""
    speed = seen_along(point - player.position, player.heading).real / PLAYER_TRAVEL[max(cycles, 1)]
    gain = min(speed, PLAYER_TOP_SPEED) - seen_along(player.velocity, player.heading).real
    return Command(DASH, clipped(gain * (1 / DASH_RATE), FULL_POWER), 0.0)


@compiled
def brake(player: Body) -> Command:
    return dash_to(player, player.position, 1)


@compiled
def go_to(player: Body, point: complex, tolerance: float, backward_within: float) -> Command:
    """Dashes if the point is ahead, or near and behind. Else turns, unless it is running too fast for that."""
    error = abs(bearing(player, point - rest(player)))
    if error < tolerance or (_HALF_TURN - error < tolerance and length(point - player.position) < backward_within):
        return dash_to(player, point, 1)
    slower = Body(player.position, player.velocity * PLAYER_DECAY, player.heading)
    if error - _HALF_TURN / inertia(player) - _HALF_TURN / inertia(slower) <= tolerance:
        return turn_to(player, point - coast(player, 2))
    return brake(player)
