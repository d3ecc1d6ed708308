"""What a batch learner keeps: its values, every transition so far, and the models that it has fitted to them."""

from __future__ import annotations

import numpy as np

from runtime.decisions.decision import Decision, reals_in
from runtime.decisions.transitions import Buffer
from runtime.learners.mbpi.model import Arrivals, Floats, Integers
from runtime.native import Ints, RealMatrix, Reals, compiled, reserve
from runtime.native.audit import LARGEST
from runtime.native.interner import Interner, intern_pair
from runtime.native.tables import SavedTables, Tables, Tabulated, table_of
from runtime.values.contract import QFunction
from runtime.values.queries import Queries, Query, cell_of, look

_PROGRESS = ("due", "fitted", "refitted", "updated")


class Memory(Tabulated):
    """Each *leaf* has a model. It is a head of Q, and so the same in whichever menu it appears."""

    q: QFunction
    buffer: Buffer
    leaves: Interner  # a head, and how many reals it sees
    taken: Ints  # [transition]: its leaf
    snapshots: RealMatrix  # [state], if the domain offers them
    errors: RealMatrix  # [leaf, measure]: sums over the transitions that a model predicted before it had seen them
    seen: Reals  # what `leaf_for` has found
    seen_count: int

    # The work between two batches is done in short pieces, and a run can stop after any.
    due: int  # the count of episodes after which it begins
    fitted: int  # the transitions that the models had after the batch before
    refitted: int  # leaves, so far
    updated: int  # Q-learning updates, so far

    def __init__(self, q: QFunction, batch: int, snapshot_size: int) -> None:
        super().__init__(q=q, buffer=Buffer(), leaves=Interner(), snapshots=np.zeros((0, snapshot_size)), due=batch)
        self.parameters: dict[int, Floats] = {}
        """Of each leaf's model."""
        self.known: dict[int, int] = {}
        """For each leaf, how many transitions had been recorded in all when its model was fitted."""

    def leaves_taken(self) -> Integers:
        return self.taken[: self.buffer.count]

    def states(self, states: Integers, elapsed: Integers | None = None) -> Arrivals:
        points, reals = self.buffer.gather(states)
        elapsed = np.zeros_like(points) if elapsed is None else elapsed
        return Arrivals(points, self.buffer.points.layouts(points), elapsed, reals, self.snapshots.take(states, 0))

    def distinct_starts(self) -> Integers:
        """The paper's experience is a set: a state with no reals counts once, however often it has come up."""
        starts = self.buffer.recorded()["state"]
        finite, latest = np.equal(*self.buffer.real_ranges(starts)), np.full(self.buffer.points.numbers.count, -1)
        np.maximum.at(latest, np.asarray(self.buffer.states)["choice_point"][starts[finite]], starts[finite])
        return np.concatenate([latest[latest >= 0], starts[~finite]])

    def scarce(self, enough: int) -> Integers:
        """The transitions of leaves that see reals, and have fewer than `enough` in those keys."""
        (_, widths), _, _ = self.leaves.split(2)
        rows = np.flatnonzero(widths[self.leaves_taken()])
        _, which, counts = np.unique(self.buffer.recorded()["entry"][rows], return_inverse=True, return_counts=True)
        return rows[counts[which] < enough]

    def export(self) -> Tables:
        (heads, widths), _, _ = self.leaves.split(2)
        models = np.array([(leaf, self.known[leaf], len(each)) for leaf, each in self.parameters.items()], int)
        self.grow("errors", len(heads))
        own = {
            "batches": table_of(**{name: [getattr(self, name)] for name in _PROGRESS}),
            "leaves": table_of(head=heads, reals=widths),
            "transition_leaves": self.leaves_taken(),
            "snapshots": self.snapshots[: self.buffer.state_count],
            "models": table_of(
                **dict(zip(("leaf", "transitions", "parameters"), models.reshape(-1, 3).T, strict=True))
            ),
            "parameters": np.concatenate([np.zeros(0), *self.parameters.values()]),
            "model_errors": self.errors[: len(heads)],
        }
        return self.q.export() | self.buffer.export() | own

    def load(self, saved: SavedTables) -> None:
        self.q.load(saved)
        self.buffer.load(saved)
        for name in _PROGRESS:
            setattr(self, name, saved.integers(f"batches:{name}", LARGEST).sum())
        heads, widths = saved.rows("leaves:head", "heads"), saved.integers("leaves:reals", self.buffer.widest + 1)
        self.leaves.join([heads, widths], np.zeros_like(heads), heads[:0])
        self.taken = saved.rows("transition_leaves", "leaves")
        saved.require("transition_leaves", len(self.taken) == self.buffer.count)
        self.snapshots = saved.matrix("snapshots", self.snapshots, self.buffer.state_count)
        self.errors = saved.matrix("model_errors", self.errors, len(heads))
        leaves, known = saved.rows("models:leaf", "leaves"), saved.integers("models:transitions", len(self.taken) + 1)
        saved.require("models:leaf", [leaf in self.taken[:count] for leaf, count in zip(leaves, known, strict=True)])
        parameters = saved.reals("parameters")
        sizes = saved.integers("models:parameters", len(parameters) + 1)
        saved.require("parameters", sizes.sum() == len(parameters))
        self.known = dict(zip(leaves.tolist(), known.tolist(), strict=True))
        self.parameters = dict(zip(self.known, np.split(parameters, np.cumsum(sizes)), strict=False))


@compiled
def leaf_for(memory: Memory, queries: Queries, query: Query, pick: int, decision: Decision) -> int:
    """The leaf of a query's cell. The reals that it sees are left in `seen`."""
    cell, memory.seen_count = cell_of(queries, query, pick), 0
    look(queries, query, queries.groups[cell.group], decision)
    for at in range(queries.part_count):
        first, count = decision.parts[queries.parts[at]].reals, reals_in(decision, queries.parts[at])
        reserve(memory, "seen", memory.seen_count + count)
        for offset in range(count):
            memory.seen[memory.seen_count + offset] = decision.reals[first + offset]
        memory.seen_count += count
    return intern_pair(memory.leaves, cell.head, memory.seen_count)
