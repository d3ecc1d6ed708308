"""Constant expressions: the values of `const` lines, of options, and of whatever else is known before a run."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from hamlang import limits, operators, syntax
from hamlang.errors import CheckError, HamError, in_order, suggestion
from hamlang.values import Value
from hamlang.vocabulary import Vocabulary


def evaluate(
    expression: syntax.Expression, constants: Mapping[str, Value], *, hints: bool = True, hidden: Collection[str] = ()
) -> Value:
    """The value of an expression made of literals, constants, operators and built-in functions.

    Finding a near name is slow, so a caller that will not show the fault asks for no `hints`.
    The `hidden` built-ins are those whose names mean something else here.
    """

    def value_of(part: syntax.Expression) -> Value:
        return evaluate(part, constants, hints=hints, hidden=hidden)

    try:
        match expression:
            case syntax.Literal(value=value):
                return value
            case syntax.Name(name=name) if name in operators.CONSTANTS and name not in hidden:
                return constants.get(name, operators.CONSTANTS[name])
            case syntax.Name(name=name):
                if name not in constants:
                    nearest = suggestion(name, [*constants, "True", "False", "None"]) if hints else ""
                    raise HamError(f"no constant '{name}' is known here{nearest or '; a string needs quotes'}")
                return constants[name]
            case syntax.Operation(operator=name, operands=operands):
                return operators.apply(name, [*map(value_of, operands)])
            case syntax.Call(name=name) if name in hidden:
                raise HamError(f"this value must be known before the run, and '{name}' is not the built-in here")
            case syntax.Call(name=name, arguments=operands, keywords=()) if name in operators.FUNCTIONS:
                return operators.apply(name, [*map(value_of, operands)])
            case syntax.Chain(operators=names, operands=operands):
                return all(map(operators.apply, names, pairwise(map(value_of, operands))))
            case syntax.Logical():
                left = value_of(expression.left)
                return left if bool(left) == (expression.operator == "or") else value_of(expression.right)
            case syntax.Conditional():
                return value_of(expression.if_true if value_of(expression.condition) else expression.if_false)
            case syntax.Call(name=name) if name in operators.FUNCTIONS:
                raise HamError(f"{name} takes no named arguments")
        name = expression.name if isinstance(expression, syntax.Call) else "Choose"
        nearest = suggestion(name, operators.FUNCTIONS) if hints else ""
        raise HamError(f"this value must be known before the run, so it cannot call '{name}'{nearest}")
    except HamError as fault:
        raise fault.at(expression.place) from None


def hidden_functions(program: syntax.Program, vocabulary: Vocabulary | None) -> frozenset[str]:
    """The built-in functions whose names the program or its domain has taken."""
    calls = vocabulary.calls if vocabulary else ()
    return operators.UNRESERVED & {*(machine.name for machine in program.machines), *(call.name for call in calls)}


def constants(
    program: syntax.Program, overrides: Mapping[str, Value], vocabulary: Vocabulary | None = None
) -> dict[str, Value]:
    """The domain's constants and then the program's. With no vocabulary, just the consts that do not need one."""
    values, faults = resolve(program, overrides, vocabulary)
    if faults:
        raise CheckError(in_order(faults))
    return values


def resolve(
    program: syntax.Program, overrides: Mapping[str, Value], vocabulary: Vocabulary | None
) -> tuple[dict[str, Value], list[HamError]]:
    """The constants that have a value, and the faults of those that have none."""
    provided = vocabulary.constants if vocabulary else {}
    consts = {const.name: const for const in program.consts}
    faults = [
        HamError(f"the program has no const '{name}'{suggestion(name, consts)}")
        for name in overrides
        if name not in consts
    ]
    for name in consts.keys() & provided.keys():
        faults.append(HamError(f"'{name}' is already a constant of the domain", consts.pop(name).place))
    needs = {name: [] if name in overrides else syntax.names_in(const.value) for name, const in consts.items()}
    values, hidden = dict(provided), hidden_functions(program, vocabulary)
    for name in _in_order_of_need(needs, consts, faults):
        if len(faults) >= limits.THOROUGH_FAULTS:
            break
        missing = (need for need in needs[name] if need not in values)
        if any(need in consts or (vocabulary is None and need not in operators.CONSTANTS) for need in missing):
            continue  # It waits for the domain, or for a const whose own fault is reported.
        try:
            if name in overrides:
                values[name] = operators.checked(overrides[name])
            else:
                values[name] = evaluate(consts[name].value, values, hidden=hidden)
        except HamError as fault:
            faults.append(fault.at(consts[name].place))
    return {name: values[name] for name in (*provided, *consts) if name in values}, faults


def _in_order_of_need(
    needs: Mapping[str, list[str]], consts: Mapping[str, syntax.Const], faults: list[HamError]
) -> list[str]:
    sorter = TopologicalSorter(needs)
    try:
        sorter.prepare()
    except CycleError as error:  # The sorter still gives all that the cycle does not block.
        cycle = error.args[1][::-1]
        faults.append(HamError(f"const '{cycle[0]}' depends on itself: {' -> '.join(cycle)}", consts[cycle[0]].place))
    order: list[str] = []
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return [name for name in order if name in consts]
