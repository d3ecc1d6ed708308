"""Asking a Q-function for many values at once.

A query has a *cell* for each value that is wanted: as a rule for each *joint leaf*, which is a leaf for each runner,
numbered with the first runner's as the lowest digit. Which head a cell stands for, and what it sees of the state,
follows from the menus alone. So it is worked out once, as a *layout*.
"""

from __future__ import annotations

from collections.abc import Callable

from runtime import limits
from runtime.decisions.decision import Decision, leaf_count, leaf_item, menu_of, view_of
from runtime.native import Ints, Reals, Rows, Struct, compiled, entry, inlined, reserve
from runtime.native.interner import MISSING, Interner, begin, clear, find, intern, intern_pair, push, recall_pair
from runtime.values.heads import Heads, add_alternative, add_column, begin_head, new_block
from runtime.values.slices import EVERY_PART, Kind, Slice, Slices, slice_count, slice_of

UNCUT = -1
"""In place of a slot: the whole value, and not one of its slices."""
_NO_GROUP, _NEW_BLOCK = 0, -1


class QueryCell:
    head: int
    column: int
    group: int  # none, if its alternative lacks the slice. Its value is then 0.
    next: int  # of its group, or MISSING
    departures: int  # from the defaults


class Group:
    """The cells of a layout that have the same block and the same view."""

    block: int
    seen: int  # its view, in `Queries.views`
    state_alone: bool  # The view is the domain's whole state, and nothing else.
    cell: int  # the first
    last: int
    row: int  # for the Q-function, while it evaluates


class QueryLayout:
    cells: int
    count: int
    groups: int
    groups_end: int
    has_default: bool


class Query:
    layout: int
    agent: int
    first: int  # the runners that it is about
    end: int
    start: int  # where its cells' values and entries are
    count: int
    serial: int  # which no other query has had
    evaluated: bool
    # For the learner:
    best: float
    pick: int


class Queries(Struct, forward=True):
    """Those since the last `forget`, with their answers."""

    rows: Rows[Query]
    count: int
    values: Reals  # [query.start + cell]
    entries: Ints
    end: int
    parts: Ints  # what `look` has found
    part_count: int

    heads: Heads
    slices: Slices
    layout_numbers: Interner
    layouts: Rows[QueryLayout]
    groups: Rows[Group]
    cells: Rows[QueryCell]
    views: Interner  # for each runner that is read: its place in the query, its view, and a range of that one's parts
    fresh: Interner  # the groups and blocks of the layout in hand
    fresh_numbers: Ints
    lay_out: Callable[[Queries, Decision, int, int, int, int], int]

    def __init__(self, heads: Heads) -> None:
        interners = {name: Interner() for name in ("layout_numbers", "views", "fresh")}
        super().__init__(heads=heads, slices=Slices(), lay_out=_lay_out, **interners)
        self.grow("groups", 1)
        self.groups[_NO_GROUP].row = MISSING


@inlined
def forget(queries: Queries) -> None:
    queries.count = queries.end = 0


@inlined
def ask(queries: Queries, decision: Decision, agent: int, slot: int, first: int, end: int) -> int:
    """Adds a query for the joint leaves of these runners. Returns its number, or MISSING if there are too many.

    With a `slot`, it is for that slice of the first runner's alternatives, and the others are its neighbours.
    """
    numbers, purpose, layout = queries.layout_numbers, agent << 12 | slot + 1, MISSING
    if end - first == 1:
        layout = recall_pair(numbers, purpose, seat(decision, first))
    if layout == MISSING:
        begin(numbers)
        push(numbers, purpose)
        for runner in range(first, end):
            push(numbers, seat(decision, runner))
        layout = find(numbers)
        if layout == MISSING:
            layout = queries.lay_out(queries, decision, agent, slot, first, end)
    return add_query(queries, layout, agent, first, end) if layout != MISSING else MISSING


@inlined
def seat(decision: Decision, runner: int) -> int:
    return decision.runners[runner].menu << 20 | decision.runners[runner].rank


@inlined
def add_query(queries: Queries, layout: int, agent: int, first: int, end: int) -> int:
    number, start, count = queries.count, queries.end, queries.layouts[layout].count
    queries.count, queries.end = number + 1, start + count
    queries.heads.query_count += 1
    reserve(queries, "rows", number + 1)
    reserve(queries, "values", start + count)
    reserve(queries, "entries", start + count)
    query = queries.rows[number]
    query.layout, query.agent, query.first, query.end = layout, agent, first, end
    query.start, query.count, query.serial, query.evaluated = start, count, queries.heads.query_count, False
    return number


@inlined
def cell_of(queries: Queries, query: Query, cell: int) -> QueryCell:
    return queries.cells[queries.layouts[query.layout].cells + cell]


@inlined
def leaf_of(decision: Decision, first: int, end: int, joint_leaf: int, runner: int) -> int:
    for earlier in range(first, runner):
        joint_leaf //= leaf_count(decision, earlier)
    return joint_leaf if runner + 1 == end else joint_leaf % leaf_count(decision, runner)


