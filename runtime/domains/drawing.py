"""How a domain draws itself, for `watch`: it has a method `artist()`, which is called before `open()`.

Shapes are in the domain's own units, with y upward. Colours are those of CSS.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

THREAD_COLOURS = ("#1f6fd0", "#f0a01e", "#a046b9", "#17b3b3", "#e8669c", "#8a9a1b", "#9c6b4a", "#5b5bd6")


class Box(NamedTuple):
    x: float  # of its centre
    y: float
    width: float
    height: float
    colour: str
    label: str = ""


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str
    label: str = ""


class Line(NamedTuple):
    x: float
    y: float
    to_x: float
    to_y: float
    width: float
    colour: str


class Arrow(Line):
    """A line with a head at its far end."""


class Ring(NamedTuple):
    x: float
    y: float
    radius: float
    width: float
    colour: str


Shape: TypeAlias = Box | Disc | Line | Ring
Picture: TypeAlias = "list[Shape] | str | NDArray[Any] | None"
"""Shapes, later ones on top; text; or RGB pixels by row, from the top."""


@dataclass(frozen=True)
class Artist:
    draw: Callable[[Any], Picture]
    """Takes the kernel's state."""
    backdrop: Sequence[Shape] = ()
    """What lies under every picture of shapes. The first is a `Box`, which is all that is in view."""
    legend: Mapping[str, Shape] = field(default_factory=dict)
    """A sample of each kind of shape, under what it stands for."""


def colour_of(effector: int) -> str:
    """The colour that lights this effector's line of the program."""
    return THREAD_COLOURS[effector % len(THREAD_COLOURS)]


def grid(width: int, height: int) -> list[Shape]:
    """A board whose cells are centred on whole numbers from 0. A large one gets no lines, which would hide it."""
    board: list[Shape] = [Box((width - 1) / 2, (height - 1) / 2, width, height, "#f4f1ea")]
    if max(width, height) <= 100:
        board += [Line(x - 0.5, -0.5, x - 0.5, height - 0.5, 0.02, "#d9d4c7") for x in range(1, width)]
        board += [Line(-0.5, y - 0.5, width - 0.5, y - 0.5, 0.02, "#d9d4c7") for y in range(1, height)]
    return board
