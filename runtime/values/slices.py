"""A value in slices along the call stack. Each slice is the reward earned while the stack stays within some levels."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from hamlang.machine import instructions as ins
from hamlang.machine.abstraction import abstraction
from hamlang.machine.interpreter import level
from hamlang.machine.stacks import Stack, identity, state_key
from hamlang.values import Value
from runtime.decisions.decision import TOP_LEVEL
from runtime.native import Ints, Rows, Struct, inlined

ABOVE_ALL = TOP_LEVEL + 1
EVERY_PART = 1 << 10


class Kind(IntEnum):
    """These numbers are saved with a run."""

    WHOLE = 0
    COMPLETION = 1  # Qc
    REWARD = 2  # Qr
    INNER_COMPLETION = 3  # MAXQ-Q's second Qc
    EXTERNAL = 4  # Qe until Top returns. Each further caller's has the next number.


class Slice(NamedTuple):
    kind: int
    level: int
    ceiling: int
    first_part: int  # which parts of the view it sees
    part_end: int
    sees_state: bool  # the domain's whole state is one of them
    alternative: int = -1  # the first of those that share it


Cut: TypeAlias = list[tuple[Slice, Hashable]]
"""An alternative's slices, by *slot*. Slices of one kind are shared if what stands beside them is equal."""


class Slices(Struct, forward=True):
    """Those of each alternative. They follow from m alone, so they are worked out again when a run is loaded."""

    rows: Rows[Slice]
    starts: Ints  # [alternative], and one more
    count: int
    ranked: bool  # a thread's rank is part of every head, and not just of those that see the whole state

    def __init__(self) -> None:
        super().__init__(starts=[0])
        self._firsts: dict[Hashable, int] = {}

    def add(self, cut: Iterable[tuple[Slice, Hashable]]) -> None:
        """Those of the next alternative."""
        end = self.starts[self.count]
        for piece, sharing in cut:
            self.grow("rows", end + 1)
            self.rows[end] = piece._replace(alternative=self._firsts.setdefault((piece.kind, sharing), self.count))
            end += 1
        self.count += 1
        self.grow("starts", self.count + 1)
        self.starts[self.count] = end


def own_slices(stack: Stack, frames: Stack, alternative: Value) -> Cut:
    """Qc, then Qr unless the alternative is over at once. All stacks with these `frames` share them."""
    here, sees_state = level(stack), abstraction(stack).during is None
    chooser = sees_state, state_key(frames), identity(alternative)
    if not body_of(stack, alternative):
        return [(Slice(Kind.COMPLETION, here, ABOVE_ALL, 0, 1, sees_state), chooser)]
    return [
        (Slice(Kind.COMPLETION, here, here + 1, 0, 1, sees_state), chooser),
        (Slice(Kind.REWARD, here + 1, ABOVE_ALL, 0, 1, sees_state), chooser),
    ]


def body_of(stack: Stack, alternative: Value) -> list[ins.Instruction]:
    """An alternative's instructions, if it may take time."""
    choose, listing = stack[-1].instruction, stack[-1].code.instructions
    if not isinstance(choose, ins.Choose) or not choose.targets:
        return []
    assert isinstance(alternative, int)
    body = list(takewhile(lambda each: not isinstance(each, ins.Rejoin), listing[choose.targets[alternative].pc :]))
    return body if any(isinstance(each, ins.Act | ins.Call | ins.Choose) for each in body) else []


@inlined
def slice_count(slices: Slices, alternative: int) -> int:
    return slices.starts[alternative + 1] - slices.starts[alternative]


@inlined
def slice_of(slices: Slices, alternative: int, slot: int) -> Slice:
    return slices.rows[slices.starts[alternative] + slot]
