"""Terms as a program would spell them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from hamlang.machine.terms import Apply, Lazy, Sense, Term, Unknown
from hamlang.nesting import NestedCall
from hamlang.spelling import Spelled, call, literal, operation

_CHECKS = ("elements", "unpack", "whole")  # These pass their operand on, and the user did not write them.


@dataclass(frozen=True)
class Placeholder(Unknown):
    """A name that stands in a term for a value that is not shown."""

    name: str


def spell_term(term: Term) -> str:
    return _spelled(term).text


def spell_test(term: Term) -> str:
    """To stand before "is False", which would otherwise seem to speak of the `b` in `a or b`."""
    return f"({spell_term(term)})" if isinstance(term, Lazy) else spell_term(term)


def _spelled(term: Term) -> Spelled:
    match term:
        case Sense(sensor=NestedCall() as nested, operands=operands):
            return _nested(nested, map(_spelled, operands))
        case Sense(sensor=sensor, operands=operands):
            return call(sensor.name, [*map(_spelled, operands)])
        case Apply(operator=operator, operands=operands) | Lazy(operator=operator, operands=operands):
            return _spelled(operands[0]) if operator in _CHECKS else operation(operator, [*map(_spelled, operands)])
        case tuple():
            return operation("list", [*map(_spelled, term)])
        case Unknown():
            assert isinstance(term, Placeholder)
            return Spelled(term.name)
    return literal(term)


def _nested(nested: NestedCall, operands: Iterator[Spelled]) -> Spelled:
    def spelled(argument: NestedCall | str | None) -> Spelled:
        if isinstance(argument, NestedCall):
            return _nested(argument, operands)
        return next(operands) if argument is None else literal(argument)

    return call(nested.name, [*map(spelled, nested.arguments)])
