"""An expression as a program would spell it."""

from __future__ import annotations

from hamlang import syntax
from hamlang.values import show

_BRACKETED = ("list", "index", "slice")


def spell(node: syntax.Expression | syntax.Keyword) -> str:
    """Text that parses back to this node. An operator inside another is always put in parentheses."""
    match node:
        case syntax.Literal():
            return show(node.value)
        case syntax.Name():
            return node.name
        case syntax.Keyword():
            return f"{node.name}={spell(node.value)}"
        case syntax.Call():
            return f"{node.name}({', '.join([*map(spell, node.arguments), *map(spell, node.keywords)])})"
        case syntax.Choose():
            label = [f"name={node.label!r}"] if node.label else []
            default = [f"default={spell(node.default)}"] if node.default else []
            return f"Choose({', '.join([*map(spell, node.alternatives), *label, *default])})"
        case syntax.Conditional():
            return f"{_operand(node.if_true)} if {_operand(node.condition)} else {_operand(node.if_false)}"
        case syntax.Logical():
            return f"{_operand(node.left)} {node.operator} {_operand(node.right)}"
        case syntax.Chain():
            rest = (f" {name} {_operand(right)}" for name, right in zip(node.operators, node.operands[1:], strict=True))
            return _operand(node.operands[0]) + "".join(rest)
        case syntax.Operation():
            return _operation(node.operator, node.operands)


def _operation(operator: str, operands: tuple[syntax.Expression, ...]) -> str:
    if operator == "list":
        return f"[{', '.join(map(spell, operands))}]"
    if operator in _BRACKETED:
        return f"{_operand(operands[0])}[{':'.join(map(spell, operands[1:]))}]"
    if len(operands) == 1:
        return ("not " if operator == "not" else operator.removeprefix("unary ")) + _operand(operands[0])
    return f" {operator} ".join(map(_operand, operands))


def _operand(node: syntax.Expression) -> str:
    bracketed = isinstance(node, syntax.Operation) and node.operator in _BRACKETED
    whole = bracketed or isinstance(node, syntax.Literal | syntax.Name | syntax.Call | syntax.Choose)
    return spell(node) if whole else f"({spell(node)})"
