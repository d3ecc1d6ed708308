"""The names that a domain and Python helpers give to programs. This is all that the language knows of either."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from hamlang.errors import HamError, Place
from hamlang.values import Value, kind_of, show


@dataclass(frozen=True)
class Parameter:
    """An argument of a sensor or an action: an `int` or a `float` from `low` to `high`, or any `object`."""

    name: str
    kind: type = int
    low: float = -math.inf
    high: float = math.inf

    def objection(self, value: Value) -> str | None:
        """Why this value will not do, if it will not."""
        if self.kind is object:
            return None
        wanted = "an integer" if self.kind is int else "a number"
        if not isinstance(value, int | float) or (self.kind is int and isinstance(value, float)):
            return f"must be {wanted}, but it is {kind_of(value)}: {show(value)}"
        if not self.low <= value <= self.high:
            return f"must be {wanted} from {self.low:g} to {self.high:g}, but it is {show(value)}"
        return None


@dataclass(frozen=True)
class Signature:
    """What sensors and actions have in common."""

    name: str
    parameters: tuple[Parameter, ...] = ()

    def check(self, arguments: Sequence[Value]) -> None:
        for parameter, value in zip(self.parameters, arguments, strict=True):
            if objection := parameter.objection(value):
                raise HamError(f"{self.name}'s '{parameter.name}' {objection}")


@dataclass(frozen=True)
class Sensor(Signature):
    """Reads the environment: it takes no time and changes nothing.

    It returns a `bool`, an `int`, a `float`, a `list` of integers or, in a Python domain, any `object`.
    A `personal` sensor answers for the calling thread's own effector, so that thread must own exactly one.
    """

    returns: type = int
    personal: bool = False
    box: tuple[tuple[float, ...], tuple[float, ...]] | None = None
    """If it stands for all lists of reals between these two. `Choose` can then pick one, though none can be listed."""


@dataclass(frozen=True, kw_only=True)
class Helper(Sensor):
    """A function of an imported Python file, or a sensor of an `observer` class there. It is read as a sensor is."""

    function: Callable[..., object]
    observer: type | None
    place: Place  # of the import


class Action(Signature):
    """Takes one time step."""


@dataclass(frozen=True)
class Vocabulary:
    """A domain's names. Two sensors, or two actions, may share a name if they differ in their number of arguments."""

    sensors: tuple[Sensor, ...] = ()
    actions: tuple[Action, ...] = ()
    constants: Mapping[str, Value] = field(default_factory=dict)
    helpers: tuple[Helper, ...] = ()  # A domain has none: they come with a program.

    @property
    def calls(self) -> tuple[Signature, ...]:
        return (*self.sensors, *self.actions, *self.helpers)

    @property
    def world_sensors(self) -> tuple[Sensor, ...]:
        """All that tell of the environment: the domain's, and the observers'."""
        return (*self.sensors, *(helper for helper in self.helpers if helper.observer))


SELF = Sensor("Self", returns=int, personal=True)
EFFECTORS = Sensor("Effectors", returns=list)
THREAD_SENSORS = (SELF, EFFECTORS)
"""The sensors that every domain has. They answer from what the calling thread owns."""

TUNED = Sensor("Choose", (Parameter("number"),), returns=float)
"""This episode's value of a tuned real. They are numbered in the order of `Checked.ranges`. No domain answers it."""
