"""What a sensor or a helper in Python returns, as a value of the language."""

from __future__ import annotations

import hashlib
import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from hamlang.limits import INTEGER_RANGE
from hamlang.values import Value
from hamlang.vocabulary import Sensor
from runtime.domains.foreign import DomainError


def as_answer(sensor: Sensor, reading: object, effector: int | None = None) -> Value:
    """The reading, as the kind that the sensor is annotated to return."""
    kind = sensor.returns
    try:
        value = as_value(reading)
    except ValueError as problem:
        raise DomainError(f"{sensor.name} returned {problem}", effector=effector) from None
    if kind is object:
        return value
    if not isinstance(value, int | float) or (kind is not float and not float(value).is_integer()):
        message = f"{sensor.name} is annotated '-> {kind.__name__}', but it returned {reading!r}"
        raise DomainError(message, effector=effector)
    return kind(value)


def as_value(reading: Any) -> Value:
    """A `ValueError` says what the reading is instead."""
    kind = type(reading)  # The plain types come first, since a test against an abstract class is slow.
    if (kind is int and reading in INTEGER_RANGE) or (kind is float and reading == reading):
        return reading
    if kind is list or kind is tuple:
        return tuple(map(as_value, reading))
    if isinstance(reading, np.ndarray | np.generic):
        reading = reading.tolist()
    if reading is None or isinstance(reading, bool):
        return reading
    if isinstance(reading, str):
        return str.__str__(reading)
    if isinstance(reading, list | tuple | range):
        return tuple(map(as_value, reading))
    if isinstance(reading, Integral):
        if int(reading) not in INTEGER_RANGE:
            raise ValueError(f"{reading}, which does not fit in a 64-bit integer")
        return int(reading)
    if not isinstance(reading, Real):
        raise ValueError(f"a {type(reading).__name__}; a program can take numbers, booleans, strings and lists")
    if math.isnan(reading):
        raise ValueError("NaN")
    return float(reading)


def key_word(value: object) -> int:
    """Any value as 64 bits that are the same in every process."""
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest(), signed=True)
