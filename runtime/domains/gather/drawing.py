"""The yard: its mines and gates, and the workers, with the ore that they carry."""

from __future__ import annotations

from runtime.domains.drawing import Artist, Box, Disc, Shape, colour_of, grid
from runtime.domains.gather.yard import OUTSIDE, Yard

_MINE, _GATE, _ORE = "#d8bf8f", "#b5d9bd", "#5a4023"


def artist(width: int, size: int) -> Artist:
    mines = [Box(x, size - 1, 0.96, 0.96, _MINE, "mine") for x in range(1, width, 2)]
    gates = [Box(x, 0, 0.96, 0.96, _GATE, "depot") for x in range(0, width, 2)]
    legend: dict[str, Shape] = {
        "worker": Disc(0, 0, 1, colour_of(0)),
        "ore": Box(0, 0, 1, 1, _ORE),
        "mine": Box(0, 0, 1, 1, _MINE),
        "depot": Box(0, 0, 1, 1, _GATE),
    }
    return Artist(_draw, [*grid(width, size), *mines, *gates], legend)


def _draw(yard: Yard) -> list[Shape]:
    shapes: list[Shape] = []
    for worker, cell in enumerate(yard.cell.tolist()):
        if cell != OUTSIDE:
            x, y = divmod(cell, yard.size)
            shapes.append(Disc(x, y, 0.28, colour_of(worker), str(worker)))
            if yard.loaded[worker]:
                shapes.append(Box(x + 0.24, y + 0.24, 0.22, 0.22, _ORE))
    return shapes
