"""A running domain as plain Python sees it: values in, values out."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hamlang.errors import HamError
from hamlang.values import Value
from hamlang.vocabulary import Action, Sensor, Signature
from runtime.domains.contract import Environment
from runtime.domains.exact import JointAction
from runtime.domains.global_generators import GlobalGenerators
from runtime.domains.kernel import IDLE, Kernel, Port
from runtime.native.random import Stream

USE_SENSE_VALUE = -1
"""What a kernel's `sense` returns to pass a reading on to `sense_value`, whose errors are located in the program."""


def in_python(call: Signature) -> bool:
    """Whether its arguments or its result are more than a port's numbers can carry."""
    return any(each.kind is object for each in call.parameters) or (isinstance(call, Sensor) and call.returns is object)


class Bookmark(NamedTuple):
    """Where a driver stands. For a kernel that is not resumable, that is only the seed of its next episode."""

    random: int
    state: dict[str, NDArray[Any]]


class Driver:
    def __init__(self, environment: Environment, random: Stream, is_observed: bool = False) -> None:
        """Observers may draw from the global generators, whatever the domain does."""
        self.kernel, self.port = environment.open(), Port(environment, random)
        if is_observed or self.kernel.may_draw_globally:
            self.kernel = _lending(self.port.global_generators, self.kernel)
        self._new: dict[str, NDArray[Any]] = {}  # the kernel's state at the first rewind
        vocabulary = environment.vocabulary
        self._actions = {action: number for number, action in enumerate(vocabulary.actions)}
        self._sensors = {sensor: (number, in_python(sensor)) for number, sensor in enumerate(vocabulary.sensors)}

    def rewind(self, seed: int) -> None:
        """Makes the episodes to come depend on the seed alone. A resumable kernel may carry state across a reset."""
        self.port.random.state = Stream.seeded(seed).state
        self.port.global_generators.give_back()
        if self.kernel.resumable:
            self._new = self._new or self.bookmark().state
            self.kernel.state.restore(self._new)

    def bookmark(self) -> Bookmark:
        arrays = self.kernel.state.snapshot() if self.kernel.resumable else {}
        return Bookmark(self.port.random.state, {path: array.copy() for path, array in arrays.items()})

    def go_to(self, bookmark: Bookmark) -> None:
        """It may be another driver's, of the same environment."""
        self.rewind(0)
        self.port.random.state = bookmark.random
        if self.kernel.resumable:
            self.kernel.state.restore(bookmark.state)

    def reset(self) -> None:
        self.kernel.reset(self.kernel.state, self.port)

    def sense(self, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Value:
        kernel, port, (number, is_python) = self.kernel, self.port, self._sensors[sensor]
        if not is_python:
            port.effector = effector
            if arguments:
                port.arguments[: len(arguments)] = arguments
            length = kernel.sense(kernel.state, port, number)
            if length != USE_SENSE_VALUE:
                is_list = sensor.returns is list
                return tuple(port.elements[:length].tolist()) if is_list else sensor.returns(port.reading)
        assert kernel.sense_value, f"{sensor.name} needs the kernel's sense_value"
        return kernel.sense_value(number, effector, arguments)

    def reader(self, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Callable[[], object]:
        """A function that gives the present reading as it is: an array, if the domain has one there."""
        if self.kernel.reader and sensor.returns is object:
            return self.kernel.reader(self._sensors[sensor][0], effector, arguments)
        return partial(self.sense, sensor, effector, arguments)

    def percept(self, effector: int) -> tuple[Any, Any] | None:
        """Its observation and info. A domain that has none shows the sensors that take no argument, by name."""
        if self.kernel.percept:
            return self.kernel.percept(effector)
        readings = {}
        for sensor in self._sensors:
            if not sensor.parameters:
                with suppress(HamError):  # A sensor may have no answer in a state where the program never asks.
                    readings[sensor.name] = self.reader(sensor, effector, ())()
        return readings, {}

    def command(self, effector: int, action: Action, arguments: tuple[Value, ...]) -> None:
        self.port.actions[effector], self.port.action_values[effector] = self._actions[action], arguments
        if not in_python(action):
            self.port.action_arguments[effector, : len(arguments)] = arguments

    def command_all(self, actions: JointAction) -> None:
        """An effector with no action is idle."""
        self.port.actions[:] = IDLE
        for effector, (action, arguments) in actions.items():
            self.command(effector, action, arguments)

    def step(self, actions: JointAction) -> tuple[float, int]:
        """The reward, and whether the episode goes on."""
        self.command_all(actions)
        outcome = self.kernel.step(self.kernel.state, self.port)
        return self.port.reward, outcome


def _lending(generators: GlobalGenerators, kernel: Kernel) -> Kernel:
    """The kernel, with the global generators its own from its first episode until it is closed."""

    def reset(state: Any, port: Port) -> int:
        generators.begin_episode(port.random)
        return kernel.reset(state, port)

    def close() -> None:
        try:
            kernel.close()
        finally:
            generators.give_back()

    return replace(kernel, reset=reset, close=close, may_draw_globally=True)
