"""The interpreter of one thread, which defines the language.

Given `senses` it runs on values. Without, it runs on symbols: what is known is folded, what comes from a sensor goes
into a register, and a test that it cannot decide comes back as an event with both outcomes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from hamlang import limits
from hamlang.errors import HamError
from hamlang.machine import instructions as ins
from hamlang.machine.instructions import RESULT, Label
from hamlang.machine.recipes import REAL_BY_VALUE, of_known
from hamlang.machine.stacks import (
    Frame,
    Stack,
    calls,
    guards,
    identity,
    moved,
    pushed,
    suspended,
    tidied,
    traced,
    with_asides,
)
from hamlang.machine.terms import Register, Senses, Term, Unknown, fold
from hamlang.values import Value

_LARGEST_KNOWN_COUNT = 16
"""On symbols, a counter past this goes into a register, or each of its values would have code of its own."""


@dataclass(frozen=True)
class Event:
    """The thread has come to an instruction that it cannot do alone. `terms` are that instruction's, folded."""

    stack: Stack
    terms: tuple[Term, ...]

    @property
    def instruction(self) -> ins.Instruction:
        return self.stack[-1].instruction

    @property
    def onward(self) -> Stack:
        """The stack at the next instruction."""
        return moved(self.stack, self.stack[-1].pc + 1)


@dataclass(frozen=True)
class Passage(Event):
    """The thread goes on to `then`, once each of `terms` is in its register."""

    registers: tuple[Register, ...]
    then: Stack
    is_turn: bool  # it went round a loop or recursed


def level(stack: Stack) -> int:
    """How deep a thread is. Each call counts two, so that a running alternative can count one more."""
    return 2 * len(calls(stack))


def run(stack: Stack, senses: Senses | None, falls: list[int] | None = None) -> Event:
    """Runs to the next event: a `Passage`, a `Return` from `Top`, or an instruction that the caller must see to.

    `falls` is given each level that the thread drops to on the way.
    """
    while True:
        frame, instruction = stack[-1], stack[-1].instruction
        try:
            terms = tuple(fold(term, frame.values, senses) for term in instruction.terms)
        except HamError as fault:
            raise traced(fault, stack) from fault.__cause__
        slots: Sequence[int | None] = ()
        is_turn = False
        match instruction:
            case ins.Assign():
                then, slots = moved(stack, frame.pc + 1), [instruction.result]
            case ins.Branch(otherwise=otherwise) if not isinstance(terms[0], Unknown):
                then = moved(stack, frame.pc + 1 if terms[0] else otherwise.pc)
            case ins.Jump(target=target):
                then, is_turn = moved(stack, target.pc), isinstance(instruction, ins.Repeat)
            case ins.Call(callee=callee) if len(stack) < limits.CALL_DEPTH:
                then, slots = pushed(suspended(stack), callee, 0, (None,) * len(callee.slots)), range(len(terms))
                is_turn = any(caller.code is callee for caller in stack)
            case ins.Return() if len(stack) > 1:
                then, slots = _resumed(stack[:-1]), [stack[-2].instruction.result]
            case ins.Leave():
                then = _resumed(stack[:-1])
            case ins.Abandon(target=target):
                then = moved(stack[: frame.owner + 1], target.pc)
            case _:
                return Event(tidied(stack), terms)
        if falls is not None and isinstance(instruction, ins.Return | ins.Rejoin | ins.Abandon):
            falls.append(level(then) + isinstance(instruction, ins.Return))
        widen = senses is None and isinstance(instruction, ins.Assign) and instruction.counts
        then, fills = _bound(then, slots, terms, widen)
        if instruction.recipes:
            then, more = _bound(then, *_recipes(frame, then[-1], slots, on_symbols=senses is None))
            fills |= more
        if fills or is_turn:
            return Passage(tidied(stack), tuple(fills.values()), tuple(fills), then, is_turn)
        stack = then


def _recipes(
    before: Frame, after: Frame, slots: Sequence[int | None], on_symbols: bool
) -> tuple[list[int], list[Term]]:
    """The slots and the terms of the recipes that a frame's instruction changes, once it has assigned these `slots`."""
    code, changed = after.code, dict[int, Term]()
    for assigned, term in before.instruction.recipes.items():
        slot = slots[0] if assigned == RESULT else assigned
        if slot in code.recipes and slot in after.instruction.live:
            name, value = code.slots[slot], after.values[slot]
            is_known = on_symbols and not isinstance(value, Unknown)
            recipe = of_known(name, cast("Value", value)) if is_known else fold(term, before.values, None)
            changed[code.recipes[slot]] = recipe
    return [*changed], [*changed.values()]


