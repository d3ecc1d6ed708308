"""The models of all leaves: handing each its own transitions, and each simulated choice to its model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hamlang.errors import HamError
from runtime import plugins
from runtime.domains.foresight import StateRule
from runtime.learners.contract import Diverged
from runtime.learners.mbpi.model import END, Arrivals, Floats, Integers, Model, Starts, Transitions
from runtime.learners.mbpi.options import Modelled
from runtime.learners.mbpi.replaying import Replayer, looked_at

FULL_EFFORTS = 10
"""A leaf with a tenth of the transitions gets all its updates, and a rarer one fewer. So a batch's work is bounded."""


def grouped(numbers: Integers) -> Iterator[tuple[int, Integers]]:
    """Each distinct number, with the rows that hold it."""
    order = np.argsort(numbers, kind="stable")
    distinct, firsts = np.unique(numbers[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)


def _diverged(model: str, how: str) -> Diverged:
    advice = "lower learner.reward_rate or learner.termination_rate, or scale the rewards down"
    return Diverged(f"the model '{model}' {how}, so it has diverged; {advice}")


@dataclass(frozen=True)
class Prediction:
    made: Integers  # the cases whose keys the model knows. The other fields have a row for each.
    rewards: Floats
    going: Integers  # the rows that do not end. There is an arrival for each.
    arrivals: Arrivals | None


class Fitted:
    """A leaf's model, asked only what its contract allows, and held to sound answers."""

    def __init__(self, name: str, model: Model, entries: Integers, keys: Integers) -> None:
        self.name, self.model, self._entries, self._keys = name, model, entries, keys
        self._points = set(model.known.arrivals.choice_points.tolist())
        self._goes_on = np.bincount(model.known.starts.keys, ~model.known.ended) > 0

    def starts(self, entries: Integers, seen: Floats, snapshots: Floats) -> tuple[Integers, Starts]:
        """Those of the cases whose keys it knows."""
        at = np.searchsorted(self._entries[:-1], entries)
        made = np.flatnonzero(self._entries[at] == entries)
        return made, Starts(
            self._keys[at[made]], seen[made, : self.model.known.starts.features.shape[1]], snapshots[made]
        )

    def reward(self, starts: Starts) -> Floats:
        return self._sound("reward", self.model.reward(starts), (len(starts),))

    def termination(self, starts: Starts) -> Floats:
        chances = self._sound("termination", self.model.termination(starts), (len(starts),))
        return np.where(self._goes_on[starts.keys], chances, 1.0)

    def predict(self, entries: Integers, seen: Floats, snapshots: Floats, random: np.random.Generator) -> Prediction:
        made, starts = self.starts(entries, seen, snapshots)
        going = np.flatnonzero(random.random(len(made)) >= self.termination(starts))
        return Prediction(
            made, self.reward(starts), going, self.arrivals(starts[going], random) if len(going) else None
        )

    def can_go_on(self, starts: Starts) -> NDArray[np.bool_]:
        return self._goes_on[starts.keys]

    def arrivals(self, starts: Starts, random: np.random.Generator) -> Arrivals:
        arrivals, known = self.model.arrivals(starts, random), self.model.known
        self._sound("next state", arrivals.reals, (len(starts), known.arrivals.reals.shape[1]))
        if arrivals.choice_points.shape != (len(starts),) or not self._points.issuperset(
            arrivals.choice_points.tolist()
        ):
            raise HamError(f"the model '{self.name}' must predict, for each case, a choice point that it was shown")
        return arrivals

    def _sound(self, what: str, values: Floats, shape: tuple[int, ...]) -> Floats:
        if np.shape(values) != shape:
            raise HamError(f"the model '{self.name}' gave its {what} in the shape {np.shape(values)}, not {shape}")
        if not np.isfinite(values).all():
            raise _diverged(self.name, f"predicted a {what} that is not finite")
        return values


class Models:
    def __init__(self, options: Modelled, replayer: Replayer, rule: StateRule | None) -> None:
        self._options, self._replayer, self._memory = options, replayer, replayer.memory
        self._rule = rule if options.next_state == "rule" else None
        self._class: type[Model] = plugins.find("model", options.model)
        self._built: dict[int, Fitted] = {}
        self._rows: dict[int, Integers] = {}
        self._indexed = 0

    def of(self, leaf: int) -> Fitted | None:
        if leaf not in self._built and leaf in self._memory.parameters:
            self._built[leaf] = self._build(leaf, self._memory.known[leaf])
            self._built[leaf].model.parameters = self._memory.parameters[leaf]
        return self._built.get(leaf)

    def refit(self, leaf: int, random: np.random.Generator) -> None:
        count = self._memory.buffer.count
        fitted = self._build(leaf, count)
        effort = min(1.0, FULL_EFFORTS * len(fitted.model.known) / count)
        parameters = np.array(fitted.model.fit(self._memory.parameters.get(leaf), effort, random), float, ndmin=1)
        if parameters.ndim > 1:
            raise HamError(
                f"the model '{fitted.name}' must return one vector from fit, not the shape {parameters.shape}"
            )
        if not np.isfinite(parameters).all():
            raise _diverged(fitted.name, "has parameters that are not finite")
        fitted.model.parameters = self._memory.parameters[leaf] = parameters
        self._built[leaf], self._memory.known[leaf] = fitted, count

    def rows(self, leaf: int, first: int, end: int) -> Integers:
        """The leaf's transitions among those in this range."""
        for each, rows in grouped(self._memory.leaves_taken()[self._indexed :]):
            self._rows[each] = np.concatenate([self._rows.get(each, rows[:0]), rows + self._indexed])
        self._indexed = self._memory.buffer.count
        rows = self._rows[leaf]
        return rows[np.searchsorted(rows, first) : np.searchsorted(rows, end)]

    def transitions(self, leaf: int, rows: Integers) -> Transitions:
        """With entries in place of keys."""
        memory = self._memory
        recorded, width = memory.buffer.recorded().take(rows), memory.leaves.key(leaf)[-1]
        features = np.zeros((len(rows), 0))
        if width:
            features = looked_at(self._replayer, memory.states(recorded["state"]), recorded["pick"]).seen[:, :width]
        starts = Starts(recorded["entry"], features, memory.snapshots.take(recorded["state"], 0))
        arrivals = memory.states(recorded["state"] + 1, recorded["elapsed"])
        return Transitions(starts, recorded["reward"], arrivals.choice_points == END, arrivals)

    def _build(self, leaf: int, count: int) -> Fitted:
        known = self.transitions(leaf, self.rows(leaf, 0, count))
        entries, firsts, which = np.unique(known.starts.keys, return_index=True, return_inverse=True)
        keys = np.argsort(np.argsort(firsts))
        known.starts.keys[:] = keys[which]
        return Fitted(self._options.model, self._class(known, self._options, self._rule), entries, keys)
