"""What a learner says about itself. Importing this, or a learner's own class, must not load numba."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from runtime.domains.contract import Environment

if TYPE_CHECKING:
    from hamlang.machine.stacks import Stack
    from hamlang.values import Value
    from runtime.decisions.decision import Decision
    from runtime.domains.kernel import Kernel
    from runtime.native import Struct
    from runtime.native.random import Stream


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
    levels: bool = False  # whether it splits values along the call stack
    fits_gamma: bool = False  # whether gamma then falls by the share of all steps that truncated an episode


class Batches(ABC):
    """Work that a learner does between episodes. A frozen one is never asked for it."""

    @abstractmethod
    def attach(self, kernel: Kernel) -> None:
        """Shows it the running domain, before the first episode."""

    @property
    @abstractmethod
    def due(self) -> int:
        """The count of episodes at which there is work. No further episode begins until this has moved on."""

    @abstractmethod
    def work(self, random: Stream) -> None:
        """Does a short piece of it. The run may be saved after any piece, so progress belongs in the memory."""

    def report(self, name: Callable[[int], str]) -> list[dict[str, Any]] | None:
        """The errors of its model, if it has one, as rows that JSON can hold. `name` spells an option."""
        return None


@dataclass(frozen=True)
class Estimate:
    """What a learner takes one leaf of a runner's menu to be worth, with the other runners' picks held."""

    value: float  # -inf if it may not be picked
    visits: int  # how often it was picked in this state, or under this key if there are tiles
    parts: tuple[tuple[str, float], ...] = ()  # named terms that sum to the value


@dataclass(frozen=True)
class Policy:
    """A running learner."""

    state: Struct
    decide: Callable[[Any, Decision], int]
    """An `@entry` or plain Python, on `(state, decision)`. It learns from what has happened, and picks."""
    memory: Struct | None = None
    """The part of `state` that is saved with a run. It may refer to options, keys and m, but not to menus."""
    batches: Batches | None = None
    estimates: Callable[[Any, Decision, int], list[Estimate]] | None = None
    """For `explain` and `watch`: `(state, decision, runner)`, just after a frozen `decide`, gives one for each leaf."""
    meet_option: Callable[[Stack, Value], None] | None = None
    """Is shown each option in the order of their numbers, as m and the alternative, before a menu has it."""
    freeze: Callable[[], None] | None = None
    """Is called before frozen play, once a copy of the saved memory is in place."""


class Learner(ABC):
    """A learner. Like a domain's, its options are its constructor's parameters, and it raises `OptionError`."""

    @property
    @abstractmethod
    def needs(self) -> Needs: ...

    @abstractmethod
    def open(self, environment: Environment) -> Policy:
        """A policy that has learned nothing yet."""
