"""One cycle of rcssserver's physics, with its default parameters and unlimited stamina."""

from __future__ import annotations

from keepaway.game.geometry import angle_of, direction, length, resized, seen_along
from keepaway.game.world import BALL, DASH, KICK, TURN, Body, World, body_of
from runtime.native import compiled
from runtime.native.random import Stream, uniform

BALL_RADIUS, BALL_DECAY, BALL_NOISE, BALL_TOP_SPEED, BALL_TOP_ACCELERATION = 0.085, 0.94, 0.05, 3.0, 2.7
PLAYER_RADIUS, PLAYER_DECAY, PLAYER_NOISE, PLAYER_TOP_SPEED = 0.3, 0.4, 0.1, 1.05
FULL_POWER, DASH_RATE, BEST_KICK_RATE, KICK_NOISE, INERTIA = 100.0, 0.006, 0.027, 0.1, 5.0

HALF_PITCH = 34.0  # across; the region lies in the middle of a football pitch
KICK_MARGIN = 0.7
TOUCH = PLAYER_RADIUS + BALL_RADIUS
REACH = TOUCH + KICK_MARGIN

_COLLISION_ROUNDS = 10
_REBOUND = -0.1
_GAP = 1e-10  # left between objects that were pushed apart, so that rounding cannot make them overlap again


@compiled
def advance(world: World, random: Stream) -> None:
    """Carries out `world.commands` and moves everything."""
    ball, kicks = body_of(world, BALL), 0j
    for number in range(world.players):
        player = body_of(world, number)
        kind, power, angle = world.commands[number, 0], world.commands[number, 1], float(world.commands[number, 2])
        velocity = player.velocity
        if kind == DASH:
            velocity = dashed(player, float(power))
        elif kind == TURN:
            moment = angle * (1 + PLAYER_NOISE * (2 * uniform(random) - 1))
            world.heading[number] = resized(turned(player, moment), 1.0)
        elif kind == KICK and length(ball.position - player.position) <= REACH:
            kicks += player.heading * direction(angle) * (power * kick_rate(player, ball))
            kicks += _noise(random, kick_noise(player, ball, float(power)))
        _move(world, number, velocity + _noise(random, PLAYER_NOISE * length(velocity)), PLAYER_DECAY)
    velocity = kicked(ball, kicks)
    _move(world, world.players, velocity + _noise(random, BALL_NOISE * length(velocity)), BALL_DECAY)
    collide(world)


@compiled
def dashed(player: Body, power: float) -> complex:
    """The velocity after a dash. No dash exceeds the top acceleration."""
    return _capped(player.velocity + player.heading * (power * DASH_RATE), PLAYER_TOP_SPEED)


@compiled
def turned(player: Body, moment: float) -> complex:
    """The heading after a turn."""
    return player.heading * direction(moment / inertia(player))


@compiled
def inertia(player: Body) -> float:
    return 1 + INERTIA * length(player.velocity)


@compiled
def kicked(ball: Body, acceleration: complex) -> complex:
    """The ball's velocity after all of a cycle's kicks."""
    if acceleration == 0:
        return ball.velocity
    return _capped(ball.velocity + _capped(acceleration, BALL_TOP_ACCELERATION), BALL_TOP_SPEED)


@compiled
def kick_rate(player: Body, ball: Body) -> float:
    """The speed that the ball gains for each unit of power."""
    return BEST_KICK_RATE * (1 - _awkwardness(player, ball))


@compiled
def kick_noise(player: Body, ball: Body, power: float) -> float:
    """The most by which a kick can go astray."""
    haste = length(ball.velocity) / (2 * BALL_TOP_SPEED * BALL_DECAY)
    return KICK_NOISE * power / FULL_POWER * (1 + _awkwardness(player, ball) + haste)


@compiled
def collide(world: World) -> None:
    """Pushes overlapping objects apart, and makes each of them rebound once."""
    objects = world.players + 1
    for _ in range(_COLLISION_ROUNDS):
        if not _push_apart(world):
            break
        for number in range(objects):
            if world.pushes[number]:
                world.position[number] = world.pushed_to[number] * (1 / world.pushes[number])
                world.pushed_to[number], world.pushes[number], world.collided[number] = 0j, 0, 1
    for number in range(objects):
        if world.collided[number]:
            world.velocity[number] *= _REBOUND
            world.collided[number] = 0


@compiled
def _push_apart(world: World) -> bool:
    """Sums up where each overlap sends its two objects, and says whether there was any."""
    overlap = False
    for first in range(world.players):
        for second in range(first + 1, world.players + 1):
            radii = TOUCH if second == world.players else 2 * PLAYER_RADIUS
            apart = world.position[first] - world.position[second]
            if apart.real**2 + apart.imag**2 < radii**2:
                overlap = True
                middle, half = world.position[second] + apart * 0.5, resized(apart, radii / 2 + _GAP)
                world.pushed_to[first] += middle + half
                world.pushed_to[second] += middle - half
                world.pushes[first] += 1
                world.pushes[second] += 1
    return overlap


@compiled
def _awkwardness(player: Body, ball: Body) -> float:
    """From 0, with the ball touching the player's front, to 0.5, with it at full reach behind."""
    offset = seen_along(ball.position - player.position, player.heading)
    return (abs(angle_of(offset)) / 180 + (length(offset) - TOUCH) / KICK_MARGIN) / 4


@compiled
def _move(world: World, number: int, velocity: complex, decay: float) -> None:
    world.position[number] += velocity
    world.velocity[number] = velocity * decay


@compiled
def _noise(random: Stream, most: float) -> complex:
    return direction(360 * uniform(random)) * (most * uniform(random))


@compiled
def _capped(vector: complex, most: float) -> complex:
    return resized(vector, most) if vector.real**2 + vector.imag**2 > most**2 else vector
