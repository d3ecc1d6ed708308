"""Each alternative as the network knows it: the place of its choice, a label there, and the variables of its m.

It follows from the alternatives in their order, and so is worked out again when a run is loaded.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Hashable, Iterator

from hamlang.machine.instructions import Choose
from hamlang.machine.stacks import Stack, identity
from hamlang.ranges import DEFAULT_PICK
from hamlang.values import Named, Value
from runtime.native import Rows, Struct


class Described:
    place: int
    label: int
    quantity: float  # its element if that is a number, or else its position; NaN if it has neither
    variables: int  # a range of `variables`
    variables_end: int


class Variable:
    name: int  # a hash
    value: float  # NaN if it is no number. The hash is then of its value too.


class Span:
    """The quantities that have been offered at a place."""

    low: float
    high: float
    labels: int


class Alternatives(Struct):
    rows: Rows[Described]
    count: int
    variables: Rows[Variable]
    variable_count: int
    spans: Rows[Span]  # [place]

    def __init__(self) -> None:
        super().__init__()
        self._places: dict[Hashable, int] = {}
        self._labels: dict[Hashable, int] = {}

    def add(self, stack: Stack, alternative: Value) -> None:
        place = self._places.setdefault(tuple((frame.code, frame.pc) for frame in stack), len(self._places))
        known = len(self._labels)
        label = self._labels.setdefault((place, identity(alternative)), known)
        choice = stack[-1].instruction
        is_default = isinstance(choice, Choose) and choice.pick and alternative == DEFAULT_PICK  # It may lie anywhere.
        quantity = float(alternative) if isinstance(alternative, int | float) and not is_default else math.nan
        self.grow("spans", place + 1)
        if label == known and math.isfinite(quantity):
            low, high, labels = self.spans.item(place)
            self.spans[place] = (
                (min(low, quantity), max(high, quantity), labels + 1) if labels else (quantity, quantity, 1)
            )
        first = self.variable_count
        for depth, frame in enumerate(stack):
            for slot, held in frame.held():
                for name, value in _numbers(f"{depth} {frame.code.name} {frame.code.slots[slot] or slot}", held):
                    self.grow("variables", self.variable_count + 1)
                    self.variables[self.variable_count] = zlib.crc32(ascii(name).encode()), value
                    self.variable_count += 1
        self.grow("rows", self.count + 1)
        self.rows[self.count] = place, label, quantity, first, self.variable_count
        self.count += 1


def _numbers(name: str, value: object) -> Iterator[tuple[str, float]]:
    """A sensed real is no part of m, and gives none."""
    if isinstance(value, Named | str):
        yield f"{name} = {value.name if isinstance(value, Named) else value}", math.nan
    elif isinstance(value, int | float) and math.isfinite(value):
        yield name, value
    elif type(value) is tuple:
        for at, element in enumerate(value):
            yield from _numbers(f"{name}[{at}]", element)
