"""The map and who stands where. Mines are the north row's odd cells, and the depot's gates the south row's even."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from runtime.domains.compass import EASTWARD, NORTHWARD
from runtime.domains.gather.names import MINE
from runtime.native import Ints, Struct, compiled

if TYPE_CHECKING:
    from runtime.native.audit import Audit

NOBODY = -1
OUTSIDE = -1
"""The cell past an edge, and that of a worker who has delivered its last load and gone home."""


class Yard(Struct):
    """A cell is `x * size + y`."""

    size: int
    width: int
    loads: int
    luck: float
    crash: float

    # [worker]
    cell: Ints
    loaded: Ints
    loads_left: Ints
    # [cell]
    occupant: Ints

    # Within a step:
    lucky: Ints  # [worker]: whether digging would find ore
    target: Ints  # [worker]: the cell where it will end
    heading: Ints  # [cell]: a worker who moves there

    def __init__(self, workers: int, size: int, width: int, loads: int, luck: float, crash: float) -> None:
        super().__init__(
            size=size,
            width=width,
            loads=loads,
            luck=luck,
            crash=crash,
            **{name: np.zeros(workers) for name in ("loaded", "loads_left", "lucky", "target")},
            **{name: np.full(width * size, NOBODY) for name in ("occupant", "heading")},
            cell=np.full(workers, OUTSIDE),
        )

    def audit(self, audit: Audit) -> None:
        audit.unchanged("size", "width", "loads", "luck", "crash", "heading")
        audit.same_lengths()
        audit.within("occupant", len(self.cell), NOBODY)
        for name in ("cell", "target"):
            audit.within(name, len(self.occupant), OUTSIDE)


@compiled
def lift(yard: Yard, worker: int) -> None:
    """Takes a worker off the map."""
    if yard.cell[worker] != OUTSIDE and yard.occupant[yard.cell[worker]] == worker:
        yard.occupant[yard.cell[worker]] = NOBODY
    yard.cell[worker] = OUTSIDE


@compiled
def put(yard: Yard, worker: int, cell: int) -> None:
    lift(yard, worker)
    yard.cell[worker] = cell
    if cell != OUTSIDE:
        yard.occupant[cell] = worker


@compiled
def shifted(yard: Yard, cell: int, east: int, north: int) -> int:
    x, y = cell // yard.size + east, cell % yard.size + north
    return x * yard.size + y if cell != OUTSIDE and 0 <= x < yard.width and 0 <= y < yard.size else OUTSIDE


@compiled
def beside(yard: Yard, cell: int, way: int) -> int:
    return shifted(yard, cell, EASTWARD[way], NORTHWARD[way])


@compiled
def distance(yard: Yard, cell: int, goal: int) -> int:
    """Moves to the nearest mine or gate, were nobody in the way."""
    lane, y = cell // yard.size % 2, cell % yard.size
    return 1 - lane + yard.size - 1 - y if goal == MINE else lane + y


@compiled
def at(yard: Yard, worker: int, goal: int) -> bool:
    return yard.cell[worker] != OUTSIDE and distance(yard, yard.cell[worker], goal) == 0
