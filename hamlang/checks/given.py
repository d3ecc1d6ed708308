"""`given` lines: that their terms are pure and can key a table, and the tile codes that they ask for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hamlang import syntax
from hamlang.checks.context import Context
from hamlang.checks.kinds import evident_kind
from hamlang.errors import HamError, suggestion
from hamlang.spelling import spell
from hamlang.tiling import Tiling
from hamlang.values import show

_OPTIONS = {"low": float, "high": float, "bins": int, "tilings": int}
_USUAL_BINS = 8

FOR_A_NETWORK = 'a network can: use the learner decomposed, hamq or hamq-int, with values="network"'


def terms_of(machine: syntax.Machine) -> list[syntax.Expression]:
    return [term for line in (machine.given, machine.given_after) if line for term in line.terms]


def tiles_of(machine: syntax.Machine) -> list[syntax.Call]:
    return [term for term in terms_of(machine) if isinstance(term, syntax.Call) and term.name == "tiles"]


def neighbours_of(machine: syntax.Machine) -> list[syntax.Call]:
    terms = machine.given.terms if machine.given else ()
    return [term for term in terms if isinstance(term, syntax.Call) and term.name == "neighbours"]


def unranged_terms(context: Context, machine: syntax.Machine) -> Iterator[HamError]:
    for term in terms_of(machine):
        if evident_kind(context, term) is float and not context.fold(term):
            yield real_term(term)


def real_term(term: syntax.Expression) -> HamError:
    return HamError(f"{spell(term)} is a real value, which a table cannot hold; {FOR_A_NETWORK}", term.place)


def check_given(context: Context, machine: syntax.Machine) -> dict[syntax.Call, Tiling]:
    for keyword, line in ("given", machine.given), ("given after", machine.given_after):
        for term in line.terms if line else ():
            context.require_pure(term, f"a term of '{keyword}'")
    for call in neighbours_of(machine):
        if len(call.arguments) != 1 or call.keywords or evident_kind(context, call.arguments[0]) in (float, str):
            context.fault("neighbours takes one argument: an effector, or a list of them", call)
    tilings = {}
    for call in tiles_of(machine):
        try:
            if tiling := _tiling(context, call):
                tilings[call] = tiling
        except HamError as fault:
            context.faults.append(fault.at(call.place))
    return tilings


def _tiling(context: Context, call: syntax.Call) -> Tiling | None:
    count = len(call.arguments)
    if not count:
        raise HamError("tiles needs at least one value to code")
    for value in call.arguments:
        if evident_kind(context, value) not in (bool, int, float, object):
            raise HamError("tiles codes numbers, and this is not one", value.place)
    options: dict[str, tuple[Any, ...]] = {"bins": (_USUAL_BINS,) * count, "tilings": (Tiling.usual_tilings(count),)}
    for option in call.keywords:
        if option.name not in _OPTIONS:
            raise HamError(f"tiles has no option '{option.name}'{suggestion(option.name, _OPTIONS)}", option.place)
        if not (literal := context.required(option.value)):
            return None
        options[option.name] = _numbers(option.name, literal, 1 if option.name == "tilings" else count)
    if options.keys() != _OPTIONS.keys():
        raise HamError("tiles lacks 'low' or 'high'; without tiles, a real needs neither and feeds a network")
    return Tiling(options["low"], options["high"], options["bins"], options["tilings"][0])


def _numbers(option: str, literal: syntax.Literal, count: int) -> tuple[Any, ...]:
    """An option's setting for each of `count` values."""
    kind = _OPTIONS[option]
    numbers = literal.value if isinstance(literal.value, tuple) else (literal.value,)
    if len(numbers) not in (1, count) or not all(isinstance(number, int | kind) for number in numbers):
        wanted = ("an integer" if kind is int else "a number") + (f", or a list of {count}" if count > 1 else "")
        raise HamError(f"'{option}' must be {wanted}, but it is {show(literal.value)}", literal.place)
    return tuple(map(kind, numbers)) * (count // len(numbers))
