"""What a domain may offer a model-based learner: snapshots of its state, and a rule for the next one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol, runtime_checkable

from numpy.typing import NDArray

from runtime.native import Entry, Reals, Struct


class DomainSnapshot(Struct):
    numbers: Reals


class Foreseen(NamedTuple):
    snapshots: NDArray[Any]
    features: NDArray[Any]  # [case, feature], as `observe` would give them


class StateRule(ABC):
    """Arrays have a row for each case."""

    size: int
    """How many numbers a snapshot has."""
    capture: Entry[[Any, DomainSnapshot], int]
    """On the kernel's state and a snapshot, which it fills with the present state."""
    parts: tuple[str, ...]
    """The names of the columns of `errors`."""

    @abstractmethod
    def predict(self, before: NDArray[Any], after: NDArray[Any], starts: NDArray[Any]) -> Foreseen | None:
        """What follows these starts, under the choice that led from `before` to `after`. None if it has no rule."""

    @abstractmethod
    def errors(self, starts: NDArray[Any], predicted: NDArray[Any], true: NDArray[Any]) -> NDArray[Any]:
        """[case, part]: how far off each prediction was."""


@runtime_checkable
class Foreseeable(Protocol):
    """An `Environment` that has a rule."""

    def state_rule(self) -> StateRule: ...
