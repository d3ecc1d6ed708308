"""The pitch: numbered keepers, black takers and the ball. Bodies are drawn larger than life, so as to be read."""

from __future__ import annotations

from keepaway.game.geometry import length, resized
from keepaway.game.world import BALL, World
from runtime.domains.drawing import Arrow, Artist, Box, Disc, Line, Ring, Shape, colour_of

_GRASS, _CHALK, _TAKER, _PASS = "#3f7d4b", "#ffffff", "#1c1c1c", "#ffe14d"
_MARGIN = 1.5  # metres
_PLAYER = 0.033  # a disc's radius, as a share of the view's side


def artist(size: float) -> Artist:
    view = size + 2 * _MARGIN
    sides = ((view, _GRASS), (size + view / 250, _CHALK), (size - view / 250, _GRASS))
    legend: dict[str, Shape] = {
        "keeper": Disc(0, 0, 1, colour_of(0)),
        "taker": Disc(0, 0, 1, _TAKER),
        "ball": Disc(0, 0, 1, _CHALK),
        "target of the pass": Ring(0, 0, 1, 0.4, _PASS),
    }
    return Artist(_draw, [Box(0, 0, side, side, colour) for side, colour in sides], legend)


def draw_pass(world: World, receiver: int) -> list[Shape]:
    """A ring round the receiver and, unless the ball is there already, an arrow from the ball."""
    radius, ball, target = _radius(world), world.position[BALL], world.position[receiver]
    shapes: list[Shape] = [Ring(target.real, target.imag, 1.45 * radius, radius / 4, _PASS)]
    if length(target - ball) > 4 * radius:
        gap = resized(target - ball, radius)
        start, end = ball + 0.8 * gap, target - 1.9 * gap
        shapes.append(Arrow(start.real, start.imag, end.real, end.imag, radius / 5, _PASS))
    return shapes


def _draw(world: World) -> list[Shape]:
    shapes: list[Shape] = []
    radius, ball = _radius(world), world.position[BALL]
    for player in reversed(range(world.players)):  # The keepers lie on top, so that no taker hides a number.
        at, keeper = world.position[player], player < world.keepers
        nose, colour = at + 1.5 * radius * world.heading[player], colour_of(player) if keeper else _TAKER
        shapes.append(Line(at.real, at.imag, nose.real, nose.imag, radius / 3, colour))
        shapes.append(Disc(at.real, at.imag, radius, colour, str(player) if keeper else "T"))
    return [
        *shapes,
        Disc(ball.real, ball.imag, 0.42 * radius, _TAKER),
        Disc(ball.real, ball.imag, 0.34 * radius, _CHALK),
    ]


def _radius(world: World) -> float:
    return _PLAYER * 2 * (world.half_side + _MARGIN)
