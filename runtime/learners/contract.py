"""What a learner says about itself. Importing this, or a learner's own class, must not load numba."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from runtime.domains.contract import Environment

if TYPE_CHECKING:
    from runtime.learners.decision import Decision
    from runtime.native import Struct


class ShortCircuit(IntEnum):
    """Which internal transitions the engine follows when it lists a menu."""

    NEVER = 0
    ONCE_SEEN = 1
    ALWAYS = 2


@dataclass(frozen=True)
class Needs:
    """What a learner asks of the engine."""

    short_circuit: ShortCircuit = ShortCircuit.NEVER
    state: bool = True  # whether it looks at s at all
    gamma: float = 1.0
    bootstraps: bool = True  # whether a truncated episode is worth what would have followed


@dataclass(frozen=True)
class Policy:
    """A running learner."""

    state: Struct
    decide: Callable[[Any, Decision], int]
    """An `@entry` or plain Python, on `(state, decision)`. It learns from what has happened, and picks."""
    memory: Struct | None = None
    """The part of `state` that is saved with a run. It may refer to options, keys and m, but not to menus."""


class Learner(ABC):
    """A learner. Like a domain's, its options are its constructor's parameters, and it raises `OptionError`."""

    @property
    @abstractmethod
    def needs(self) -> Needs: ...

    @abstractmethod
    def open(self, environment: Environment) -> Policy:
        """A policy that has learned nothing yet."""
