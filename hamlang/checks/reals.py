"""Choices of reals: that their bounds and defaults fit together, and how many reals each one gives."""

from __future__ import annotations

from dataclasses import replace

from hamlang import operators, syntax
from hamlang.checks.context import Context
from hamlang.checks.kinds import evident_kind
from hamlang.checks.tuning import tuned_places
from hamlang.errors import HamError, Place
from hamlang.ranges import MOST_ON_A_GRID, Range, Span
from hamlang.values import Value
from hamlang.vocabulary import Sensor


def check_reals(context: Context) -> dict[Place, Range]:
    """The range of each choice of reals, by its place."""
    ranges = {}
    for machine in context.program.machines:
        for node in syntax.walk(machine):
            if isinstance(node, syntax.Choose) and (bounds := bounds_of(context, node)):
                try:
                    ranges[node.place] = _range(context, node, *bounds)
                except HamError as fault:
                    context.faults.append(fault.at(node.place))
    for place in tuned_places(context, ranges) if ranges and not context.faults else ():
        ranges[place] = replace(ranges[place], tuned=True)
    for place, each in ranges.items() if not context.faults else ():
        if not each.tuned and each.count > MOST_ON_A_GRID:
            limit = f"a learner can pick at most {MOST_ON_A_GRID} reals at once, and this list has {each.count}"
            advice = "choose fewer and compute the rest, or have them tuned at the start of Top"
            context.faults.append(HamError(f"{limit}; {advice}", place))
    return ranges


def bounds_of(context: Context, choose: syntax.Choose) -> tuple[syntax.Expression, syntax.Expression] | None:
    """Its `low` and `high`, if it chooses reals."""
    if choose.low and choose.high:
        return choose.low, choose.high
    match choose.alternatives:
        case [syntax.Call() as call] if isinstance(sensor := context.signature(call), Sensor) and sensor.box:
            return syntax.Literal(call.place, sensor.box[0]), syntax.Literal(call.place, sensor.box[1])
    return None


def _range(context: Context, choose: syntax.Choose, low: syntax.Expression, high: syntax.Expression) -> Range:
    parts = {"low": low, "high": high} | ({"default": choose.default} if choose.default else {})
    lengths: dict[str, int] = {}
    for name, part in parts.items():
        context.require_pure(part, f"'{name}'")
        if evident_kind(context, part) in (str, type(None)):
            raise HamError(f"'{name}' must be a number or a list of numbers", part.place)
        if (length := _length(context, part)) == 0:
            raise HamError(f"there is nothing to choose: '{name}' is an empty list", part.place)
        if length:
            lengths[name] = length
    if len(set(lengths.values())) > 1:
        found = " and ".join(f"'{name}' has {length}" for name, length in lengths.items())
        raise HamError(f"the lists of a Choose must be equally long, but {found}")
    length = next(iter(lengths.values()), None)
    known = {name: literal.value for name, part in parts.items() if (literal := context.fold(part))}
    if not known.keys() >= {"low", "high"}:
        return Range(low, high, length, ())
    components = [known]
    if length:
        components = [{name: operators.component(known[name], at, length) for name in known} for at in range(length)]
    return Range(low, high, length, tuple(map(_span, components)))


def _span(known: dict[str, Value]) -> Span:
    low, high = (operators.between(known["low"], known["high"], fraction) for fraction in (0, 1))
    return Span(low, high, operators.near(low, high, known["default"], 0) if "default" in known else None)


def _length(context: Context, part: syntax.Expression) -> int | None:
    if (literal := context.fold(part)) and isinstance(literal.value, tuple):
        return len(literal.value)
    return len(part.operands) if isinstance(part, syntax.Operation) and part.operator == "list" else None
