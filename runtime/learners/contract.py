"""What a learner says about itself. Importing this, or a learner's own class, must not load numba."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from hamlang.checked import Checked
from hamlang.checks.given import terms_of
from hamlang.errors import HamError
from hamlang.syntax import Call
from runtime.domains.contract import Environment

if TYPE_CHECKING:
    from hamlang.machine.stacks import Stack
    from hamlang.values import Value
    from runtime.decisions.decision import Decision
    from runtime.domains.kernel import Kernel
    from runtime.native import Struct
    from runtime.native.random import Stream
    from runtime.values.contract import QFunction


class Diverged(HamError):
    """The learned values have grown without bound, and are not worth saving."""

    run: Any = None
    """After training a network, the `Run` with its best values so far, already saved if it has a folder."""


class ShortCircuit(IntEnum):
    """Which internal transitions the engine follows when it lists a menu."""

    NEVER = 0
    ONCE_SEEN = 1
    ALWAYS = 2


class Play(Enum):
    """How a frozen session picks by what was learned."""

    GREEDY = auto()
    CAUTIOUS = auto()  # It leaves a default only on clear evidence.
    TRAINING = auto()  # It explores as it did at the end of training.


@dataclass(frozen=True)
class Problem:
    """What a learner is opened for."""

    checked: Checked
    environment: Environment
    frozen: bool = False  # It will only act.
    seed: int = 0
    named: bool = True  # The user has named the learner, or set one of its options.

    @cached_property
    def tiled(self) -> bool:
        """Whether any value can depend on a real."""
        in_state = bool(self.environment.state_space.tilings)
        return (in_state or bool(self.checked.tilings)) and self._reads_reals(in_state, in_tiles=True)

    @cached_property
    def unranged(self) -> bool:
        """Whether any can depend on one that has no range."""
        arrays = self.environment.real_sensors
        terms = (term for machine in self.checked.program.machines for term in terms_of(machine))
        if self.checked.unranged or any(isinstance(t, Call) and (t.name, len(t.arguments)) in arrays for t in terms):
            return True
        return bool(self.environment.state_space.untiled) and self.sees_state

    @cached_property
    def sees_state(self) -> bool:
        """Whether any depends on the domain's whole state, for want of a `given` line."""
        return self._reads_reals(in_state=True, in_tiles=False)

    @property
    def usual_values(self) -> Literal["table", "tiles", "network"]:
        """Whoever writes `tiles`, or settings for a learner, has tiles in mind wherever there are ranges for them."""
        if self.unranged or (self.tiled and not (self.named or self.checked.tilings)):
            return "network"
        return "tiles" if self.tiled else "table"

    def _reads_reals(self, in_state: bool, in_tiles: bool) -> bool:
        from hamlang.machine.abstraction import reads_reals  # Most calls of `check` need not load these.
        from hamlang.machine.lowering import lower

        return reads_reals(lower(self.checked), in_state, self.environment.effectors > 1, in_tiles)


@dataclass(frozen=True)
class Needs:
    """What a learner asks of the engine."""

    short_circuit: ShortCircuit = ShortCircuit.NEVER
    state: bool = True  # whether it looks at s at all
    numbers: bool = False  # whether each number of a `given` line is to be a real, as a network takes it
    gamma: float = 1.0
    bootstraps: bool = True  # whether a truncated episode is worth what would have followed
    levels: bool = False  # whether it splits values along the call stack
    fits_gamma: bool = False  # whether gamma then falls where a time limit cuts episodes: see `engine.discount`
    discounts_itself: bool = False  # whether it is then only told the decision's `hazard`, and sets `gamma` if it will
    on_policy: bool = False  # whether it acts first, and then learns from its new picks
    acts_at_truncation: bool = False  # whether it is to pick there too, as one that is on-policy must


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
        """The errors of its model, if it has one, as rows that JSON can hold. `name` spells an alternative."""
        return None


@dataclass(frozen=True)
class Estimate:
    """What a learner takes one leaf of a runner's menu to be worth, with the other runners' picks held."""

    value: float  # -inf if it may not be picked
    visits: int  # how often it was picked in this state, or under this key if there are tiles
    parts: tuple[tuple[str, float], ...] = ()  # named terms that sum to the value


@dataclass(frozen=True)
class Policy:
    """A running learner. At a choice the engine calls `learn`, `act` and `record`; in frozen play only `act`.

    Each is an `@entry` or plain Python, takes `(state, decision)`, and returns a `Status`.
    """

    state: Struct
    act: Callable[[Any, Decision], int]
    """Sets each runner's pick."""
    learn: Callable[[Any, Decision], int] | None = None
    """Learns from what has happened since the last decision. It is also called when an episode ends."""
    record: Callable[[Any, Decision], int] | None = None
    """Notes the picks, whose outcome `learn` will be told."""
    memory: Struct | None = None
    """What it has learned, which is saved with the run. It may refer to alternatives, keys and m, but not to menus."""
    q: QFunction | None = None
    """Its Q-function, whose size bears on the discount that is fitted."""
    pending: Struct | None = None
    """What it needs only until the episode ends, such as traces. This goes into the checkpoint."""
    batches: Batches | None = None
    estimates: Callable[[Any, Decision, int], list[Estimate]] | None = None
    """For `explain` and `watch`: `(state, decision, runner)`, just after a frozen `act`, gives one for each leaf."""
    meet_alternative: Callable[[Stack, Value], None] | None = None
    """Is shown each alternative in the order of their numbers, with its m, before a menu has it."""
    attach: Callable[[Kernel], None] | None = None
    """Is shown the running domain, before the first episode."""
    freeze: Callable[[], None] | None = None
    """Is called before frozen play, once the saved memory is in place."""
    running: Callable[[], AbstractContextManager[Any]] = nullcontext
    """Is entered while the engine runs."""
    notes: Callable[[], list[str]] = list
    """Anything that the user should hear about at the end of a run."""


class Learner(ABC):
    """A learner. Like a domain's, its options are its constructor's parameters, and it raises `OptionError`."""

    learning_only: ClassVar[frozenset[str]] = frozenset()
    """The options that frozen play never reads."""

    @property
    def free_in_play(self) -> frozenset[str]:
        """The options that frozen play reads, but that may be changed for it once this learner has trained."""
        return frozenset()

    @property
    def forgets(self) -> bool:
        """Whether new experience overwrites old, so that an earlier policy may have been better than the last."""
        return True

    def settled(self, problem: Problem) -> Self:
        """With a value for each option that it leaves open until it sees the problem. A run records these."""
        return self

    @property
    @abstractmethod
    def needs(self) -> Needs: ...

    @abstractmethod
    def open(self, problem: Problem) -> Policy:
        """A policy that has learned nothing yet."""
