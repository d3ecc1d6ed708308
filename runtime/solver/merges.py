"""Finding joint states that a program's `given` lines merge although their values differ."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from hamlang.machine.abstraction import Line, abstraction, own_frames
from hamlang.machine.instructions import Report
from hamlang.machine.interpreter import Event, looking
from hamlang.machine.stacks import identity, state_key
from hamlang.machine.team import Member
from hamlang.machine.thread import values_of
from runtime.solver.joint import JointProcess, Option
from runtime.solver.learned_keys import learned_pick, learned_stack
from runtime.solver.positions import Position
from runtime.solver.recall import Recall

Part: TypeAlias = Literal["Q", "Qr + Qc", "Qe"]
PARTS: tuple[Part, ...] = ("Q", "Qr + Qc", "Qe")

_ROUNDING = 1e-8
"""A difference below this share of the largest value is rounding error."""


class Merge(NamedTuple):
    """Two options that a learner keeps one value for."""

    part: Part
    options: tuple[Option, Option]
    values: tuple[float, float]
    lines: list[tuple[Member, Line]]  # those that key this part, at the first option

    @property
    def gap(self) -> float:
        return self.values[1] - self.values[0]


class _Table(NamedTuple):
    """How one part is keyed at one position."""

    part: Part
    machine_state: int
    lines: list[tuple[Member, Line]]
    readers: list[Recall[Hashable] | None]


def worst_merges(joint: JointProcess, options: Sequence[Option]) -> list[Merge]:
    """For each part that is not safely keyed, the merged pair that differs most."""
    keys, finite = _Keys(joint), [option for option in options if math.isfinite(option.q)]
    groups: dict[Hashable, Merge] = {}
    for option in finite:
        picks = identity(tuple(map(learned_pick, (each.event for each in option.position.choosers), option.picks)))
        for table in keys.tables(option.position):
            key, value = (table.machine_state, picks, *keys.read(table, option.state)), value_of(option, table.part)
            if (group := groups.get(key)) is None:
                groups[key] = Merge(table.part, (option, option), (value, value), table.lines)
            elif value < group.values[0]:
                groups[key] = Merge(table.part, (option, group.options[1]), (value, group.values[1]), table.lines)
            elif value > group.values[1]:
                groups[key] = Merge(table.part, (group.options[0], option), (group.values[0], value), group.lines)
    tolerance = _ROUNDING * max((abs(option.q) + abs(option.during or 0) for option in finite), default=0)
    unsafe = sorted((group for group in groups.values() if group.gap > tolerance), key=lambda group: group.gap)
    worst = {group.part: group for group in unsafe}
    return [worst[part] for part in PARTS if part in worst]


def value_of(option: Option, part: Part) -> float:
    if part == "Q":
        return option.q
    assert option.during is not None
    return option.during if part == "Qr + Qc" else option.q - option.during


class _Keys:
    def __init__(self, joint: JointProcess) -> None:
        self._witness, world = joint.positions.witness, joint.world
        self._whole = [world.transitions.key(state) for state in world.states]
        self._tables: dict[Position, list[_Table]] = {}
        self._readers: dict[Hashable, Recall[Hashable]] = {}
        self._machine_states: dict[Hashable, int] = {}

    def read(self, table: _Table, state: int) -> list[Hashable]:
        return [reader(state) if reader else self._whole[state] for reader in table.readers]

    def tables(self, position: Position) -> list[_Table]:
        if position not in self._tables:
            self._tables[position] = list(self._tables_at(position))
        return self._tables[position]

    def _tables_at(self, position: Position) -> Iterator[_Table]:
        lines = [(runner, line) for runner in position.runners for line in abstraction(runner.event.stack).lines]
        m = tuple((runner.thread.owned, state_key(learned_stack(runner.event))) for runner in position.runners)
        yield self._table("Q", m, lines)
        main, *others = position.team.members
        if not others:
            during, after = abstraction(main.event.stack)
            yield self._table("Qr + Qc", state_key(own_frames(learned_stack(main.event))), [(main, during)])
            yield self._table("Qe", m, [(main, line) for line in after])

    def _table(self, part: Part, machine_state: Hashable, lines: list[tuple[Member, Line]]) -> _Table:
        number = self._machine_states.setdefault((part, machine_state), len(self._machine_states))
        return _Table(part, number, lines, [self._reader(*each) for each in lines])

    def _reader(self, member: Member, line: Line) -> Recall[Hashable] | None:
        if line is None:
            return None
        stack = looking(member.event, [line])
        key = member.thread.owned, state_key(stack[-1:])
        if key not in self._readers:
            self._readers[key] = Recall(self._witness, lambda: _key_of(replace(member.thread).run(stack)))
        return self._readers[key]


def _key_of(event: Event) -> Hashable:
    report = event.instruction
    assert isinstance(report, Report)
    return identity(values_of(event)[: len(report.terms) - report.neighbours])
