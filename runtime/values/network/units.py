"""The network's inputs and outputs, which come to exist as they are first met."""

from __future__ import annotations

import math
from enum import IntEnum

import numpy as np

from runtime.native import Rows, Singles, Struct, compiled, inlined, reserve
from runtime.native.interner import MISSING, Interner, begin, find, intern, push
from runtime.native.random import Stream, uniform
from runtime.native.tables import SavedTables, Tables, columns_of, fill, owners, starts_of, table_of

ENDLESS = 1e30
"""An input this large stands for infinity, as a range finder's does with nothing in sight, and sets no scale."""
_FURTHEST = 10.0
"""In standard deviations, where an input is clipped."""


class Role(IntEnum):
    """These numbers are saved with a run."""

    # Inputs that are scaled:
    READING = 0
    VARIABLE = 1
    # Inputs that are 1 where they apply:
    KEY = 2
    PLACE = 3
    LABEL = 4
    # Outputs. A leaf's value is the sum of several, so that what is learned of one leaf serves the others.
    STATE = 5
    LEAF = 6
    SLOPE = 7
    CURVE = 8
    DEFAULT = 9


class Unit:
    role: int
    row: int  # where its weights are
    seen: float  # how many values it has had in training
    centre: float  # their mean
    squares: float  # the sum of their squared deviations
    inverse_spread: float


class Units(Struct):
    numbers: Interner  # a role, and what tells it from the others of that role
    rows: Rows[Unit]
    weights: Singles  # those that play frozen
    weight_count: int
    input_width: int
    output_width: int
    grows: bool
    random: Stream  # for new weights

    def export(self) -> Tables:
        (role,), sizes, words = self.numbers.split()
        return {
            "units": table_of(role=role, **columns_of(self.rows, len(role), "row", "seen", "centre", "squares")),
            "unit_keys": table_of(unit=owners(sizes), key=words),
            "network_weights": self.weights[: self.weight_count],
        }

    def load(self, saved: SavedTables) -> None:
        role = saved.integers("units:role", len(Role))
        self.numbers.join([role], saved.sizes("unit_keys:unit", len(role)), saved.integers("unit_keys:key"))
        rows = self.weight_count + starts_of(np.where(role < Role.STATE, self.input_width, self.output_width))
        saved.require("units:row", saved.integers("units:row") == rows[:-1])
        self.weights, self.weight_count = saved.reals("network_weights"), rows[-1]
        saved.require("network_weights", len(self.weights) == self.weight_count)
        moments = {name: saved.reals(f"units:{name}") for name in ("seen", "centre", "squares")}
        saved.require("units", (moments["seen"] >= 0) & (moments["squares"] >= 0))
        fill(self, "rows", role=role, row=rows[:-1], **moments)
        for number in range(len(role)):
            _fit_spread(self.rows[number])


@inlined
def spell(units: Units, role: Role, first: int, second: int, third: int) -> None:
    """More words may be pushed."""
    begin(units.numbers)
    for word in (role.value, first, second, third):
        push(units.numbers, word)


@inlined
def spelled_unit(units: Units) -> int:
    """MISSING if it is new in frozen play, where it then counts for nothing."""
    number = find(units.numbers)
    return _add(units) if number == MISSING and units.grows else number


@compiled
def unit_of(units: Units, role: Role, first: int, second: int, third: int) -> int:
    spell(units, role, first, second, third)
    return spelled_unit(units)


@compiled
def _add(units: Units) -> int:
    number = intern(units.numbers)
    reserve(units, "rows", number + 1)
    unit = units.rows[number]
    unit.role, unit.row = units.numbers.words[units.numbers.starts[number]], units.weight_count
    units.weight_count += units.input_width if unit.role < Role.STATE else units.output_width
    reserve(units, "weights", units.weight_count)
    # An output starts at 0. So does an input that only says where the program is, until that proves to matter.
    for at in range(unit.row, units.weight_count if unit.role <= Role.KEY else 0):
        units.weights[at] = (uniform(units.random) - 0.5) / 2
    return number


@inlined
def note_value(unit: Unit, value: float) -> None:
    """Welford's running mean and variance."""
    if unit.role < Role.KEY and abs(value) < ENDLESS:
        unit.seen, deviation = unit.seen + 1, value - unit.centre
        unit.centre += deviation / unit.seen
        unit.squares += deviation * (value - unit.centre)
        _fit_spread(unit)


@inlined
def _fit_spread(unit: Unit) -> None:
    unit.inverse_spread = math.sqrt(unit.seen / unit.squares) if unit.squares > 0 else 0.0


@inlined
def scaled(unit: Unit, value: float) -> float:
    if unit.role >= Role.KEY:
        return 1.0
    return min(max((value - unit.centre) * unit.inverse_spread, -_FURTHEST), _FURTHEST)
