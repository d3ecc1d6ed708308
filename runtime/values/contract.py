"""What a learner may ask of a Q-function.

A learner puts a *query* for the values of some menus (see `queries`). It leaves a *trace* on the value that it picks,
and later moves that value through the trace. All values are kept less the learner's initial one, and so start at 0.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from runtime import limits
from runtime.decisions.decision import Decision
from runtime.native import Ints, Sheet, Struct, inlined
from runtime.native.arrays import dtype_of
from runtime.native.audit import Audit
from runtime.native.tables import Tabulated
from runtime.values.heads import Heads
from runtime.values.queries import Queries

FAINTEST = 0.01
"""A trace whose eligibility falls below this is dropped."""
PROOF = 4
"""The visits that a default gets before training leaves it, and that another alternative needs to be played frozen."""
_RECENT = 1000
"""About how many outcomes the usual surprise looks back over."""
_REMEMBERED = 15
"""A value that moves by steps of an eighth is as noisy as a mean of so many."""


class Replacing(IntEnum):
    """Which earlier traces in the same state a new one takes over from (Singh and Sutton, 1996)."""

    NONE = 0
    OWN = 1  # those of the same alternative
    ALL = 2  # those of the alternatives not taken too


class EligibilityTrace:
    """A value that an agent has picked."""

    eligibility: float
    level: int  # A learner that cuts values into slices notes here which levels the trace answers for.
    ceiling: int
    # The rest is the Q-function's own.
    entry: int
    row: int
    features: int
    features_end: int


class Traces(Struct, forward=True):
    """Each agent's, oldest first. A learner may drop any of them, but must keep the order."""

    rows: Sheet[EligibilityTrace]  # [trace, agent]
    counts: Ints

    def __init__(self, agents: int) -> None:
        super().__init__(rows=np.zeros((0, agents), dtype_of(EligibilityTrace)), counts=np.zeros(agents))

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("counts")
        audit.within("counts", self.rows.shape[0] + 1)
        audit.within("rows.entry", max(audit.beside(QFunction).entry_count, 1))


class QFunction(Tabulated, forward=True):
    """An *entry* is a number for one head in one discrete state. Reals only generalise within an entry."""

    heads: Heads
    traces: Traces
    replacing: int
    entry_count: int
    size: int  # in bytes
    averaging: bool

    # What is needed to weigh the evidence against a default:
    surprises: float  # a fading sum of the squares by which outcomes differed from their values
    surprise_count: float
    remembered: float  # the most outcomes that a value is in effect the mean of
    proof: int  # PROOF, as it was when these values were learned

    evaluate: Callable[[QFunction, Queries, int, Decision], None]
    """`(q, queries, query, decision)`: fills in the value and the entry of each of the query's cells."""
    visits: Callable[[QFunction, int], int]
    """`(q, entry)`: how often it has been visited. A cell whose entry is still MISSING never has."""
    visit: Callable[[QFunction, Queries, int, int, Decision], int]
    """`(q, queries, query, cell, decision)`: counts a visit, and returns the entry.

    Where the menus have a default, an entry starts at its first visit from whatever value the cell holds.
    """
    trace: Callable[[QFunction, Queries, int, int, Decision, int], None]
    """`(q, queries, query, cell, decision, agent)`: gives the agent a new trace, with an eligibility of 1."""
    predict: Callable[[QFunction, int, int], float]
    """`(q, agent, trace)`: the present value behind a trace that no later one has replaced."""
    update: Callable[[QFunction, int, int, float], None]
    """`(q, agent, trace, change)`: moves that value by so much."""
    average: Callable[[QFunction], None]
    """Only with `averaging`: see `end_update`."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(remembered=_REMEMBERED, proof=PROOF, **fields)

    def freeze(self) -> None:
        """Is called before frozen play."""


@inlined
def end_update(q: QFunction) -> None:
    """Call it once for each step of learning, however many values that moved."""
    if q.averaging:
        q.average(q)


@inlined
def note_surprise(q: QFunction, td_error: float) -> None:
    q.surprises = (1 - 1 / _RECENT) * q.surprises + td_error**2
    q.surprise_count = (1 - 1 / _RECENT) * q.surprise_count + 1


@inlined
def usual_surprise(q: QFunction) -> float:
    """The root mean square of recent temporal-difference errors."""
    return math.sqrt(q.surprises / max(q.surprise_count, 1))


@inlined
def newest(q: QFunction, agent: int) -> int:
    return q.traces.counts[agent] - 1


@inlined
def fade(traces: Traces, agent: int, decay: float) -> None:
    kept = 0
    for at in range(traces.counts[agent] if decay else 0):
        eligibility = traces.rows[at, agent].eligibility * decay
        if eligibility >= FAINTEST:
            if kept < at:  # Copied first, since reading a record that has just been written to stalls.
                traces.rows[kept, agent] = traces.rows[at, agent]
            traces.rows[kept, agent].eligibility = eligibility
            kept += 1
    traces.counts[agent] = kept


@inlined
def is_full(q: QFunction) -> bool:
    return q.size > limits.TABLE_BYTES
