"""What a worker can sense. Each reading looks at a fixed number of cells, however large the team."""

from __future__ import annotations

from runtime.domains.gather import names
from runtime.domains.gather.yard import NOBODY, OUTSIDE, Yard, at, beside, distance, shifted
from runtime.domains.kernel import Port
from runtime.native import compiled, entry, reserve

# The cells from which another worker could collide with this one in the next step: nearest first, then clockwise.
_AROUND = ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1), (0, 2), (2, 0), (0, -2), (-2, 0))


@entry
def sense(yard: Yard, port: Port, sensor: int) -> int:
    worker, argument = port.effector, int(min(port.arguments[0], len(_AROUND)))
    cell = yard.cell[worker]
    if sensor == names.WAYS_TO:
        return _list_ways(yard, port, cell, argument)
    if sensor == names.NEAR or sensor == names.NEAREST:
        return _list_near(yard, port, cell, argument if sensor == names.NEAR else 1)
    if sensor == names.LOADED:
        port.reading = yard.loaded[worker]
    elif sensor == names.LOADS_LEFT:
        port.reading = yard.loads_left[worker]
    elif sensor == names.AT:
        port.reading = at(yard, worker, argument)
    elif sensor == names.BLOCKED:
        ahead = beside(yard, cell, argument)
        port.reading = ahead == OUTSIDE or yard.occupant[ahead] != NOBODY
    elif sensor == names.GAP_X or sensor == names.GAP_Y:
        other = yard.cell[port.elements[0]] if _list_near(yard, port, cell, 1) else cell
        axis = sensor - names.GAP_X
        port.reading = _position(yard, other)[axis] - _position(yard, cell)[axis]
    else:
        port.reading = _position(yard, cell)[sensor]
    return 0


@compiled
def _position(yard: Yard, cell: int) -> tuple[int, int, int]:
    """X, Y and the lane."""
    return (-1, -1, -1) if cell == OUTSIDE else (cell // yard.size, cell % yard.size, cell // yard.size % 2)


@compiled
def _list_ways(yard: Yard, port: Port, cell: int, goal: int) -> int:
    count = 0
    for way in range(4):
        ahead = beside(yard, cell, way)
        if ahead != OUTSIDE and distance(yard, ahead, goal) < distance(yard, cell, goal):
            reserve(port, "elements", count + 1)
            port.elements[count] = way
            count += 1
    return count


@compiled
def _list_near(yard: Yard, port: Port, cell: int, most: int) -> int:
    count = 0
    for east, north in _AROUND:
        there = shifted(yard, cell, east, north)
        if count < most and there != OUTSIDE and yard.occupant[there] != NOBODY:
            port.elements[count] = yard.occupant[there]
            count += 1
    return count
