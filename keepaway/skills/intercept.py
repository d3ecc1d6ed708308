"""Meeting the ball. This skill decides every hold time, since it is nearly all that a taker does."""

from __future__ import annotations

import math

from keepaway.game.geometry import inside, length, seen_along
from keepaway.game.physics import BALL_DECAY, KICK_MARGIN, PLAYER_DECAY, PLAYER_TOP_SPEED, REACH, TOUCH
from keepaway.game.world import NEVER, NOTHING, Body, Command
from keepaway.skills.motion import (
    PLAYER_TRAVEL,
    after,
    bearing,
    brake,
    coast,
    dash_to,
    face,
    go_to,
    roll,
    turn_to,
)
from runtime.native import compiled, inlined

HORIZON = 30
"""The most cycles that a player looks ahead."""

_COASTING = 4  # cycles after which a player has as good as stopped
_BACKWARD_RANGE = 2.5
_FAST_BALL = 0.6
_FORWARD_TOLERANCE = 25.0
_NO_MOVE = Command(NOTHING, 0.0, 0.0)


@compiled
def plan(player: Body, ball: Body, half_side: float) -> int:
    """The fewest cycles in which steering brings the ball within reach, or NEVER."""
    for cycles in range(HORIZON + 1):
        point = roll(ball, cycles)
        if _miss(player, point, cycles) < REACH:
            return cycles
        if not inside(point, half_side):
            break
    return NEVER


@compiled
def keep_to(player: Body, ball: Body, earliest: int, old_point: complex, half_side: float) -> int:
    """The earliest plan or, so as not to dither, one that meets a fast ball near where the last plan did.

    That one is put off, a cycle at a time, while doing so makes a poor meeting closer. It is dropped if a closer
    meeting comes well after it.
    """
    kept, shift = -NEVER, 1.0  # the plan nearest to the old point, and how near
    closest, least_miss = earliest, math.inf
    speed = length(ball.velocity) * BALL_DECAY ** max(earliest - 1, 0)
    for cycles in range(earliest, min(earliest + 20, HORIZON) + 1):
        point = roll(ball, cycles)
        if speed <= _FAST_BALL and (kept < 0 or cycles > max(closest, kept) + 3):
            break
        familiar = speed > _FAST_BALL and length(point - old_point) < shift
        may_improve = least_miss > 0.5 * REACH and cycles <= max(closest, kept) + 3
        miss = _miss(player, point, cycles) if familiar or may_improve else math.inf
        if familiar and miss < 0.7 * REACH:
            kept, shift, least_miss = cycles, length(point - old_point), miss
        elif may_improve and miss < min(least_miss, REACH):
            closest, least_miss = cycles, miss
            kept = cycles if kept == cycles - 1 else kept
        if not inside(point, half_side):
            break
        speed *= BALL_DECAY if cycles else 1.0
    return kept if closest <= kept + 2 else earliest


@compiled
def intercept(player: Body, ball: Body, cycles: int, half_side: float, forward: complex, pressed: bool) -> Command:
    """Follows a plan of so many cycles. A player is `pressed` if an opponent is too near to leave it time to turn."""
    if cycles < 3:
        command = _close_move(player, ball, forward, pressed)
        if command.kind != NOTHING:
            return command
    target = roll(ball, cycles)
    if not inside(target, half_side):
        target = ball.position
    if length(target - coast(player, min(cycles, _COASTING))) < 0.5:
        return go_to(player, ball.position, 30.0, 0.0)
    return steer(player, target, cycles)


@compiled
def _miss(player: Body, point: complex, cycles: int) -> float:
    """How far from the point the player ends, if it steers there for so many cycles. Infinite if out of reach."""
    for left in range(cycles, 0, -1):
        # Full dashes add this much to coasting, since they tend to a speed of 1.
        sprint = left - PLAYER_DECAY * PLAYER_TRAVEL[left]
        gap = point - coast(player, left)
        if gap.real**2 + gap.imag**2 > (sprint + REACH) ** 2:
            return math.inf
        player = after(player, steer(player, point, left))
    return length(point - player.position)


@inlined
def steer(player: Body, point: complex, cycles: int) -> Command:
    """Dashes if the body's line passes near the point. Else turns, perhaps its back if that is quicker."""
    way = point - coast(player, min(cycles, _COASTING))
    offset = point - player.position
    squared = offset.real**2 + offset.imag**2
    slack = REACH * (3.0 if squared > 20**2 else 2.0 if squared > 10**2 else 0.9)
    if _on_course(way, player.heading, slack):
        return dash_to(player, point, cycles)
    turn = turn_to(player, way)
    if cycles < _COASTING and length(way) < _BACKWARD_RANGE and not _on_course(way, after(player, turn).heading, slack):
        turn_back = turn_to(player, -way)
        if _on_course(way, after(player, turn_back).heading, 0.9 * REACH):
            return turn_back
    return turn


@compiled
def _on_course(way: complex, heading: complex, slack: float) -> bool:
    offset = seen_along(way, heading)
    return abs(offset.imag) <= slack and (offset.real >= 0 or length(way) <= _BACKWARD_RANGE)


@compiled
def _close_move(player: Body, ball: Body, forward: complex, pressed: bool) -> Command:
    """Receives a ball that is about to arrive, facing forward if there is time."""
    dash = _one_dash(player, roll(ball, 1), forward)
    if pressed and dash.kind != NOTHING:
        return dash

    turn, turning, turn_keeps_ball = turn_to(player, forward), player, False
    for cycles in range(1, 3):
        turning = after(turning, turn_to(turning, forward))
        if length(turning.position - roll(ball, cycles)) < 0.8 * REACH:
            turn_keeps_ball = True
            if abs(bearing(turning, forward)) < _FORWARD_TOLERANCE:
                return turn

    if abs(bearing(player, forward)) > _FORWARD_TOLERANCE:
        collision = _collision(player, ball, forward)
        if collision.kind != NOTHING:
            return collision
        if length(after(player, brake(player)).position - roll(ball, 2)) < 0.8 * REACH:
            return brake(player)
    return turn if turn_keeps_ball else dash


@compiled
def _one_dash(player: Body, meeting: complex, forward: complex) -> Command:
    """A dash that ends with the ball within reach, and just clear of the body if it can."""
    offset = seen_along(meeting - coast(player, 1), player.heading)
    half_chord_squared = (TOUCH + KICK_MARGIN / 6) ** 2 - offset.imag**2
    half_chord = player.heading * math.sqrt(max(half_chord_squared, 0.0))
    if seen_along(half_chord, forward).real < 0:
        half_chord = -half_chord
    for aim in (meeting + half_chord, meeting - half_chord, meeting):
        dash = dash_to(player, aim, 1)
        if length(after(player, dash).position - meeting) < 0.95 * REACH:
            return dash
    return _NO_MOVE


@compiled
def _collision(player: Body, ball: Body, forward: complex) -> Command:
    """A turn or a dash that stops the ball with the body."""
    if length(ball.position - player.position) <= length(ball.velocity) + PLAYER_TOP_SPEED:
        meeting = roll(ball, 1)
        if length(coast(player, 1) - meeting) < TOUCH:
            return face(player, player.position + forward)
        dash = dash_to(player, meeting, 1)
        if length(after(player, dash).position - meeting) < TOUCH:
            return dash
    return _NO_MOVE
