"""Starting from `default=`: an alternative that passes over a default is worth the same until it has been tried."""

from __future__ import annotations

import math

from runtime.native import Reals, compiled, inlined
from runtime.values.contract import QFunction
from runtime.values.queries import Queries, Query, cell_of


@inlined
def is_unproven(departures: int, fewest: int, visits: int) -> bool:
    """`fewest` is the least number of departures among the alternatives that it is weighed against."""
    return departures > fewest and not visits


@inlined
def start_from(queries: Queries, place: int, total: float, default_total: float) -> None:
    """Lets one term of an unproven value take up its difference from the default's. A first visit then stores it."""
    queries.values[place] += default_total - total


@compiled
def anchor_unproven(q: QFunction, queries: Queries, query: Query, totals: Reals, first: int, end: int) -> None:
    """For these cells of a query, whose values are a term of `totals` or the whole."""
    fewest, anchor = cell_of(queries, query, first).departures, -math.inf
    for cell in range(first, end):
        departures = cell_of(queries, query, cell).departures
        if departures < fewest or (departures == fewest and totals[cell] > anchor):
            fewest, anchor = departures, totals[cell]
    for cell in range(first, end):
        visits = q.visits(q, queries.entries[query.start + cell])
        if is_unproven(cell_of(queries, query, cell).departures, fewest, visits):
            start_from(queries, query.start + cell, totals[cell], anchor)
            totals[cell] = anchor