def _resumed(stack: Stack) -> Stack:
    return moved(stack, stack[-1].pc + 1)


def _bound(
    stack: Stack, slots: Sequence[int | None], terms: Sequence[Term], widen: bool = False
) -> tuple[Stack, dict[Register, Term]]:
    """Assigns terms to slots of the top frame. Those that are not known are left to be put into registers."""
    frame = stack[-1]
    fills: dict[Register, Term] = {}
    for slot, term in zip(slots, terms, strict=False):
        assert slot is not None
        if isinstance(term, Register) and slot not in frame.instruction.live:
            continue
        if isinstance(term, Unknown) or (widen and isinstance(term, int) and abs(term) > _LARGEST_KNOWN_COUNT):
            fills[Register(frame.base + slot)] = term
            term = Register(frame.base + slot)
        frame = frame.setting(slot, term)
    return (*stack[:-1], frame), fills


def outcomes(event: Event) -> tuple[Stack, Stack]:
    """Where a test goes if its term is false, and if it is true."""
    assert isinstance(event.instruction, ins.Branch)
    return moved(event.stack, event.instruction.otherwise.pc), event.onward


def alternatives(event: Event, on_symbols: bool = False) -> list[tuple[Term, Stack]]:
    """A choice's alternatives: each one's position or element, and where it goes.

    A list that is not known has a single entry, whose element and position are registers for the caller to fill.
    On symbols so has a real's pick, or each combination of picks would have code of its own.
    """
    choose, frame = event.instruction, event.stack[-1]
    assert isinstance(choose, ins.Choose)
    if choose.result is None:
        return [(position, moved(event.stack, target.pc)) for position, target in enumerate(choose.targets)]
    elements = event.terms[0]
    if not isinstance(elements, tuple) or (on_symbols and choose.pick):
        elements = cast("tuple[Value, ...]", (Register(frame.base + choose.result),))
    (*callers, onward), found = event.onward, list[tuple[Term, Stack]]()
    for position, element in enumerate(elements):
        top = onward.setting(choose.result, element)
        if choose.position is not None:
            known_by = position if choose.takes_by_position(element) else REAL_BY_VALUE
            top = top.setting(
                choose.position, Register(frame.base + choose.position) if isinstance(element, Register) else known_by
            )
        found.append((element, (*callers, top)))
    return found


def distinct(options: list[tuple[Term, Stack]]) -> list[tuple[Term, Stack]]:
    """Equal elements count once, as the first of them."""
    first: dict[object, tuple[Term, Stack]] = {}
    for option in options:
        first.setdefault(identity(option[0]), option)
    return list(first.values())


def after_action(event: Event) -> Stack:
    """Where a thread goes once its action has been taken: through its `until` conditions, and on."""
    return _resumed(with_asides(event.stack, suspended(event.stack), guards(event.stack)))


def looking(event: Event, asides: list[tuple[int, Label]]) -> Stack:
    """Runs the asides and then comes to a `Halt`, unless one of them abandons a block."""
    code = event.stack[-1].code
    return _resumed(with_asides(event.stack, pushed(suspended(event.stack), code, code.halt.pc, ()), asides))


def child(event: Event, element: Term | None = None) -> tuple[Stack, Register]:
    """The stack that a fork's thread starts with. With no `element`, the caller must put that in the register."""
    fork, parent = event.instruction, event.stack[-1]
    assert isinstance(fork, ins.Fork)
    stack = pushed(suspended(event.stack), parent.code, fork.body.pc, parent.values)
    register = Register(stack[-1].base + fork.element)
    return (*stack[:-1], stack[-1].setting(fork.element, register if element is None else element)), register


def may_spin(stack: Stack) -> bool:
    """Whether the fork that this thread is making or leaving could come round again with no action between."""
    forks = [depth for depth, frame in enumerate(stack) if isinstance(frame.instruction, ins.Fork)]
    fork = stack[forks[-1]].instruction
    assert isinstance(fork, ins.Fork)
    return fork.may_idle and any(frame.instruction.in_loop for frame in stack[: forks[-1] + 1])
