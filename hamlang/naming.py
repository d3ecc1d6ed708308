"""Names for the points of a machine, which follow from its source alone, and not from lines or from the lowering."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple, cast

from hamlang import syntax
from hamlang.spelling import spell


class Origin(NamedTuple):
    """What a temporary holds: an expression's `value`, or a loop's `index`, `elements`, `stop` or `step`.

    A choice of reals has a role for each of its picks.
    """

    node: syntax.Node
    role: str = "value"


class Names:
    """A call is known by what it calls, and a choice by its label. The second of the same name is `Navigate#2`."""

    def __init__(self, machine: syntax.Machine) -> None:
        self._machine = machine
        self._names: dict[int, str] = {}  # by identity, since equal nodes may stand in several places

    def of_point(self, node: syntax.Node) -> str:
        if id(node) not in self._names:
            seen = Counter[str]()
            alike = (each for each in syntax.walk(self._machine) if type(each) is type(node))
            for each in sorted(alike, key=lambda each: (each.place.line, each.place.column)):
                seen[name := _plain_name(each)] += 1
                self._names[id(each)] = name if seen[name] == 1 else f"{name}#{seen[name]}"
        return self._names[id(node)]

    def of_variable(self, variable: str | Origin) -> str:
        return variable if isinstance(variable, str) else f"{variable.role} of {self.of_point(variable.node)}"


def _plain_name(node: syntax.Node) -> str:
    match node:
        case syntax.Call():
            return node.name
        case syntax.Choose():
            return f"Choose({node.label})" if node.label else "Choose"
        case syntax.For() | syntax.Parallel():
            return type(node).__name__.lower()
    return spell(cast("syntax.Expression", node))
