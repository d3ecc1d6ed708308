"""A running mean of the tile weights (Polyak and Juditsky, 1992), which frozen play uses in their place.

Every update shakes the weights that its state shares with others, and their mean is far steadier. A table's entries
share nothing, so their mean would only lag.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from runtime.native import Struct, compiled, inlined, reserve
from runtime.values.table import Singles, Table

if TYPE_CHECKING:
    from runtime.native.audit import Audit

SPAN = 0.2
"""The mean looks back over about this share of all the updates so far, and so needs to know no budget."""
_GROWTH = 1.02
"""The weights are folded in each time the count of updates has grown by this factor: a few hundred times in a run."""


class Averages(Struct):
    wanted: bool
    updates: int
    folded_at: int
    weights: Singles
    weights_end: int

    def audit(self, audit: Audit) -> None:
        audit.finite("weights")
        audit.within("weights_end", min(len(self.weights), audit.beside(Table).weights_end) + 1)
        audit.within("folded_at", self.updates + 1)

    def freezer(self, table: Table) -> Callable[[], None] | None:
        """A policy's `freeze`. Weights that are newer than the last fold stay as they are."""

        def put_in_place() -> None:
            table.weights[: self.weights_end] = self.weights[: self.weights_end]

        return put_in_place if self.wanted else None


@inlined
def count_update(averages: Averages, table: Table) -> None:
    averages.updates += averages.wanted and table.weights_end > 0
    if averages.updates > _GROWTH * averages.folded_at:
        _fold(averages, table)


@compiled
def _fold(averages: Averages, table: Table) -> None:
    rate = np.float32(min(1.0, (1 - averages.folded_at / averages.updates) / SPAN))
    averages.folded_at, averages.weights_end = averages.updates, table.weights_end
    reserve(averages, "weights", table.weights_end)
    means, weights = averages.weights, table.weights
    for at in range(table.weights_end):
        means[at] += rate * (weights[at] - means[at])
