"""The rows of the table, as Markdown."""

from __future__ import annotations

import math
from dataclasses import dataclass

HEADING = "| What | Measured | Result | Goal | Met |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    result: float
    least: float = -math.inf
    most: float = math.inf
    unit: str = "x"

    def __str__(self) -> str:
        goal = f"≥ {self.least:g}" if self.least > -math.inf else f"≤ {self.most:g}" if self.most < math.inf else ""
        met = goal and ("yes" if self.least <= self.result <= self.most else "**no**")
        return f"| {self.what} | {self.measured} | {figure(self.result)} {self.unit} | {goal} | {met} |"


def figure(number: float) -> str:
    """To three significant digits."""
    rounded = float(f"{number:.3g}")
    return f"{rounded:,.0f}" if rounded >= 1000 else f"{rounded:g}"
