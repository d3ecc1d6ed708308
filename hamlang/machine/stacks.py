"""A thread's call stack: an immutable value, so that it can be compared, cached and looked ahead from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from hamlang.errors import HamError
from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Code, Label
from hamlang.machine.terms import Register, Term, Unknown
from hamlang.values import Named, exact


class Frame(NamedTuple):
    code: Code
    pc: int
    values: tuple[Term, ...]  # by slot: a value or a register; None if the variable is not live
    base: int = 0  # the register of slot 0
    owner: int = -1  # in an aside, the depth of the frame that it looks at

    @property
    def instruction(self) -> ins.Instruction:
        return self.code.instructions[self.pc]

    def held(self) -> list[tuple[int, Term]]:
        """The slots that hold a value, with it. A long machine has many, and often all are empty."""
        if self.values.count(None) == len(self.values):
            return []
        return [(slot, value) for slot, value in enumerate(self.values) if value is not None]

    def keeping(self, slots: frozenset[int]) -> Frame:
        values: list[Term] = [None] * len(self.values)
        for slot in slots:
            values[slot] = self.values[slot]
        return self._replace(values=tuple(values))

    def setting(self, slot: int, value: Term) -> Frame:
        return self._replace(values=(*self.values[:slot], value, *self.values[slot + 1 :]))


Stack: TypeAlias = tuple[Frame, ...]


def start(code: Code) -> Stack:
    return (Frame(code, 0, (None,) * len(code.slots)),)


def moved(stack: Stack, pc: int) -> Stack:
    return (*stack[:-1], stack[-1]._replace(pc=pc))


def tidied(stack: Stack) -> Stack:
    """The stack with its live variables only. The frames below the top were tidied when they were suspended."""
    return (*stack[:-1], stack[-1].keeping(stack[-1].instruction.live))


def suspended(stack: Stack) -> Stack:
    """The stack with only what is needed once its present instruction has read its terms."""
    return (*stack[:-1], stack[-1].keeping(stack[-1].instruction.kept))


def without_recipes(stack: Stack) -> Stack:
    """The stack as the program sees it. Recipes key what is learned, and never change what runs."""
    if not any(frame.code.recipes for frame in stack):
        return stack
    return tuple(reduce(lambda each, slot: each.setting(slot, None), f.code.recipes.values(), f) for f in stack)


def pushed(stack: Stack, code: Code, pc: int, values: tuple[Term, ...], owner: int = -1) -> Stack:
    return (*stack, Frame(code, pc, values, stack[-1].base + len(stack[-1].values), owner))


def with_asides(stack: Stack, under: Stack, asides: list[tuple[int, Label]]) -> Stack:
    """`under`, with these asides on the frames of `stack` waiting on top of it, the first to run first."""
    for depth, entry in reversed(asides):
        frame = stack[depth]._replace(pc=entry.pc)
        under = pushed(under, frame.code, entry.pc, frame.keeping(frame.instruction.live).values, depth)
    return under


def guards(stack: Stack) -> list[tuple[int, Label]]:
    """The `until` conditions that this thread watches, outermost first. Those around its fork are its parent's."""
    forks = [depth for depth, frame in enumerate(stack[:-1]) if isinstance(frame.instruction, ins.Fork)]
    own = range(forks[-1] + 1 if forks else 0, len(stack))
    return [(depth, guard) for depth in own for guard in stack[depth].instruction.guards]


def mapped(stack: Stack, change: Callable[[Term], Term]) -> Stack:
    return tuple(frame._replace(values=tuple(map(change, frame.values))) if frame.held() else frame for frame in stack)


def calls(stack: Stack) -> list[int]:
    """The depth at which each call starts. A fork's thread has a frame of its own, but stays in its parent's call."""
    return [depth for depth in range(len(stack)) if not depth or not isinstance(stack[depth - 1].instruction, ins.Fork)]


def traced(fault: HamError, stack: Stack) -> HamError:
    """The fault, with the calls that led to it, unless it has them already."""
    found, depth = [], len(stack) - 1
    while depth > 0:
        owner = stack[depth].owner  # An aside is part of the call that it looks at, whatever lies between.
        depth = owner if owner >= 0 else depth - 1
        if owner < 0 and isinstance(call := stack[depth].instruction, ins.Call):
            found.append((call.callee.name, stack[depth].code.name, call.place))
    fault.calls = fault.calls or tuple(found)
    return fault


def registers(stack: Stack) -> Iterator[Register]:
    return (value for frame in stack for _, value in frame.held() if isinstance(value, Register))


def path_of(stack: Sequence[Frame]) -> Hashable:
    """Equal for two stacks that differ only in the values of variables."""
    return tuple((frame.code, frame.pc) for frame in stack)


def exact_key(stack: Stack) -> Hashable:
    """Equal for two stacks that will do the very same, down to what they print."""
    return _key(stack, lambda value: value if isinstance(value, Unknown) else exact(value))


def state_key(stack: Stack) -> Hashable:
    """Equal for two stacks in the same machine state."""
    return _key(stack, identity)


def course_key(stack: Stack) -> Hashable:
    """Equal where a thread has come back to the same point, by whatever recipes."""
    return state_key(without_recipes(stack))


def identity(value: Term) -> Hashable:
    """Equal for two values that count as the same alternative or key: a constant and its number, but not 1 and 1.0."""
    if isinstance(value, tuple):
        return tuple(map(identity, value))
    return value if isinstance(value, Unknown) else exact(int(value) if isinstance(value, Named) else value)


def _key(stack: Stack, of_value: Callable[[Term], Hashable]) -> Hashable:
    return tuple(
        (frame.code, frame.pc, frame.owner, *[(slot, of_value(value)) for slot, value in frame.held()])
        for frame in stack
    )
