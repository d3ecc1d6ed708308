"""The contract for a model. Subclass `Model`, and name the class in the entry-point group `hamrun.models`.

Everything is a batch of NumPy arrays, with one row for each case.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from runtime.domains.foresight import StateRule
    from runtime.learners.mbpi.options import Modelled

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

END = -3
"""In place of a choice point, minus what was `Reached`: here that the episode ended."""


class _Cases:
    def __getitem__(self, rows: Integers | NDArray[np.bool_]) -> Self:
        return self.take(np.flatnonzero(rows) if rows.dtype == bool else rows)

    def take(self, rows: NDArray[Any], axis: int = 0) -> Self:
        return type(self)(*[column.take(rows, axis) for column in vars(self).values()])

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))


@dataclass(frozen=True)
class Starts(_Cases):
    """States, as one leaf sees them."""

    keys: Integers  # its discrete values, numbered 0, 1, 2, ... as it met them. A model is never asked about others.
    features: Floats  # [case, real]: those that it tiles, which may be none
    snapshots: Floats  # [case, number]: the domain's own, which may be empty


@dataclass(frozen=True)
class Arrivals(_Cases):
    """States at the next choice. A model takes recorded ones, and may replace their reals and snapshots."""

    choice_points: Integers  # m', its leaves, and every key
    layouts: Integers  # Where these are equal, the reals mean the same.
    elapsed: Integers  # t, in steps
    reals: Floats  # [case, real]: the domain's features, and then those of `given` lines
    snapshots: Floats  # NaN where a model does not predict them


@dataclass(frozen=True)
class Transitions(_Cases):
    starts: Starts
    rewards: Floats  # R
    ended: NDArray[np.bool_]
    arrivals: Arrivals  # meaningless where it ended


class Model(ABC):
    """What follows one leaf. A new one is made whenever the leaf has new transitions, and when a run is opened."""

    parameters: Floats
    """What `fit` returned. It is saved with the run; anything else must follow from it and from `known`."""

    def __init__(self, known: Transitions, options: Modelled, rule: StateRule | None) -> None:
        self.known, self.options, self.rule = known, options, rule

    @abstractmethod
    def fit(self, earlier: Floats | None, effort: float, random: np.random.Generator) -> Floats:
        """One vector, from `known` and the last one. `effort` is 1, or less for a leaf that is one among many."""

    @abstractmethod
    def reward(self, starts: Starts) -> Floats: ...

    @abstractmethod
    def termination(self, starts: Starts) -> Floats:
        """The chance that the episode ends."""

    @abstractmethod
    def arrivals(self, starts: Starts, random: np.random.Generator) -> Arrivals:
        """Where it leads otherwise. It is asked only about keys in which the episode has been seen to go on."""
