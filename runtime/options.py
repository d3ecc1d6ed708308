"""The options of domains and learners, which are the parameters of their constructors."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, is_dataclass
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from hamlang.errors import HamError, suggestion
from hamlang.limits import INTEGER_RANGE
from hamlang.values import Value, show

KIND_NAMES = {bool: "True or False", int: "an integer", float: "a finite number", str: "a string", NoneType: "None"}
NO_OPTION = {"option": False}
"""The metadata of a dataclass's field that set-up fills in, and no user."""


class OptionError(HamError):
    """A value that a constructor cannot take. The caller finds where the user wrote the option."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(f"'{option}' {problem}")
        self.args = (option, problem)
        self.option = option


def require_range(option: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise OptionError(option, f"must be from {low:,} to {high:,}, not {value}")


def require_finite(option: str, value: float) -> None:
    if not math.isfinite(value):
        raise OptionError(option, "must be finite")


@dataclass(frozen=True)
class Option:
    parameter: str  # `lambda_` for the option `lambda`
    kind: object = Any  # the annotation
    default: Any = Parameter.empty

    @property
    def required(self) -> bool:
        return self.default is Parameter.empty


class Options:
    """What a constructor takes, read from its signature."""

    def __init__(self, constructor: type[object]) -> None:
        parameters = signature(constructor).parameters.values()
        # A dataclass's inherited annotations resolve only in the module of the class that declares them.
        kinds = get_type_hints(constructor if is_dataclass(constructor) else constructor.__init__)
        internal = (
            {each.name for each in fields(constructor) if each.metadata == NO_OPTION}
            if is_dataclass(constructor)
            else ()
        )
        self.takes_any = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters)
        self.declared = {
            parameter.name.removesuffix("_"): Option(parameter.name, kinds.get(parameter.name, Any), parameter.default)
            for parameter in parameters
            if parameter.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
            and parameter.name not in internal
        }

    def __contains__(self, name: str) -> bool:
        return self.takes_any or name in self.declared

    def __getitem__(self, name: str) -> Option:
        return self.declared.get(name) or Option(name)

    def lacks_word(self, name: str, value: Value) -> bool:
        """Whether the option takes one of some words, and this is another."""
        kind = self[name].kind
        return isinstance(value, str) and get_origin(kind) is Literal and value not in get_args(kind)

    def accept(self, name: str, value: Value) -> Value:
        """The value as the constructor wants it: 1 becomes 1.0 for a `float`."""
        kind = self[name].kind
        kinds = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
        words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
        if any(get_origin(kind) is not Literal and kind not in KIND_NAMES for kind in kinds):
            return value  # an annotation that only the constructor can judge
        if value in words or (type(value) in kinds and not isinstance(value, float)):
            return value
        if isinstance(value, int | float) and not isinstance(value, bool):
            if float in kinds and math.isfinite(value):
                return float(value)
            if int in kinds and float(value).is_integer() and int(value) in INTEGER_RANGE:
                return int(value)
        wanted = " or ".join([*map(show, words), *(KIND_NAMES[kind] for kind in kinds if kind in KIND_NAMES)])
        nearest = suggestion(value, map(str, words)) if isinstance(value, str) else ""
        raise OptionError(name, f"must be {wanted}, not {show(value)}{nearest}")
