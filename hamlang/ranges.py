"""What a choice of reals ranges over, and the picks from a grid that stand for it."""

from __future__ import annotations

from dataclasses import dataclass

from hamlang import syntax
from hamlang.operators import between

DEFAULT_PICK = -1
"""The element that stands for the default. The grid's points count from 0 at `low`."""
FINER_PICKS = tuple(range(-4, 5))
"""In ninths of the distance between two points of the grid, so that together they cover the range evenly."""

_POINTS = {4: 9, 6: 5, 8: 3}  # by the most reals in a list. Each combination of earlier picks is a machine state.
MOST_ON_A_GRID = max(_POINTS)


@dataclass(frozen=True)
class Span:
    """Of one real whose bounds are known before the run."""

    low: float
    high: float
    default: float | None = None  # already clipped


@dataclass(frozen=True)
class Range:
    low: syntax.Expression
    high: syntax.Expression
    length: int | None  # of the list that is chosen; None for a single real
    spans: tuple[Span, ...]  # one for each real, if the bounds are constant
    tuned: bool = False  # It is made once an episode and sees nothing, so an optimiser can search for it.

    @property
    def count(self) -> int:
        return self.length or 1

    @property
    def points(self) -> int:
        """On each real's grid. They include both ends and the middle."""
        return next(points for most, points in _POINTS.items() if self.count <= most)


@dataclass(frozen=True)
class Pick:
    """One of the discrete choices that a choice of reals is lowered to."""

    range: Range
    component: int
    finer: bool = False  # It moves the last pick within its cell.

    @property
    def role(self) -> str:
        """What a saved run knows it by."""
        return "finer pick" if self.finer else f"pick {self.component}"

    @property
    def steps(self) -> int:
        """How many of its own make up the whole range."""
        return (self.range.points - 1) * (len(FINER_PICKS) if self.finer else 1)

    def spell(self, element: int) -> str:
        span, fraction = self.range.spans and self.range.spans[self.component], element / self.steps
        if self.finer:
            return f"{fraction * (span.high - span.low):+.3g}" if span else f"{fraction:+.1%} of the range"
        if element == DEFAULT_PICK:
            text = "default"
        else:
            text = f"{between(span.low, span.high, fraction):.4g}" if span else f"{100 * fraction:g}% of the range"
        return f"[{self.component}] = {text}" if self.range.count > 1 else text
