"""A value in slices along the call stack. Each slice is the reward earned while the stack stays within some levels."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import takewhile
from typing import NamedTuple

from hamlang.machine import instructions as ins
from hamlang.machine.abstraction import abstraction
from hamlang.machine.interpreter import level
from hamlang.machine.stacks import Stack, identity, state_key
from hamlang.values import Value
from runtime.decisions.decision import TOP_LEVEL, Decision
from runtime.native import Ints, Rows, Struct, inlined
from runtime.values.table import Code, include

ABOVE_ALL = TOP_LEVEL + 1
EVERY_PART = 1 << 10


class Slice(NamedTuple):
    key: int  # Options that share this slice have the same.
    level: int
    ceiling: int
    first_part: int  # which parts of the view it sees
    part_end: int
    sees_state: bool  # the domain's whole state is one of them


class Slices(Struct):
    """Those of each option. They follow from m alone, so they are worked out again when a run is loaded."""

    rows: Rows[Slice]
    starts: Ints  # [option], and one more
    count: int
    ranked: bool  # a thread's rank is part of every key, and not just of those that see the whole state

    def __init__(self) -> None:
        super().__init__(starts=[0])
        self._keys: dict[Hashable, int] = {}

    def key(self, *identifiers: Hashable) -> int:
        return self._keys.setdefault(identifiers, len(self._keys))

    def add(self, slices: Iterable[Slice]) -> None:
        self.count += 1
        self.grow("starts", self.count + 1)
        end = self.starts[self.count - 1]
        for piece in slices:
            self.grow("rows", end + 1)
            self.rows[end] = piece
            end += 1
        self.starts[self.count] = end

    def of_alternative(self, stack: Stack, frames: Stack, alternative: Value) -> list[Slice]:
        """Qc, then Qr unless the alternative is over at once. All stacks with these `frames` share them."""
        here, sees_state = level(stack), abstraction(stack).during is None
        chooser, deed = (sees_state, state_key(frames), identity(alternative)), deed_of(stack, alternative)
        completion = Slice(self.key("Qc", chooser), here, here + 1 if deed else ABOVE_ALL, 0, 1, sees_state)
        if not deed:
            return [completion]
        return [completion, Slice(self.key("Qr", chooser), here + 1, ABOVE_ALL, 0, 1, sees_state)]


def deed_of(stack: Stack, alternative: Value) -> list[ins.Instruction]:
    """An alternative's instructions, if it may take time."""
    choose, listing = stack[-1].instruction, stack[-1].code.instructions
    if not isinstance(choose, ins.Choose) or not choose.targets:
        return []
    assert isinstance(alternative, int)
    deed = list(takewhile(lambda each: not isinstance(each, ins.Rejoin), listing[choose.targets[alternative].pc :]))
    return deed if any(isinstance(each, ins.Act | ins.Call | ins.Choose) for each in deed) else []


@inlined
def slice_count(slices: Slices, option: int) -> int:
    return slices.starts[option + 1] - slices.starts[option]


@inlined
def slice_of(slices: Slices, option: int, slot: int) -> Slice:
    return slices.rows[slices.starts[option] + slot]


@inlined
def include_slice(code: Code, decision: Decision, view: int, piece: Slice) -> None:
    start = decision.view_starts[view]
    for at in range(start + piece.first_part, min(start + piece.part_end, decision.view_starts[view + 1])):
        include(code, decision.view_parts[at])
