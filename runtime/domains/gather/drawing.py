"""The yard: its mines and gates, and the workers, with the ore that they carry."""

from __future__ import annotations

from runtime.domains.drawing import Artist, Box, Disc, Shape, colour_of, grid
from runtime.domains.gather.yard import OUTSIDE, Yard

_MINE, _GATE, _ORE = "#d8bf8f", "#b5d9bd", "#5a4023"


def artist(width: int, size: int) -> Artist:
    mines = [Box(x, size - 1, 0.96, 0.96, _MINE, "mine") for x in range(1, width, 2)]
    gates = [Box(x, 0, 0.96, 0.96, _GATE, "depot") for x in range(0, width, 2)]
    return Artist(_draw, [*grid(width, size), *mines, *gates])


def _draw(yard: Yard) -> list[Shape]:
    shapes: list[Shape] = []
    for worker, cell in enumerate(yard.cell.tolist()):
        if cell != OUTSIDE:
            x, y = divmod(cell, yard.size)
            shapes.append(Disc(x, y, 0.32, colour_of(worker), str(worker)))
            if yard.loaded[worker]:
                shapes.append(Box(x + 0.25, y + 0.25, 0.26, 0.26, _ORE))
    return shapes
