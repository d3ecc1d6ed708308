"""The type of an expression, where a glance tells it. The language itself is dynamically typed."""

from __future__ import annotations

from hamlang import operators, syntax
from hamlang.checks.context import Context
from hamlang.vocabulary import Action, Sensor

_RESULTS: dict[str, type] = {
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in", "not in", "not", "any", "all"), bool),
    **dict.fromkeys(("int", "floor", "ceil", "len", "&", "|", "^", "<<", ">>", "unary ~"), int),
    **dict.fromkeys(operators.REAL_VALUED, float),
    **dict.fromkeys(("list", "range"), list),
    "print": type(None),
}
# Floor division is left out: it gives whole numbers, and is the usual way to make a key of a real value.
_ARITHMETIC = {"+", "-", "*", "%", "**", "unary -", "unary +", "abs", "min", "max"}


def evident_kind(context: Context, expression: syntax.Expression) -> type:
    """`bool`, `int`, `float`, `str`, `list` or the type of None; `object` if only a run would tell."""
    if literal := context.fold(expression):
        kind = type(literal.value)
        return list if kind is tuple else kind if kind in (bool, float, str, type(None)) else int
    match expression:
        case syntax.Call() if isinstance(signature := context.signature(expression), Sensor | Action):
            return signature.returns if isinstance(signature, Sensor) else type(None)
        case syntax.Call(name=name) if name in context.machines:
            return object
        case syntax.Call(name="round", arguments=(number, *digits)):
            return evident_kind(context, number) if digits else int
        case syntax.Operation(operator=name, operands=operands) | syntax.Call(name=name, arguments=operands):
            if name not in _ARITHMETIC:
                return _RESULTS.get(name, object)
            kinds = {evident_kind(context, operand) for operand in operands}
            return float if float in kinds else int if kinds <= {int, bool} and name != "**" else object
        case syntax.Chain():
            return bool
        case syntax.Conditional():
            kinds = {evident_kind(context, expression.if_true), evident_kind(context, expression.if_false)}
            return kinds.pop() if len(kinds) == 1 else object
    return object
