"""A session's observers, and showing them each reset and step."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from hamlang.checked import Checked
from hamlang.errors import HamError, Place
from runtime.domains.driver import Driver
from runtime.domains.foreign import RAISED, blame, blaming
from runtime.domains.global_generators import fixed_chance
from runtime.domains.kernel import Port
from runtime.helpers import Observer

KernelFunction = Callable[[Any, Port], int]


class Observers:
    def __init__(self, checked: Checked, driver: Driver) -> None:
        self._driver, self._effectors = driver, range(len(driver.port.actions))
        self._imports = {sensor.observer: sensor.place for sensor in checked.observer_sensors if sensor.observer}
        self.instances = {kind: [_made(kind, place) for _ in self._effectors] for kind, place in self._imports.items()}
        """By class, and then by effector."""

    def kernel_functions(self) -> tuple[KernelFunction, KernelFunction]:
        """`reset` and `step`. With no observer they are the kernel's own, which may be compiled."""
        kernel = self._driver.kernel
        return (self._reset, self._step) if self.instances else (kernel.reset, kernel.step)

    def _reset(self, state: Any, port: Port) -> int:
        status = self._driver.kernel.reset(state, port)
        for kind, observers in self.instances.items():
            for observer in observers:
                with _blaming_import(f"{kind.__name__}.reset", self._imports[kind]):
                    observer.reset()
        return self._show(status, is_step=False)

    def _step(self, state: Any, port: Port) -> int:
        return self._show(self._driver.kernel.step(state, port), is_step=True)

    def _show(self, status: int, is_step: bool) -> int:
        """A fault belongs to the action that the step took or, before any thread has begun, to the import."""
        for effector in self._effectors if status >= 0 else ():
            if percept := self._driver.percept(effector):
                for kind, observers in self.instances.items():
                    try:
                        observers[effector].observe(*percept)
                    except RAISED as exception:
                        fault = blame(exception, f"{kind.__name__}.observe", effector if is_step else None)
                        raise fault.at(None if is_step else self._imports[kind]) from fault.__cause__
        return status


def _made(kind: type, place: Place) -> Observer:
    with fixed_chance(), _blaming_import(f"{kind.__name__}()", place):
        return kind()


@contextmanager
def _blaming_import(what: str, place: Place) -> Iterator[None]:
    try:
        with blaming(what):
            yield
    except HamError as fault:
        raise fault.at(place) from fault.__cause__
