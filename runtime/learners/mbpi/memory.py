"""What a batch learner keeps: its values, every transition so far, and the models that it has fitted to them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from runtime.domains.foresight import DomainSnapshot
from runtime.learners.mbpi.model import STRANDED, Arrivals
from runtime.learners.mbpi.sites import Sites
from runtime.native import RealMatrix, Reals, Rows, Struct
from runtime.native.interner import Interner
from runtime.native.random import Stream
from runtime.values.averages import Averages
from runtime.values.joint import Columns, JointValues
from runtime.values.table import Table
from runtime.values.traces import Traces

if TYPE_CHECKING:
    from runtime.native.audit import Audit


class Visit:
    """A state at a choice or, with a site below zero, the end of an episode."""

    site: int
    reals: int  # a range of `Experience.reals`
    reals_end: int


class Transition:
    start: int  # a visit. It arrives at the one after.
    pick: int  # a joint leaf of the start's menus
    leaf: int  # the same, under a number that holds in any menu
    slab: int  # and with the keys that it was taken in
    reward: float
    elapsed: int


class Experience(Struct):
    sites: Sites
    leaves: Interner  # a block, a column, and how many reals it sees
    visits: Rows[Visit]
    visit_count: int
    reals: Reals
    widest: int  # the most reals that a visit has
    snapshots: RealMatrix  # [visit], if the domain offers them
    transitions: Rows[Transition]
    count: int
    waiting: bool  # for the outcome of `transitions[count]`

    def __init__(self, snapshot_size: int) -> None:
        super().__init__(sites=Sites(), leaves=Interner(), snapshots=np.zeros((0, snapshot_size)))

    def recorded(self) -> NDArray[Any]:
        return np.asarray(self.transitions)[: self.count]

    def distinct_starts(self) -> NDArray[np.int64]:
        """The paper's experience is a set: a state with no reals counts once, however often it has come up."""
        starts = self.recorded()["start"]
        visits = np.asarray(self.visits).take(starts)
        finite = visits["reals"] == visits["reals_end"]
        latest = np.full(self.sites.numbers.count, -1)
        np.maximum.at(latest, visits["site"][finite], starts[finite])
        return np.concatenate([latest[latest >= 0], starts[~finite]])

    def scarce(self, enough: int) -> NDArray[np.int64]:
        """The transitions of leaves that see reals, and have fewer than `enough` in those keys."""
        recorded = self.recorded()
        widths = self.leaves.words[self.leaves.starts[1 : self.leaves.count + 1] - 1]
        rows = np.flatnonzero(widths[recorded["leaf"]])
        pairs = recorded["slab"][rows] << 32 | recorded["leaf"][rows]
        _, which, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        return rows[counts[which] < enough]

    def states(self, visits: NDArray[np.int64], elapsed: NDArray[np.int64] | None = None) -> Arrivals:
        rows, numbers = np.asarray(self.visits).take(visits), self.sites.numbers
        at = rows["reals"][:, None] + np.arange(self.widest)
        reals = np.where(at < rows["reals_end"][:, None], self.reals.take(at, mode="clip"), 0.0)
        sites = rows["site"]
        layouts = np.where(sites < 0, sites, numbers.words[numbers.starts[sites]])
        return Arrivals(
            sites, layouts, np.zeros_like(sites) if elapsed is None else elapsed, reals, self.snapshots.take(visits, 0)
        )

    def audit(self, audit: Audit) -> None:
        sites, visits = self.sites, audit.count("visit_count", "visits", "snapshots")
        audit.within("widest", len(sites.stage.reals) + 1)
        audit.require("leaves", np.diff(self.leaves.starts[: self.leaves.count + 1]) == 3)
        audit.within(
            "visits.reals", audit.within("visits.reals_end", len(self.reals) + 1, rows=visits) + 1, rows=visits
        )
        visited = audit.within("visits.site", sites.numbers.count, STRANDED, visits)

        begun = slice(audit.count("count", "transitions").stop + self.waiting)
        audit.require("waiting", begun.stop <= len(self.transitions))
        at = visited[
            audit.within("transitions.start", self.visit_count - (np.arange(begun.stop) < self.count), rows=begun)
        ]
        audit.require("transitions.start", at >= 0)
        _, examples, layouts = np.unique(sites.numbers.first_words(), return_index=True, return_inverse=True)
        leaves = [math.prod(sites.stage.menus[menu].leaf_count for menu in sites.menus_at(site)) for site in examples]
        audit.within("transitions.pick", np.array(leaves, int)[layouts[at]], rows=begun)
        audit.within("transitions.leaf", self.leaves.count, rows=begun)
        audit.within("transitions.slab", audit.beside(Table).slabs.count, rows=begun)


class Schedule(Struct):
    """How far the work between two batches has got. It is done in short pieces, and a run can stop after any."""

    due: int  # the count of episodes after which it begins
    fitted: int  # the transitions that the models had after the batch before
    refitted: int  # leaves, so far
    updated: int  # Q-learning updates, so far

    def audit(self, audit: Audit) -> None:
        for name in ("due", "fitted", "refitted", "updated"):
            audit.within(name, 2**62)


class Memory(Struct):
    table: Table
    columns: Columns
    averages: Averages
    experience: Experience
    schedule: Schedule
    errors: RealMatrix  # [leaf, measure]: sums over the transitions that a model predicted before it had seen them

    def __init__(self, batch: int, snapshot_size: int) -> None:
        super().__init__(
            table=Table(),
            columns=Columns(),
            averages=Averages(),
            experience=Experience(snapshot_size),
            schedule=Schedule(due=batch),
        )
        self.parameters: dict[int, NDArray[np.float64]] = {}
        """Of each leaf's model."""
        self.known: dict[int, int] = {}
        """For each leaf, how many transitions had been recorded in all when its model was fitted."""

    def snapshot(self) -> dict[str, NDArray[Any]]:
        models = [(leaf, self.known[leaf], len(numbers)) for leaf, numbers in self.parameters.items()]
        return super().snapshot() | {
            "models": np.array(models, np.int64).reshape(-1, 3),
            "parameters": np.concatenate([np.zeros(0), *self.parameters.values()]),
        }

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        super().restore(snapshot)
        leaves, known, sizes = snapshot["models"].T.tolist()
        if sum(sizes) != len(snapshot["parameters"]):
            raise ValueError("the models' sizes do not add up")
        self.known = dict(zip(leaves, known, strict=True))
        self.parameters = dict(
            zip(leaves, np.split(snapshot["parameters"].copy(), np.cumsum(sizes, dtype=int)), strict=False)
        )

    def audit(self, audit: Audit) -> None:
        leaves = self.experience.recorded()["leaf"]
        audit.require(
            "models", [known <= len(leaves) and leaf in leaves[: max(known, 0)] for leaf, known in self.known.items()]
        )


class Mind(Struct):
    """The memory, with what is needed to act and learn from it."""

    memory: Memory
    values: JointValues  # of the stage
    traces: Traces
    random: Stream  # for drawing leaves in simulation
    epsilon: float
    initial_q: float
    enough: int
    visit: int  # the one at which it last decided
    leaf: int  # what `examine` found
    slab: int
    seen: Reals
    seen_count: int
    slate: DomainSnapshot

    # Addresses. Called so, the longer functions are compiled once.
    weigh: int
    examine: int
    take: int
    capture: int  # the domain's, or zero
    domain: int
