"""What a player does with the ball within its reach."""

from __future__ import annotations

import math

from keepaway.game.geometry import clipped, direction, length, resized, seen_along
from keepaway.game.physics import (
    BALL_DECAY,
    BALL_TOP_ACCELERATION,
    BALL_TOP_SPEED,
    BEST_KICK_RATE,
    FULL_POWER,
    KICK_MARGIN,
    REACH,
    TOUCH,
    kick_rate,
    kicked,
)
from keepaway.game.world import KICK, NOTHING, Body, Command
from keepaway.skills.motion import bearing, coast, face, roll
from runtime.native import compiled

_GOAL_DISTANCE = 52.5
_HOLD_SHARE, _SET_UP_SHARE = 0.7, 0.16  # of the kick margin
_GOOD_ENOUGH = 0.85  # of the best possible kick


@compiled
def hold(player: Body, ball: Body, opponent: Body, forward: complex) -> Command:
    """Keeps the ball on the side away from the opponent who is nearest to it."""
    way = player.heading
    if length(opponent.position - ball.position) < 5:
        away = resized(player.position - opponent.position, 1.0)
        way = away * direction(-45.0 if seen_along(opponent.heading, away).imag > 0 else 45.0)
    # The original players take this angle, which is relative to the body, for one on the pitch.
    spot = player.position + seen_along(way, player.heading) * forward * _HOLD_SHARE
    if length(ball.position - spot) < 0.3 and length(roll(ball, 1) - coast(player, 1)) < 0.85 * REACH:
        return face(player, forward * _GOAL_DISTANCE)
    return _place(player, ball, way, _HOLD_SHARE)


@compiled
def stop_ball(player: Body, ball: Body) -> Command:
    """The Hold of Kalyanakrishnan, Stone and Liu. A ball that the weakest kick would not slow counts as still."""
    command = _freeze(player, ball)
    return command if length(ball.velocity) >= kick_rate(player, ball) else Command(NOTHING, 0.0, 0.0)


@compiled
def pass_to(player: Body, ball: Body, target: complex, end_speed: float, pressed: bool) -> Command:
    """Sends the ball to arrive at `end_speed`, or sets it up for a better kick. Under pressure a weaker one will do."""
    aim = resized(target - ball.position, 1.0)
    cycles = round(
        math.log(length(target - ball.position) * (1 / BALL_DECAY - 1) / end_speed + 1) / -math.log(BALL_DECAY)
    )
    speed = end_speed / BALL_DECAY**cycles
    if length(ball.position + aim * speed - coast(player, 1)) < TOUCH:
        to_body = abs(seen_along(player.position - ball.position, aim).real)
        speed = to_body - TOUCH if speed < to_body else to_body + TOUCH

    rate = kick_rate(player, ball)
    if speed <= BALL_TOP_SPEED:
        strong_enough = length(aim * speed - ball.velocity) / rate <= (1.3 if pressed else 1.05) * FULL_POWER
    else:
        fastest = length(ball.velocity + _hardest_kick(ball, aim, rate))
        strong_enough = fastest > _GOOD_ENOUGH * BALL_TOP_ACCELERATION
    if strong_enough:
        return _accelerate(player, ball, aim * speed)
    if speed > BALL_TOP_SPEED and rate > _GOOD_ENOUGH * BEST_KICK_RATE:
        return _freeze(player, ball)
    return _place(player, ball, player.heading, _SET_UP_SHARE)


@compiled
def _place(player: Body, ball: Body, way: complex, share: float) -> Command:
    """Puts the ball beside the player, a share of the kick margin from its body."""
    gain = coast(player, 1) + way * (TOUCH + KICK_MARGIN * share) - roll(ball, 1)
    rate = kick_rate(player, ball)
    if length(gain) > rate * FULL_POWER and length(ball.velocity) > 0.1:
        return _freeze(player, ball)
    return _kick(player, gain, rate)


@compiled
def _freeze(player: Body, ball: Body) -> Command:
    rate, there = kick_rate(player, ball), coast(player, 1)
    command = _kick(player, -ball.velocity, rate)
    gain = player.heading * direction(float(int(command.angle))) * (int(command.power) * rate)
    if length(ball.position + kicked(ball, gain) - there) < 0.8 * REACH:
        return command
    offset = ball.position - there
    return _accelerate(player, ball, resized(offset, min(0.7 * REACH, length(offset) - 0.1)) - offset)


@compiled
def _accelerate(player: Body, ball: Body, velocity: complex) -> Command:
    """Gives the ball this velocity or, if no kick can, its direction."""
    gain, rate = velocity - ball.velocity, kick_rate(player, ball)
    if length(gain) > rate * FULL_POWER:
        return Command(KICK, FULL_POWER, bearing(player, _hardest_kick(ball, resized(velocity, 1.0), rate)))
    return _kick(player, gain, rate)


@compiled
def _hardest_kick(ball: Body, aim: complex, rate: float) -> complex:
    """What a full kick adds, if it first cancels the ball's speed across the aim."""
    gain = rate * FULL_POWER
    across = clipped(seen_along(ball.velocity, aim).imag / gain, 1.0)
    return aim * complex(math.sqrt(1 - across * across), -across) * gain


@compiled
def _kick(player: Body, gain: complex, rate: float) -> Command:
    return Command(KICK, min(length(gain) / rate, FULL_POWER), bearing(player, gain))
