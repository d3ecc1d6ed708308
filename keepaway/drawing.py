"""The pitch: numbered keepers, black takers and the ball. Bodies are drawn larger than life."""

from __future__ import annotations

from keepaway.game.world import BALL, World
from runtime.domains.drawing import Artist, Box, Disc, Line, Shape, colour_of

_GRASS, _CHALK, _TAKER = "#3f7d4b", "#ffffff", "#1c1c1c"
_MARGIN, _PLAYER, _BALL, _NOSE = 1.5, 0.62, 0.27, 0.95  # metres


def artist(size: float) -> Artist:
    view = size + 2 * _MARGIN
    sides = ((view, _GRASS), (size + 0.08, _CHALK), (size - 0.08, _GRASS))
    return Artist(_draw, [Box(0, 0, side, side, colour) for side, colour in sides])


def _draw(world: World) -> list[Shape]:
    shapes: list[Shape] = []
    for player in range(world.players):
        at, keeper = world.position[player], player < world.keepers
        nose, colour = at + _NOSE * world.heading[player], colour_of(player) if keeper else _TAKER
        shapes.append(Line(at.real, at.imag, nose.real, nose.imag, 0.2, colour))
        shapes.append(Disc(at.real, at.imag, _PLAYER, colour, str(player) if keeper else "T"))
    ball = world.position[BALL]
    return [*shapes, Disc(ball.real, ball.imag, _BALL, _CHALK)]
