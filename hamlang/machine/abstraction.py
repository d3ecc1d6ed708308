"""Which `given` lines hold where a thread stands."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Label
from hamlang.machine.stacks import Stack

Line: TypeAlias = tuple[int, Label] | None
"""A `given` line, as the depth of its frame and its aside. None is the domain's whole state."""


class Abstraction(NamedTuple):
    during: Line  # what matters until the innermost machine returns
    after: tuple[Line, ...]  # and what matters once it has

    @property
    def lines(self) -> list[Line]:
        """Both lists together, each line once, `during` first."""
        return list(dict.fromkeys((self.during, *self.after)))


def abstraction(stack: Stack) -> Abstraction:
    current = Abstraction(None, ())
    for depth, frame in enumerate(stack):
        if depth and isinstance(stack[depth - 1].instruction, ins.Fork):
            continue  # A thread starts in the machine that forked it.
        code = frame.code
        inherited = tuple(current.lines) if depth and code.can_return else ()
        current = Abstraction(
            (depth, code.given) if code.given else current.during,
            ((depth, code.given_after),) if code.given_after else inherited,
        )
    return current
