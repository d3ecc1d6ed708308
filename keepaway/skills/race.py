"""Who gets to the ball first, by the rough count of the benchmark's keepers: turn, then run straight."""

from __future__ import annotations

from keepaway.game.geometry import length, seen_along
from keepaway.game.physics import DASH_RATE, FULL_POWER, PLAYER_DECAY, PLAYER_TOP_SPEED, REACH
from keepaway.game.world import BALL, NEVER, TURN, Body, World, body_of
from keepaway.skills.intercept import HORIZON, steer
from keepaway.skills.motion import after, bearing, roll
from runtime.native import compiled


@compiled
def race_winner(world: World) -> int:
    """The keeper who is quickest to the first point on the ball's path that anybody can get to in time."""
    ball = body_of(world, BALL)
    point = ball.position
    for cycles in range(HORIZON + 1):
        point = roll(ball, cycles)
        if _anybody_arrives(world, point, cycles):
            break
    winner, least = 0, NEVER
    for keeper in range(world.keepers):
        needed = _cycles_to(body_of(world, keeper), point)
        if needed < least:
            winner, least = keeper, needed
    return winner


@compiled
def race_time(player: Body, ball: Body) -> int:
    """The cycles to the first point on the ball's path where the player would be early."""
    needed = NEVER
    for cycles in range(1, HORIZON + 1):
        point = roll(ball, cycles)
        if _within_range(player.position, point, cycles):
            needed = _cycles_to(player, point)
        if needed < cycles:
            break
    return needed


@compiled
def _anybody_arrives(world: World, point: complex, cycles: int) -> bool:
    for player in range(world.players):
        if _within_range(world.position[player], point, cycles) and _cycles_to(body_of(world, player), point) <= cycles:
            return True
    return False


@compiled
def _within_range(position: complex, point: complex, cycles: int) -> bool:
    return length(point - position) < PLAYER_TOP_SPEED * (cycles + 1)


@compiled
def _cycles_to(player: Body, point: complex) -> int:
    way, cycles = point - player.position, 0
    while length(point - player.position) >= REACH and cycles < NEVER:
        command = steer(player, point, 1)
        if command.kind != TURN and (command.power >= 0 or abs(bearing(player, way)) <= 20):
            break
        player, cycles = after(player, command), cycles + 1
    distance, speed = length(point - player.position), seen_along(player.velocity, player.heading).real
    while distance > REACH and cycles < NEVER:
        speed = min(speed + FULL_POWER * DASH_RATE, PLAYER_TOP_SPEED)
        distance, speed, cycles = distance - speed, speed * PLAYER_DECAY, cycles + 1
    return cycles
