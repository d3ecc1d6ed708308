"""Expressions as a program would spell them, with no more brackets than they need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hamlang import syntax
from hamlang.values import Value, show

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
_LEVELS = (
    *(("if",), ("or",), ("and",), ("not",), _COMPARISONS, ("|",), ("^",), ("&",), ("<<", ">>"), ("+", "-")),
    *(("*", "/", "//", "%"), ("unary -", "unary +", "unary ~"), ("**",)),
)
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_ATOM = len(_LEVELS)


@dataclass(frozen=True)
class Spelled:
    text: str
    precedence: int = _ATOM

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


def spell(node: syntax.Expression | syntax.Keyword) -> str:
    """Text that parses back to this node."""
    return _expression(node).text


def literal(value: Value) -> Spelled:
    text = show(value)
    return Spelled(text, _PRECEDENCE["unary -"] if text.startswith("-") else _ATOM)


def _expression(expression: syntax.Node) -> Spelled:
    inner = [*map(_expression, syntax.children(expression))]
    match expression:
        case syntax.Literal(value=value):
            return literal(value)
        case syntax.Name(name=name):
            return Spelled(name)
        case syntax.Keyword(name=name):
            return Spelled(f"{name}={inner[0].text}")
        case syntax.Call(name=name):
            return call(name, inner)
        case syntax.Choose(alternatives=alternatives, label=label):
            names = [name for name in ("default", "low", "high") if getattr(expression, name)]
            keywords = [f"name={label!r}"] * bool(label) + [
                f"{name}={each.text}" for name, each in zip(names, inner[len(alternatives) :], strict=True)
            ]
            return call("Choose", [*inner[: len(alternatives)], *map(Spelled, keywords)])
        case syntax.Chain(operators=operators):
            return _infix(operators, inner)
        case syntax.Operation(operator=operator) | syntax.Logical(operator=operator):
            return operation(operator, inner)
    return operation("if", inner)


def call(name: str, arguments: Sequence[Spelled]) -> Spelled:
    return Spelled(f"{name}({', '.join(argument.text for argument in arguments)})")


def operation(operator: str, operands: Sequence[Spelled]) -> Spelled:
    if operator == "list":
        return Spelled(f"[{', '.join(operand.text for operand in operands)}]")
    if operator in ("index", "slice"):
        bounds = ":".join("" if bound.text == "None" else bound.text for bound in operands[1:])
        return Spelled(f"{operands[0].within(_ATOM)}[{bounds.removesuffix(':')}]")
    if operator not in _PRECEDENCE:
        return call(operator, operands)
    level = _PRECEDENCE[operator]
    if operator == "if":
        condition, if_true, if_false = operands
        return Spelled(f"{if_true.within(level + 1)} if {condition.within(level + 1)} else {if_false.text}", level)
    if len(operands) == 1:
        return Spelled(("not " if operator == "not" else operator[-1]) + operands[0].within(level), level)
    return _infix([operator], operands)


def _infix(operators: Sequence[str], operands: Sequence[Spelled]) -> Spelled:
    level = _PRECEDENCE[operators[0]]
    text = operands[0].within(level + (operators[0] in (*_COMPARISONS, "**")))
    for operator, operand in zip(operators, operands[1:], strict=True):
        text += f" {operator} {operand.within(level + 1)}"
    return Spelled(text, level)
