"""Calls and choices: that each names something, and is given what that takes."""

from __future__ import annotations

from collections.abc import Iterable

from hamlang import operators, syntax
from hamlang.checks.context import BUILT_INS, Context, Effect
from hamlang.checks.given import neighbours_of, tiles_of
from hamlang.checks.kinds import evident_kind
from hamlang.checks.reals import bounds_of
from hamlang.nesting import is_passed_as_is
from hamlang.values import show
from hamlang.vocabulary import Helper


def check_calls(context: Context, machine: syntax.Machine) -> None:
    proper = {call.place for call in (*tiles_of(machine), *neighbours_of(machine))}
    for node in syntax.walk(machine):
        match node:
            case syntax.Call(name="tiles" | "neighbours"):
                if node.place not in proper:
                    context.fault(f"{node.name}(...) can only be a whole term of a 'given' line", node)
            case syntax.Call():
                _check_call(context, node)
            case syntax.Choose() if not bounds_of(context, node):
                _check_choose(context, node)
            case syntax.Until():
                context.require_pure(node.condition, "the condition of 'until'")


def _check_call(context: Context, call: syntax.Call) -> None:
    if call.name in context.machines:
        _check_machine_call(context, call, context.machines[call.name])
    elif context.role(call.name) is None:
        if call.name in context.constant_names:
            context.fault(f"'{call.name}' is a constant: write it without parentheses", call)
        else:
            nearest = context.nearest(call.name, context.machines, context.signatures, BUILT_INS)
            context.fault(f"unknown machine, sensor or action '{call.name}'{nearest}", call)
    elif call.keywords:
        context.fault(f"{call.name} takes no named arguments: only machines do", call.keywords[0])
    elif call.name in context.signatures:
        _check_domain_call(context, call)
    elif call.name in operators.FUNCTIONS:
        _, fewest, most = operators.FUNCTIONS[call.name]
        if not fewest <= len(call.arguments) <= (most or len(call.arguments)):
            wanted = f"{fewest} or more" if most is None else fewest if most == fewest else f"{fewest} to {most}"
            noun = "argument" if most == 1 else "arguments"
            context.fault(f"{call.name} takes {wanted} {noun}, not {len(call.arguments)}", call)
        elif call.name == "range":
            _check_range(context, call)


def _check_range(context: Context, call: syntax.Call) -> None:
    literals = filter(None, map(context.fold, call.arguments))
    if real := next((literal for literal in literals if isinstance(literal.value, float)), None):
        advice = "scale a range of integers, or write Choose(low=a, high=b)"
        context.fault(f"range() takes integers, but this is a real number: {real.value}; {advice}", real)


def _wrong_count(context: Context, call: syntax.Call, forms: Iterable[Iterable[str]]) -> None:
    wanted = " or ".join(f"{call.name}({', '.join(parameters)})" for parameters in forms)
    count = len(call.arguments)
    context.fault(f"expected {wanted}, but this call has {count} argument{'s' * (count != 1)}", call)


def _check_domain_call(context: Context, call: syntax.Call) -> None:
    signature = context.signature(call)
    if signature is None:
        forms = ([parameter.name for parameter in one.parameters] for one in context.signatures[call.name])
        _wrong_count(context, call, forms)
        return
    for parameter, argument in zip(signature.parameters, call.arguments, strict=True):
        if (literal := context.fold(argument)) and (objection := parameter.objection(literal.value)):
            context.fault(f"{call.name}'s '{parameter.name}' {objection}", argument)
    if isinstance(signature, Helper):
        _check_order(context, call)


def _check_order(context: Context, call: syntax.Call) -> None:
    """What is passed as it is gets read with the helper's call, so no time may pass after its place in the order."""
    first = next((at for at, each in enumerate(call.arguments) if is_passed_as_is(each, context.signature)), None)
    for argument in call.arguments[first + 1 :] if first is not None else ():
        if context.effects(argument) & (Effect.ACT | Effect.FORK):
            message = f"this argument of {call.name} may act, after an earlier one has been read; assign it first"
            context.fault(message, argument)


def _check_machine_call(context: Context, call: syntax.Call, machine: syntax.Machine) -> None:
    parameters = [parameter.name for parameter in machine.parameters]
    if len(call.arguments) > len(parameters) or (len(call.arguments) < len(parameters) and not call.keywords):
        _wrong_count(context, call, [parameters])
        return
    missing = parameters[len(call.arguments) :]
    for keyword in call.keywords:
        if keyword.name in missing:
            missing.remove(keyword.name)
        elif keyword.name in parameters:
            context.fault(f"'{keyword.name}' is given twice", keyword)
        else:
            nearest = context.nearest(keyword.name, parameters)
            context.fault(f"{call.name} has no parameter '{keyword.name}'{nearest}", keyword)
    if missing and len(call.arguments) + len(call.keywords) < len(parameters):
        context.fault(f"this call of {call.name} gives no value for '{missing[0]}'", call)


def _check_choose(context: Context, choose: syntax.Choose) -> None:
    match choose.alternatives:
        case []:
            context.fault("Choose needs two or more alternatives, one list of them, or 'low' and 'high'", choose)
        case [elements]:
            if evident_kind(context, elements) not in (list, object):
                context.fault("a Choose with one argument picks from a list, and this is not a list", elements)
            elif (literal := context.fold(elements)) and not literal.value:
                context.fault("there is nothing to choose from: this list is empty", elements)
            if choose.default:
                context.require_pure(choose.default, "the default")
        case _ if choose.default:
            _check_default(context, choose.default, choose.alternatives)


def _check_default(context: Context, default: syntax.Expression, alternatives: tuple[syntax.Expression, ...]) -> None:
    if (conditions := _conditions_of(default, alternatives)) is not None:
        for condition in conditions:
            context.require_pure(condition, "the condition of a default")
    elif any(map(context.impurity, (default, *alternatives))):
        message = "the default must repeat one of the alternatives, or pick among them with 'a if condition else b'"
        context.fault(message, default)
    elif (literal := context.fold(default)) and all(
        (other := context.fold(alternative)) and other != literal for alternative in alternatives
    ):
        context.fault(f"the default, {show(literal.value)}, is not one of the alternatives", default)


def _conditions_of(
    default: syntax.Expression, alternatives: tuple[syntax.Expression, ...]
) -> list[syntax.Expression] | None:
    """The conditions by which a default picks among the alternatives as they are written, if it does so."""
    if default in alternatives:
        return []
    if not isinstance(default, syntax.Conditional):
        return None
    if_true, if_false = _conditions_of(default.if_true, alternatives), _conditions_of(default.if_false, alternatives)
    return None if if_true is None or if_false is None else [default.condition, *if_true, *if_false]
