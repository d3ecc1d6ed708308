"""Expressions with no effect: they take no time, choose nothing and call no machine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, cast

from hamlang.errors import HamError, Place
from hamlang.operators import apply
from hamlang.values import Value
from hamlang.vocabulary import Sensor


class Unknown:
    """A term whose value is not known yet."""


Term: TypeAlias = "Value | Unknown"
Senses: TypeAlias = Callable[[Sensor, tuple[Value, ...]], Value]


@dataclass(frozen=True)
class Variable(Unknown):
    slot: int


@dataclass(frozen=True)
class Register(Unknown):
    """A variable's value, once it has come from a sensor that was not read."""

    index: int


@dataclass(frozen=True)
class Compound(Unknown):
    operands: tuple[Term, ...]


@dataclass(frozen=True)
class Apply(Compound):
    operator: str
    place: Place


@dataclass(frozen=True)
class Sense(Compound):
    sensor: Sensor
    place: Place


@dataclass(frozen=True)
class Lazy(Compound):
    """`and`, `or` or `if`: the first operand decides which other one is evaluated."""

    operator: str


@dataclass(frozen=True)
class Derive(Compound):
    """A function that is no part of the language, and cannot fail. Recipes are worked out by these."""

    function: Callable[..., Value]


def fold(term: Term, variables: Sequence[Term], senses: Senses | None) -> Term:
    """The term's value or, with no `senses`, what is left of it once all that is known has been worked out."""
    if isinstance(term, Variable):
        return variables[term.slot]
    if not isinstance(term, Compound):
        return term
    if isinstance(term, Lazy):
        first = fold(term.operands[0], variables, senses)
        if isinstance(first, Unknown):
            return replace(term, operands=(first, *(fold(other, variables, senses) for other in term.operands[1:])))
        if term.operator == "if":
            return fold(term.operands[1 if first else 2], variables, senses)
        return fold(term.operands[1], variables, senses) if bool(first) == (term.operator == "and") else first
    operands = tuple(fold(operand, variables, senses) for operand in term.operands)
    if not any(isinstance(operand, Unknown) for operand in operands):
        try:
            return evaluate(term, cast("tuple[Value, ...]", operands), senses)
        except HamError:
            if senses:  # Otherwise the fault stays in the term: an unread sensor may yet steer around it.
                raise
    return replace(term, operands=operands)


def evaluate(term: Compound, operands: tuple[Value, ...], senses: Senses | None) -> Term:
    """Apply an operator, or read a sensor, on operands that have their values."""
    if isinstance(term, Derive):
        return term.function(*operands)
    assert isinstance(term, Apply | Sense)
    try:
        if isinstance(term, Apply):
            return apply(term.operator, operands)
        if senses is None:
            return replace(term, operands=operands)
        term.sensor.check(operands)
        return senses(term.sensor, operands)
    except HamError as fault:
        raise fault.at(term.place) from fault.__cause__


def parts(term: Term) -> Iterator[Term]:
    """The term and all the terms inside it."""
    yield term
    if isinstance(term, Compound):
        for operand in term.operands:
            yield from parts(operand)


def rewrite(term: Term, rule: Callable[[Term], Term]) -> Term:
    """The term with `rule` applied to each of its parts, from the inside out."""
    if isinstance(term, Compound):
        term = replace(term, operands=tuple(rewrite(operand, rule) for operand in term.operands))
    return rule(term)
