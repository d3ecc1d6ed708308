"""A domain's marked methods: the signatures that programs see, and checks on what they return."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from inspect import getmembers, signature
from numbers import Integral, Real
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

from hamlang.limits import INTEGER_RANGE
from hamlang.values import Value
from hamlang.vocabulary import Action, Parameter, Sensor, Signature
from runtime.domains.foreign import RAISED, DomainError, blame
from runtime.domains.python import ROLE, Domain


@dataclass(frozen=True)
class Call:
    """One signature of a method. A method with default arguments has one for each number of them."""

    signature: Signature
    method: Callable[..., Any]
    personal: bool

    def __call__(self, domain: Domain, effector: int, arguments: tuple[Value, ...] | list[Any]) -> Any:
        try:
            return self.method(domain, effector, *arguments) if self.personal else self.method(domain, *arguments)
        except RAISED as exception:
            fault = blame(exception, self.signature.name, effector)
            raise fault from fault.__cause__

    def read(self, domain: Domain, effector: int, arguments: tuple[Value, ...] = ()) -> Value:
        return self.as_value(self(domain, effector, arguments), effector)

    def as_value(self, reading: object, effector: int) -> Value:
        """A sensor's answer, as a value of the language."""
        assert isinstance(self.signature, Sensor)
        kind = self.signature.returns
        try:
            value = _as_value(reading)
        except ValueError as problem:
            raise DomainError(f"{self.signature.name} returned {problem}", effector=effector) from None
        if kind is object:
            return value
        if not isinstance(value, int | float) or (kind is not float and not float(value).is_integer()):
            message = f"{self.signature.name} is annotated '-> {kind.__name__}', but it returned {reading!r}"
            raise DomainError(message, effector=effector)
        return kind(value)


def calls_of(domain: type[Domain], role: type[Signature]) -> list[Call]:
    calls = []
    for name, method in getmembers(domain, lambda member: getattr(member, ROLE, None) is role):
        hints = get_type_hints(method, include_extras=True)
        declared = [
            each
            for each in signature(method).parameters.values()
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        ][1:]
        personal = bool(declared) and declared[0].name == "effector"
        declared = declared[personal:]
        parameters = tuple(_parameter(each.name, hints.get(each.name)) for each in declared)
        returns = hints["return"] if hints.get("return") in (bool, int, float) else object
        for count in range(sum(each.default is each.empty for each in declared), len(declared) + 1):
            taken = parameters[:count]
            form = Sensor(name, taken, returns, personal) if role is Sensor else Action(name, taken)
            calls.append(Call(form, method, personal))
    return calls


def _parameter(name: str, hint: Any) -> Parameter:
    kind, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    limits = next((note for note in notes if isinstance(note, range) and note), None)
    if kind is int and limits:
        return Parameter(name, int, min(limits[0], limits[-1]), max(limits[0], limits[-1]))
    return Parameter(name, kind if kind in (int, float) else object)


def _as_value(reading: Any) -> Value:
    kind = type(reading)  # The plain types come first, since a test against an abstract class is slow.
    if (kind is int and reading in INTEGER_RANGE) or (kind is float and reading == reading):
        return reading
    if kind is list or kind is tuple:
        return tuple(map(_as_value, reading))
    if isinstance(reading, np.ndarray | np.generic):
        reading = reading.tolist()
    if reading is None or isinstance(reading, bool):
        return reading
    if isinstance(reading, str):
        return str.__str__(reading)
    if isinstance(reading, list | tuple | range):
        return tuple(map(_as_value, reading))
    if isinstance(reading, Integral):
        if int(reading) not in INTEGER_RANGE:
            raise ValueError(f"{reading}, which does not fit in a 64-bit integer")
        return int(reading)
    if not isinstance(reading, Real):
        raise ValueError(f"a {type(reading).__name__}; a program can take numbers, booleans, strings and lists")
    if math.isnan(reading):
        raise ValueError("NaN")
    return float(reading)
