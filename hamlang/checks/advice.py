"""Warnings about a program that is legal, but is unlikely to be what its author meant."""

from __future__ import annotations

from collections.abc import Iterator

from hamlang import syntax
from hamlang.checks.context import Context, Effect
from hamlang.checks.variables import read_in
from hamlang.errors import HamError


def advice(context: Context) -> Iterator[HamError]:
    top = context.machines["Top"]
    effects = context.effects(top)
    if Effect.ACT not in effects:
        yield HamError("the program never takes an action", top.place)
    elif Effect.CHOOSE not in effects:
        yield HamError("the program never reaches a Choose, so there is nothing to learn", top.place)
    used = _reached_from_top(context)
    for machine in context.program.machines:
        # An imported file may well offer more than this program needs.
        if machine.name not in used and machine.place.source is context.program.domain.place.source:
            yield HamError(f"machine '{machine.name}' is never used", machine.place)
        yield from _wasted_values(context, machine)
        yield from _constant_lines(context, machine)


def _reached_from_top(context: Context) -> set[str]:
    reached, frontier = set[str](), {"Top"}
    while frontier:
        reached |= frontier
        frontier = {callee for name in frontier for callee in context.callees[name]} - reached
    return reached


def _constant_lines(context: Context, machine: syntax.Machine) -> Iterator[HamError]:
    """A bare line says the same on purpose."""
    for line in machine.given, machine.given_after:
        if line and line.terms and all(context.fold(term) for term in line.terms):
            yield HamError("the learner sees nothing through this line: all its terms are constant", line.place)


def _wasted_values(context: Context, machine: syntax.Machine) -> Iterator[HamError]:
    read = read_in(machine)
    for node in syntax.walk(machine):
        if not isinstance(node, syntax.Evaluate | syntax.Assign) or isinstance(node.value, syntax.Literal):
            continue
        if isinstance(node, syntax.Assign) and any(read.intersection(syntax.names_in(one)) for one in node.targets):
            continue
        if isinstance(node.value, syntax.Choose):
            if all(_only_computes(context, alternative) for alternative in node.value.alternatives):
                yield HamError("what is chosen here is never used", node.value.place)
        elif isinstance(node, syntax.Evaluate) and _only_computes(context, node.value):
            yield HamError("this value is never used", node.place)


def _only_computes(context: Context, expression: syntax.Expression) -> bool:
    """A machine is given the benefit of the doubt: it may be a stub, or hold an `assert`."""
    calls = (node.name for node in syntax.walk(expression) if isinstance(node, syntax.Call))
    return not context.effects(expression) and context.machines.keys().isdisjoint(calls)
