"""`Move(way)` on a grid, in words and as an arrow."""

from __future__ import annotations

from typing import cast

from hamlang.values import Named, Value
from runtime.domains.compass import EASTWARD, NORTHWARD, WAYS
from runtime.domains.drawing import Arrow
from runtime.domains.narration import Actions

WAY_NAMES = tuple(WAYS)
_INK = "#33373d"


def name_of(way: Value) -> str | None:
    """For a way that is a bare number. A constant says its own name."""
    return None if isinstance(way, Named) else WAY_NAMES[cast("int", way)]


def moves_in(actions: Actions) -> dict[int, int]:
    """The way of each effector that moves."""
    return {effector: cast("int", ways[0]) for effector, (name, ways) in actions.items() if name == "Move"}


def arrow(x: int, y: int, way: int) -> Arrow:
    east, north = EASTWARD[way], NORTHWARD[way]
    return Arrow(x + 0.34 * east, y + 0.34 * north, x + 0.66 * east, y + 0.66 * north, 0.05, _INK)
