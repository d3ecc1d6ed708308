"""A Q-function with a value for each entry. A block has a *row* of entries for each discrete state that it has met."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from runtime.decisions.decision import WHOLE_STATE, Decision
from runtime.native import Array, Ints, Reals, compiled, entry, inlined, reserve
from runtime.native.interner import MISSING, Interner, begin, find, intern, push, recall_pair
from runtime.native.tables import SavedTables, Tables, owners, places, starts_of, table_of
from runtime.values.contract import EligibilityTrace, QFunction, Replacing, Traces
from runtime.values.heads import Heads
from runtime.values.queries import Group, Queries, Query, cell_of, look

_MOST_VISITS = 2**31 - 1
_ENTRY_BYTES, WORD_BYTES = 12, 24
_EVIDENCE = ("surprises", "surprise_count", "remembered")


class Table(QFunction):
    """Beyond the contract it has `locate`, `count_visit`, `value_at` and `assign`, for methods that need a table."""

    row_numbers: Interner  # a block, and the key of each part that it sees
    row_starts: Ints  # [row number]: its first entry, by which a row is known
    state_places: Ints  # [row number]: which of its keys is the domain's own state, or -1
    values: Reals  # [entry]
    counts: Annotated[NDArray[np.int32], Array(np.int32)]

    def __init__(self, agents: int, replacing: Replacing, **fields: Any) -> None:
        own = {"evaluate": _evaluate, "trace": _trace, "predict": _predict, "update": _update, "traces": Traces(agents)}
        super().__init__(
            heads=Heads(), row_numbers=Interner(), replacing=replacing, visits=_visits, visit=_visit, **own | fields
        )

    def export(self) -> Tables:
        (blocks,), sizes, keys = self.row_numbers.split()
        row = owners(sizes)
        return self.heads.export() | {
            "rows": table_of(block=blocks, first_entry=self.row_starts[: len(blocks)]),
            "row_keys": table_of(row=row, key=keys, is_state=places(sizes) == self.state_places[row]),
            "values": self.values[: self.entry_count],
            "visits": self.counts[: self.entry_count],
            "evidence": table_of(proof=[self.proof], **{name: getattr(self, name) for name in _EVIDENCE}),
        }

    def load(self, saved: SavedTables) -> None:
        """It refuses tile weights, which the next save would lose."""
        saved.require("weights", "weights" not in saved.tables or not saved.count("weights"))
        self._load_entries(saved)

    def _load_entries(self, saved: SavedTables) -> None:
        self.heads.load(saved)
        blocks = saved.integers("rows:block", self.heads.block_count)
        sizes = saved.sizes("row_keys:row", len(blocks))
        self.row_numbers.join([blocks], sizes, saved.integers("row_keys:key"))
        self.state_places, is_state = np.full(len(blocks), -1), saved.integers("row_keys:is_state") > 0
        self.state_places[owners(sizes)[is_state]] = places(sizes)[is_state]
        self.row_starts = starts_of(self.heads.widths[blocks])
        saved.require("rows:first_entry", saved.integers("rows:first_entry") == self.row_starts[:-1])
        self.entry_count = self.row_starts[-1]
        for name in ("values", "visits"):
            saved.require(name, saved.count(name) == self.entry_count)
        self.values, self.counts = saved.reals("values"), saved.integers("visits", _MOST_VISITS + 1).astype(np.int32)
        self.proof = saved.integers("evidence:proof", _MOST_VISITS, 1).sum()
        for name in _EVIDENCE:
            setattr(self, name, saved.reals(f"evidence:{name}").sum())
        saved.require("evidence", self.surprises >= 0 and self.remembered >= 1)
        self.size = _ENTRY_BYTES * self.entry_count + WORD_BYTES * len(self.row_numbers.words)


@inlined
def _find_row(table: Table, queries: Queries, query: Query, group: Group, decision: Decision) -> int:
    part = WHOLE_STATE
    if not group.state_alone:
        look(queries, query, group, decision)
        part = queries.parts[0] if queries.part_count == 1 else MISSING
    if part != MISSING:
        number = recall_pair(table.row_numbers, group.block, decision.parts[part].key)
    else:
        _spell_row(table, queries, group, decision)
        number = find(table.row_numbers)
    return table.row_starts[number] if number != MISSING else MISSING


@inlined
def _spell_row(table: Table, queries: Queries, group: Group, decision: Decision) -> None:
    begin(table.row_numbers)
    push(table.row_numbers, group.block)
    for at in range(queries.part_count):
        push(table.row_numbers, decision.parts[queries.parts[at]].key)


@compiled
def _make_row(table: Table, queries: Queries, query: Query, group: Group, decision: Decision) -> int:
    look(queries, query, group, decision)
    _spell_row(table, queries, group, decision)
    known, number = table.row_numbers.count, intern(table.row_numbers)
    if number == known:
        reserve(table, "row_starts", number + 1)
        reserve(table, "state_places", number + 1)
        table.row_starts[number], table.state_places[number] = table.entry_count, -1
        for at in range(queries.part_count):
            if queries.parts[at] == WHOLE_STATE:
                table.state_places[number] = at
        table.entry_count += table.heads.widths[group.block]
        table.size += _ENTRY_BYTES * table.heads.widths[group.block] + WORD_BYTES * (1 + queries.part_count)
        reserve(table, "values", table.entry_count)
        reserve(table, "counts", table.entry_count)
    return table.row_starts[number]


@inlined
def locate(table: Table, queries: Queries, query: Query, cell: int, decision: Decision) -> int:
    """A cell's entry, which is made if need be."""
    if not query.evaluated or queries.entries[query.start + cell] == MISSING:
        own = cell_of(queries, query, cell)
        row = _make_row(table, queries, query, queries.groups[own.group], decision)
        queries.entries[query.start + cell] = row + own.column
    return queries.entries[query.start + cell]


