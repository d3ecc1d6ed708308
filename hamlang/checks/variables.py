"""Which names a piece of a machine assigns, and which it reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from hamlang import syntax


def assigned_in(node: syntax.Node) -> set[str]:
    return set(_assignments(node))


def read_in(machine: syntax.Machine) -> set[str]:
    return set(Counter(syntax.names_in(machine)) - Counter(_assignments(machine)))


def _assignments(node: syntax.Node) -> Iterator[str]:
    for inner in syntax.walk(node):
        match inner:
            case syntax.Assign(targets=targets) | syntax.Machine(parameters=targets):
                yield from (name for target in targets for name in syntax.names_in(target))
            case syntax.For(target=target) | syntax.Parallel(target=target):
                yield from syntax.names_in(target)
