"""Which `given` lines hold where a thread stands."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeAlias

from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Code, Label
from hamlang.machine.stacks import Frame, Stack, calls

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


def report_of(code: Code, line: Label) -> ins.Report:
    return next(each for each in code.instructions[line.pc :] if isinstance(each, ins.Report))


def reads_reals(codes: Mapping[str, Code], in_state: bool, at_actions: bool, in_tiles: bool) -> bool:
    """Whether the lines at any choice, or action too, can have reals: `in_tiles`, or else `in_state`."""
    pending: list[tuple[Stack, Code]] = [((), codes["Top"])]
    seen: set[Hashable] = set()
    while pending:
        callers, code = pending.pop()
        stack = (*callers, Frame(code, 0, ()))
        found = abstraction(stack)
        during, *after = (
            in_tiles and bool(report_of(stack[line[0]].code, line[1]).tilings) if line else in_state
            for line in (found.during, *found.after)
        )
        # All that a call passes on to the calls inside it.
        if (key := (code, during, any(after), any(frame.instruction.guards for frame in callers))) not in seen:
            seen.add(key)
            for pc, each in enumerate(code.instructions):
                if isinstance(each, ins.Call):
                    frames = (Frame(code, at, ()) for at in (*each.forks, pc))
                    pending.append(((*callers, *frames), each.callee))
                elif (during or any(after)) and isinstance(each, ins.Choose | ins.Act if at_actions else ins.Choose):
                    return True
    return False
