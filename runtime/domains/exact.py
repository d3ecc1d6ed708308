"""What a finite domain may offer beyond samples: every outcome with its probability. `hamrun solve` needs this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar, runtime_checkable

from hamlang.values import Value
from hamlang.vocabulary import Action, Sensor

State = TypeVar("State", bound=Hashable)
"""All that the future depends on. Reports show its `repr`, so a named tuple reads well."""

JointAction: TypeAlias = Mapping[int, tuple[Action, tuple[Value, ...]]]
"""Each effector's action and its arguments. An effector that is missing is idle."""


class Outcome(NamedTuple, Generic[State]):
    probability: float
    state: State
    reward: float  # the team's
    terminated: bool = False
    shares: tuple[float, ...] | None = None  # [effector], summing to the reward, if the domain shares it


class Transitions(ABC, Generic[State]):
    """A domain as a Markov decision process, with no step limit. No call may change what another answers."""

    state_count: int | None = None
    """About how many states there are, if that is known, so that too many can be refused before any is listed."""

    @abstractmethod
    def starts(self) -> Iterable[tuple[float, State]]:
        """Where an episode may begin: (probability, state)."""

    @abstractmethod
    def outcomes(self, state: State, actions: JointAction) -> Iterable[Outcome[State]]:
        """All that one step may bring. The probabilities sum to 1, and a state may come more than once."""

    @abstractmethod
    def sense(self, state: State, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Value:
        """What the sensor reads in this state."""

    def sense_as_is(self, state: State, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> object:
        """The same for a helper, which gets an array as an array."""
        return self.sense(state, sensor, effector, arguments)

    @abstractmethod
    def actions(self, state: State) -> Iterable[JointAction]:
        """The joint actions that a flat policy picks from."""

    def key(self, state: State) -> Hashable:
        """The state as learners see it where no `given` says otherwise."""
        return state


@runtime_checkable
class Exact(Protocol):
    """An `Environment` that has this method offers exact transitions."""

    def transitions(self) -> Transitions[Any]:
        """Raises `HamError`, with the reason, if this instance has none after all."""
