"""Which `given` lines hold where a thread stands."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from hamlang.machine.instructions import Label
from hamlang.machine.stacks import Stack, calls

Line: TypeAlias = tuple[int, Label] | None
"""A `given` line, as the depth of its frame and its aside. None is the domain's whole state."""


class Abstraction(NamedTuple):
    during: Line  # what matters until the innermost machine returns
    after: tuple[Line, ...]  # and what matters once it has

    @property
    def lines(self) -> list[Line]:
        """Both lists together, each line once, `during` first."""
        return list(dict.fromkeys((self.during, *self.after)))


def own_frames(stack: Stack) -> Stack:
    """The frames that matter until the innermost machine returns. Only a `given` line rules the callers out."""
    during = abstraction(stack).during
    return stack[during[0] :] if during else stack


def can_end(stack: Stack, depth: int) -> bool:
    """Whether anything can follow the call at this depth: it may return, or a caller's `until` may abandon it."""
    return depth > 0 and (stack[depth].code.can_return or any(frame.instruction.guards for frame in stack[:depth]))


def abstraction(stack: Stack) -> Abstraction:
    current = Abstraction(None, ())
    for depth in calls(stack):
        code = stack[depth].code
        inherited = tuple(current.lines) if can_end(stack, depth) else ()
        current = Abstraction(
            (depth, code.given) if code.given else current.during,
            ((depth, code.given_after),) if code.given_after else inherited,
        )
    return current