@inlined
def look(queries: Queries, query: Query, group: Group, decision: Decision) -> None:
    """Lists the parts of the decision that a group sees, each once."""
    words, count = queries.views.words, 0
    for at in range(queries.views.starts[group.seen], queries.views.starts[group.seen + 1], 4):
        view = view_of(decision, query.first + words[at], words[at + 1])
        start, end = decision.view_starts[view], decision.view_starts[view + 1]
        reserve(queries, "parts", count + end - start)
        for each in range(start + words[at + 2], min(start + words[at + 3], end)):
            part, is_new = decision.view_parts[each], True
            for earlier in range(count):
                is_new &= queries.parts[earlier] != part
            queries.parts[count] = part
            count += is_new
    queries.part_count = count


@entry
def _lay_out(queries: Queries, decision: Decision, agent: int, slot: int, first: int, end: int) -> int:
    count, has_default = 1, False
    for runner in range(first, end):
        count, has_default = count * leaf_count(decision, runner), has_default or menu_of(decision, runner).has_default
        if count > limits.JOINT_ALTERNATIVES:
            return MISSING
    number = new_layout(queries, count)
    layout = queries.layouts[number]
    layout.has_default = has_default
    for joint_leaf in range(count):
        item, ranked = leaf_item(decision, first, leaf_of(decision, first, end, joint_leaf, first)), True
        if slot == UNCUT:
            begin_head(queries.heads, agent, Kind.WHOLE.value)
            begin(queries.views)
        elif slot < slice_count(queries.slices, item.alternative):
            piece = slice_of(queries.slices, item.alternative, slot)
            ranked = queries.slices.ranked or piece.sees_state
            begin_slice(queries, agent, piece, decision.runners[first].rank * ranked, item.view_number)
            queries.cells[layout.cells + joint_leaf].departures = item.departures
        else:
            continue
        for runner in range(first + (slot != UNCUT), end):
            item = leaf_item(decision, runner, leaf_of(decision, first, end, joint_leaf, runner))
            add_alternative(queries.heads, item.alternative, decision.runners[runner].rank * ranked)
            if slot == UNCUT:
                _add_to_view(queries, runner - first, item.view_number, 0, EVERY_PART)
                queries.cells[layout.cells + joint_leaf].departures += item.departures
        place(queries, layout, joint_leaf)
    return number


@compiled
def new_layout(queries: Queries, count: int) -> int:
    """Under the key that has been spelled in `layout_numbers`. Follow with a head and `place` for each cell."""
    number = intern(queries.layout_numbers)
    reserve(queries, "layouts", number + 1)
    layout = queries.layouts[number]
    layout.count, layout.groups = count, _NO_GROUP + 1
    if number:
        before = queries.layouts[number - 1]
        layout.cells, layout.groups = before.cells + before.count, before.groups_end
    layout.groups_end = layout.groups
    reserve(queries, "cells", layout.cells + count)
    reserve(queries, "fresh_numbers", 2 * count)
    clear(queries.fresh)
    return number


@compiled
def begin_slice(queries: Queries, agent: int, piece: Slice, rank: int, view_number: int) -> None:
    begin_head(queries.heads, agent, piece.kind)
    add_alternative(queries.heads, piece.alternative, rank)
    begin(queries.views)
    _add_to_view(queries, 0, view_number, piece.first_part, piece.part_end)


@compiled
def _add_to_view(queries: Queries, runner: int, view_number: int, first_part: int, part_end: int) -> None:
    for word in (runner, view_number, first_part, part_end):
        push(queries.views, word)


@compiled
def place(queries: Queries, layout: QueryLayout, number: int) -> None:
    """Gives a cell the head and the view that have been spelled. New heads with the same view share a new block."""
    heads, fresh, cell = queries.heads, queries.fresh, queries.cells[layout.cells + number]
    view, known_heads = intern(queries.views), heads.numbers.count
    cell.head = intern(heads.numbers)
    if cell.head == known_heads:
        known, key = fresh.count, intern_pair(fresh, view, _NEW_BLOCK)
        if key == known:
            queries.fresh_numbers[key] = new_block(heads)
        add_column(heads, cell.head, queries.fresh_numbers[key])

    block = heads.rows[cell.head].block
    known, key = fresh.count, intern_pair(fresh, view, block)
    if key == known:
        queries.fresh_numbers[key] = layout.groups_end
        layout.groups_end += 1
        reserve(queries, "groups", layout.groups_end)
        group = queries.groups[layout.groups_end - 1]
        group.block, group.seen, group.cell, group.state_alone = block, view, number, True
        for at in range(queries.views.starts[view], queries.views.starts[view + 1], 4):
            group.state_alone &= queries.views.words[at + 1] < 0 and queries.views.words[at + 2] == 0
    else:
        queries.cells[layout.cells + queries.groups[queries.fresh_numbers[key]].last].next = number
    cell.group, cell.column, cell.next = queries.fresh_numbers[key], heads.rows[cell.head].column, MISSING
    queries.groups[cell.group].last = number
