"""Reading all that a program could put in a `given` line, whether or not it does."""

from __future__ import annotations

import math
from contextlib import suppress
from itertools import islice, product

from hamlang.errors import HamError
from hamlang.values import Value
from hamlang.vocabulary import Parameter, Sensor, Vocabulary
from runtime.domains.driver import Driver
from runtime.tracing.readings import spell_call

_MOST_CALLS, _MOST_ARGUMENTS = 32, 16


class Sensing:
    """Sensors change nothing, so any call that the vocabulary allows may be tried."""

    def __init__(self, vocabulary: Vocabulary, driver: Driver) -> None:
        self._driver = driver
        calls = [
            (sensor, arguments)
            for sensor in sorted(vocabulary.sensors, key=lambda sensor: len(sensor.parameters))
            for arguments in islice(product(*map(_arguments, sensor.parameters)), _MOST_ARGUMENTS)
        ]
        self._calls: dict[str, tuple[Sensor, tuple[Value, ...]]] = {
            spell_call(sensor.name, arguments): (sensor, arguments) for sensor, arguments in calls[:_MOST_CALLS]
        }
        self._answered: set[str] | None = None

    def read(self, effector: int, alone: bool) -> dict[str, Value]:
        """A call that has no answer the first time is taken to be out of range, and is not made again."""
        readings = {}
        for term, (sensor, arguments) in self._calls.items():
            if (alone or not sensor.personal) and (self._answered is None or not arguments or term in self._answered):
                with suppress(HamError):
                    readings[term] = self._driver.sense(sensor, effector, arguments)
        self._answered = set(readings) if self._answered is None else self._answered
        return readings


def _arguments(parameter: Parameter) -> list[int]:
    """The first few integers that it accepts."""
    low = math.ceil(parameter.low) if math.isfinite(parameter.low) else 0
    tried = range(low, low + _MOST_ARGUMENTS) if parameter.kind is not float else ()
    return [value for value in tried if not parameter.objection(value)]