@inlined
def count_visit(table: Table, entry: int) -> None:
    table.counts[entry] += table.counts[entry] < _MOST_VISITS


@inlined
def value_at(table: Table, entry: int) -> float:
    return table.values[entry]


@inlined
def assign(table: Table, entry: int, value: float) -> None:
    table.values[entry] = value


@inlined
def read_entries(table: Table, queries: Queries, query: Query, decision: Decision) -> None:
    layout, query.evaluated = queries.layouts[query.layout], True
    for at in range(layout.groups, layout.groups_end):
        queries.groups[at].row = _find_row(table, queries, query, queries.groups[at], decision)
    cells, groups, entries, values = queries.cells, queries.groups, queries.entries, queries.values
    first_cell, start, learned = layout.cells, query.start, table.values
    for at in range(query.count):
        cell = cells[first_cell + at]
        row = groups[cell.group].row
        entry = row + cell.column if row != MISSING else MISSING
        entries[start + at], values[start + at] = entry, learned[entry] if row != MISSING else 0.0


@inlined
def add_trace(
    table: Table, queries: Queries, query: Query, cell: int, decision: Decision, agent: int
) -> EligibilityTrace:
    traces, entry = table.traces, locate(table, queries, query, cell, decision)
    traces.counts[agent] += 1
    reserve(traces, "rows", traces.counts[agent])
    trace = traces.rows[traces.counts[agent] - 1, agent]
    trace.entry, trace.row, trace.eligibility = entry, entry - cell_of(queries, query, cell).column, 1.0
    return trace


@inlined
def replaces(table: Table, new: EligibilityTrace, old: EligibilityTrace) -> bool:
    if table.replacing == Replacing.ALL:
        return old.row == new.row
    return table.replacing == Replacing.OWN and old.entry == new.entry


@entry
def _evaluate(table: Table, queries: Queries, query: int, decision: Decision) -> None:
    read_entries(table, queries, queries.rows[query], decision)


@entry
def _visits(table: Table, entry: int) -> int:
    return table.counts[entry] if entry != MISSING else 0


@entry
def _visit(table: Table, queries: Queries, number: int, cell: int, decision: Decision) -> int:
    query = queries.rows[number]
    entry = locate(table, queries, query, cell, decision)
    if queries.layouts[query.layout].has_default and not table.counts[entry]:  # In a large table, that read is slow.
        assign(table, entry, queries.values[query.start + cell])
    count_visit(table, entry)
    return entry


@entry
def _trace(table: Table, queries: Queries, query: int, cell: int, decision: Decision, agent: int) -> None:
    new = add_trace(table, queries, queries.rows[query], cell, decision, agent)
    for at in range(table.traces.counts[agent] - 1 if table.replacing else 0):
        if replaces(table, new, table.traces.rows[at, agent]):
            table.traces.rows[at, agent].eligibility = 0.0


@entry
def _predict(table: Table, agent: int, trace: int) -> float:
    return value_at(table, table.traces.rows[trace, agent].entry)


@entry
def _update(table: Table, agent: int, trace: int, change: float) -> None:
    table.values[table.traces.rows[trace, agent].entry] += change
