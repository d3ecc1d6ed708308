"""What is read off a `Domain` class: its calls, its team and its state, and how to make an instance."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hamlang.errors import HamError
from hamlang.values import Named, Value, has_real
from hamlang.vocabulary import Action, Sensor, Vocabulary
from runtime.domains.contract import ArrayForm, Environment, StateSpace
from runtime.domains.foreign import DomainError, blaming
from runtime.domains.global_generators import fixed_chance
from runtime.domains.python import Domain
from runtime.domains.python.calls import Call, calls_of
from runtime.limits import THREADS
from runtime.options import Options


class DescribedDomain(Environment):
    """All of the environment that its kernel and its exact transitions need."""

    def __init__(self, domain: type[Domain], /, **options: Any) -> None:
        self.domain, self._options, self.name = domain, options, domain.__name__
        limit = None if "max_steps" in Options(domain).declared else options.pop("max_steps", None)
        sample = self.make()
        self.max_steps = next(each for each in (limit, options.get("max_steps"), sample.max_steps) if each is not None)
        self.effectors = sample.effectors
        if not isinstance(self.effectors, int) or not 1 <= self.effectors < THREADS:
            raise HamError(f"{self.name}.effectors must be from 1 to {THREADS - 1:,}, not {self.effectors!r}")
        self.shares_reward = self.effectors > 1
        with blaming(f"an annotation in {self.name}"):
            self.sensors, self.actions = calls_of(domain, Sensor), calls_of(domain, Action)
        if not self.actions:
            raise HamError(f"{self.name} has no action: mark a method with @hamrun.action")
        signatures: list[Any] = [tuple(call.signature for call in calls) for calls in (self.sensors, self.actions)]
        constants = {
            name: Named(int(value), name) if isinstance(value, int) and not isinstance(value, bool) else value
            for name, value in sample.constants.items()
        }
        self.vocabulary = Vocabulary(signatures[0], signatures[1], constants)
        self.state_sensors = [
            (call, effector)
            for call in self.sensors
            if not call.signature.parameters
            for effector in range(self.effectors if call.personal else 1)
        ]
        """s: the sensors that take no argument, a personal one once for each effector."""
        self.state_space = self._state_space(sample)

    def make(self) -> Domain:
        with fixed_chance(), blaming(f"{self.name}()"):
            return self.domain(**self._options)

    def hook(self, name: str) -> Callable[..., Any] | None:
        """An optional method. It is looked up in the class, so that an instance may use the name for data."""
        method = getattr(self.domain, name, None)
        return method if callable(method) else None

    def start(self, domain: Domain, seed: int) -> None:
        with blaming(f"{self.name}.reset"):
            domain.reset(np.random.default_rng(seed))

    def observation_forms(self) -> tuple[ArrayForm, ...]:
        sample = self.make()
        with fixed_chance():
            self.start(sample, 0)
            (array,) = self.observation(sample, 0)
        pixels = array.dtype == np.uint8
        return (ArrayForm((), array.shape, "uint8" if pixels else "float32", pixels),)

    def observation(self, domain: Domain, effector: int) -> list[NDArray[Any]]:
        """What the sensor `Obs` returns, which stays an array."""
        call = next((call for call, _ in self.state_sensors if call.signature.name == "Obs"), None)
        if call is None:
            raise HamError(f"a torch module reads the sensor Obs(), and {self.name} has none")
        reading = call(domain, effector, ())
        with suppress(ValueError):  # Lists of unequal lengths make no array.
            if (array := np.asarray(reading)).dtype.kind in "biuf":
                return [array]
        raise DomainError("Obs must return an array of numbers, for the torch module to read", effector=effector)

    def _state_space(self, sample: Domain) -> StateSpace:
        calls = list(dict.fromkeys(call for call, _ in self.state_sensors))
        if any(_returns(call) is object for call in calls):
            with fixed_chance():
                self.start(sample, 0)  # Only a reading tells whether such a sensor is real.
        self.telling_sensors = tuple(call.signature.name for call in calls)
        for call in calls:
            reading: Value = call.read(sample, 0) if _returns(call) is object else _returns(call)()
            self.real_sensors |= {(call.signature.name, 0)} if has_real(reading) else set()
        return StateSpace(untiled=True) if self.real_sensors else StateSpace(keys=len(self.state_sensors))


def _returns(call: Call) -> type:
    assert isinstance(call.signature, Sensor)
    return call.signature.returns
