"""Exact transitions for a compiled domain, from the functions that it already has."""

from __future__ import annotations

from abc import abstractmethod

from hamlang.values import Value
from hamlang.vocabulary import Sensor
from runtime.domains.contract import Environment
from runtime.domains.driver import Driver
from runtime.domains.exact import State, Transitions
from runtime.native.random import Stream


class KernelTransitions(Transitions[State]):
    """Puts a private copy of the domain into whichever state is asked about."""

    def __init__(self, environment: Environment) -> None:
        self.driver = Driver(environment, Stream())

    @abstractmethod
    def enter(self, state: State) -> None: ...

    def sense(self, state: State, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Value:
        self.enter(state)
        return self.driver.sense(sensor, effector, arguments)
