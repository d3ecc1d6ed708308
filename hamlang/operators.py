"""The operators and built-in functions: the one definition of what each gives and when it fails."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from hamlang import limits
from hamlang.errors import HamError
from hamlang.values import Value, kind_of, show

_OVERFLOW = "integer overflow: the result does not fit in 64 bits"
_TOO_LONG = f"a list or string is limited to {limits.LIST_LENGTH:,} elements"


def _multiply(left: Any, right: Any) -> Any:
    for sequence, times in (left, right), (right, left):
        if isinstance(sequence, tuple | str) and isinstance(times, int) and len(sequence) * times > limits.LIST_LENGTH:
            raise HamError(_TOO_LONG)
    return left * right


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str):  # Python would format the string.
        raise TypeError
    return left % right


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1 and exponent > 64:
        raise HamError(_OVERFLOW)
    result = base**exponent
    if isinstance(result, complex):
        raise ValueError
    return result


def _shift_left(left: Any, right: Any) -> Any:
    return left << min(right, 64)


def _round(number: Any, *digits: Any) -> Any:
    return round(number, *(max(each, -400) for each in digits))  # Python would work out 10 ** -digits.


def _index(sequence: Any, position: Any) -> Any:
    try:
        return sequence[position]
    except IndexError:
        raise HamError(f"index {position} is out of range: the length is {len(sequence)}") from None


def _range(*bounds: int) -> tuple[int, ...]:
    numbers = range(*bounds)
    if numbers[limits.LIST_LENGTH :]:
        raise HamError(_TOO_LONG)
    return tuple(numbers)


def _elements(value: Any) -> Any:
    if not isinstance(value, tuple | str):
        raise HamError(f"expected a list or a range, but this is {kind_of(value)}: {show(value)}")
    return tuple(value)


def _unpack(value: Any, count: int) -> Any:
    if len(_elements(value)) != count:
        raise HamError(f"cannot unpack {len(value)} values into {count} variables")
    return value


def _whole(value: Any) -> int:
    if not isinstance(value, int):
        raise HamError(f"range() takes integers, but this is {kind_of(value)}: {show(value)}")
    return int(value)


def _position(value: Any, alternatives: Any) -> int:
    if value not in alternatives:
        raise HamError(f"the default, {show(value)}, is not one of the alternatives")
    return alternatives.index(value)


def component(value: Any, position: int, length: int) -> Any:
    """Of a bound or the default of a list of reals. One number serves for all."""
    if isinstance(value, tuple) and len(value) != length:
        raise HamError(f"this Choose gives {length} reals, but {show(value)} has {len(value)}")
    return value[position] if isinstance(value, tuple) else value


def between(low: Any, high: Any, fraction: float) -> float:
    """The real at this fraction of a choice's range."""
    low, high = _bounds(low, high)
    return min(max((1 - fraction) * low + fraction * high, low), high)


def near(low: Any, high: Any, default: Any, fraction: float) -> float:
    """The default, clipped to a choice's range, and then moved within that by this fraction of it."""
    low, high = _bounds(low, high)
    return min(max(min(max(_real("default", default), low), high) + (fraction * high - fraction * low), low), high)


def _bounds(low: Any, high: Any) -> tuple[float, float]:
    bounds = _real("low", low), _real("high", high)
    if not all(map(math.isfinite, bounds)):
        raise HamError(f"the range of a Choose must be finite, but it is from {show(low)} to {show(high)}")
    if bounds[0] > bounds[1]:
        raise HamError(f"there is nothing to choose: 'low', {show(low)}, is above 'high', {show(high)}")
    return bounds


def _real(name: str, value: Any) -> float:
    if not isinstance(value, int | float) or math.isnan(value):
        advice = "; to choose a list of reals, write out a flat 'low' or 'high', as in low=[a, b]"
        kind = "" if isinstance(value, float) else f"{kind_of(value)}: "
        raise HamError(f"'{name}' must be a number, but it is {kind}{show(value)}{advice * isinstance(value, tuple)}")
    return float(value)


FUNCTIONS: dict[str, tuple[Callable[..., Any], int, int | None]] = {
    "abs": (abs, 1, 1),
    "all": (all, 1, 1),
    "any": (any, 1, 1),
    "atan2": (math.atan2, 2, 2),
    "ceil": (math.ceil, 1, 1),
    "cos": (math.cos, 1, 1),
    "exp": (math.exp, 1, 1),
    "float": (float, 1, 1),
    "floor": (math.floor, 1, 1),
    "int": (int, 1, 1),
    "len": (len, 1, 1),
    "log": (math.log, 1, 2),
    "max": (max, 1, None),
    "min": (min, 1, None),
    "range": (_range, 1, 3),
    "round": (_round, 1, 2),
    "sin": (math.sin, 1, 1),
    "sqrt": (math.sqrt, 1, 1),
    "sum": (sum, 1, 1),
    "tanh": (math.tanh, 1, 1),
}
"""What a program can call by name, with the fewest and the most arguments."""

UNRESERVED = frozenset({"all", "any", "ceil", "exp", "floor", "log", "round", "sum", "tanh"})
"""Functions whose names a program may use for something of its own, which then hides them."""

REAL_VALUED = frozenset({"/", "atan2", "cos", "exp", "float", "log", "sin", "sqrt", "tanh"})

CONSTANTS: dict[str, Value] = {"pi": math.pi}
"""A variable or another constant of the same name hides one."""

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": _multiply,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": _remainder,
    "**": _power,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": _shift_left,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda element, sequence: element in sequence,
    "not in": lambda element, sequence: element not in sequence,
    "not": operator.not_,
    "unary -": operator.neg,
    "unary +": operator.pos,
    "unary ~": lambda value: ~(+value),
    "index": _index,
    "slice": lambda sequence, start, stop, step: sequence[start:stop:step],
    "list": lambda *elements: elements,
    # The checks that loops, unpacking and defaults are lowered to.
    "elements": _elements,
    "unpack": _unpack,
    "whole": _whole,
    "position": _position,
    # What choices of reals are lowered to.
    "component": component,
    "between": between,
    "near": near,
    **{name: function for name, (function, _, _) in FUNCTIONS.items()},
}


def apply(name: str, operands: Sequence[Value]) -> Value:
    """The result of an operator or function. A fault is a `HamError`, which the caller locates."""
    try:
        return checked(OPERATORS[name](*operands))
    except ZeroDivisionError:
        raise HamError("division by zero") from None
    except TypeError:
        raise HamError(f"cannot apply '{name}' to {' and '.join(map(kind_of, operands))}") from None
    except (ValueError, OverflowError):
        raise HamError(f"'{name}' has no result for {' and '.join(map(show, operands))}") from None


def checked(value: Value) -> Value:
    """The value, if it lies within the language's limits."""
    if isinstance(value, int) and int(value) not in limits.INTEGER_RANGE:
        raise HamError(_OVERFLOW)
    if isinstance(value, tuple | str):
        _measure(value, limits.LIST_LENGTH, limits.LIST_NESTING)
    return value


def _measure(sequence: tuple[Value, ...] | str, room: int, depth: int) -> int:
    """What is left of `room` once the sequence and all that it holds have been counted."""
    room -= len(sequence)
    if room < 0:
        raise HamError(_TOO_LONG)
    if depth == 0:
        raise HamError(f"lists are limited to {limits.LIST_NESTING} levels of nesting")
    for element in sequence:
        if isinstance(element, tuple):
            room = _measure(element, room, depth - 1)
    return room
