"""Starting from `default=`: an alternative that passes over a default is worth no more until it has earned that."""

from __future__ import annotations

import math

from runtime.decisions.decision import Decision
from runtime.native import Reals, compiled, inlined
from runtime.values.contract import PROOF, QFunction, usual_surprise
from runtime.values.queries import Queries, Query, cell_of

_CLEAR = 2.5
"""In standard errors, the lead that cautious play asks for."""


@inlined
def is_untried(departures: int, fewest: int, visits: int) -> bool:
    """`fewest` is the least number of departures among the alternatives that it is weighed against."""
    return departures > fewest and not visits


@inlined
def has_earned(q: QFunction, decision: Decision, lead: float, visits: int, default_visits: int) -> bool:
    """Whether an alternative whose value is ahead of the default's by `lead` may be taken for that.

    Training gives the default a fair trial first. It then keeps trying whatever leads, and only one that has stayed
    ahead for several visits is played frozen.
    """
    if not decision.frozen:
        return visits > 0 and default_visits >= PROOF
    if visits < q.proof:
        return False
    if not decision.cautious:
        return True
    doubt = 1 / min(visits, q.remembered) + 1 / min(max(default_visits, 1), q.remembered)
    return lead > _CLEAR * usual_surprise(q) * math.sqrt(doubt)


@inlined
def start_from(queries: Queries, place: int, total: float, default_total: float) -> None:
    """Lets one term of an unproven value take up its difference from the default's. A first visit then stores it."""
    queries.values[place] += default_total - total


@compiled
def anchor_unproven(
    q: QFunction, queries: Queries, query: Query, decision: Decision, totals: Reals, first: int, end: int
) -> None:
    """For these cells of a query, whose values are a term of `totals` or the whole."""
    default, fewest = first, cell_of(queries, query, first).departures
    for cell in range(first + 1, end):
        departures = cell_of(queries, query, cell).departures
        if departures < fewest or (departures == fewest and totals[cell] > totals[default]):
            default, fewest = cell, departures
    anchor, default_visits = totals[default], q.visits(q, queries.entries[query.start + default])
    for cell in range(first, end):
        if cell_of(queries, query, cell).departures > fewest:
            lead, visits = totals[cell] - anchor, q.visits(q, queries.entries[query.start + cell])
            if not visits or (lead > 0 and not has_earned(q, decision, lead, visits, default_visits)):
                start_from(queries, query.start + cell, totals[cell], anchor)
                totals[cell] = anchor
