"""Where the values of a joint choice are kept, and reading them all.

A *joint leaf* is a leaf for each runner, numbered with the first runner's as the lowest digit. It has one column,
whichever menus it appears in: that is how `Q([s, m], c) = V([s, m'])` holds with no value of its own for (m, c).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from runtime import limits
from runtime.decisions.decision import WHOLE_STATE, Decision, leaf_count, leaf_item, view_of
from runtime.native import Ints, Reals, Rows, Struct, compiled, inlined, reserve
from runtime.native.interner import MISSING, Interner, begin, clear, find, intern, intern_pair, push, recall_pair
from runtime.values.slices import Slices, include_slice, slice_count, slice_of
from runtime.values.table import Code, Table, activate, find_slab, include, include_view, new_block, sum_tiles

if TYPE_CHECKING:
    from runtime.native.audit import Audit

WHOLE = -1
_NEW_BLOCK = -1


class Column:
    block: int
    index: int


class Columns(Struct):
    numbers: Interner  # an agent, and each runner's rank and option
    rows: Rows[Column]

    def __init__(self) -> None:
        super().__init__(numbers=Interner())

    def audit(self, audit: Audit) -> None:
        table, used = audit.beside(Table), slice(self.numbers.count)
        audit.require("rows", len(self.rows) >= self.numbers.count)
        audit.within("rows.index", table.widths[audit.within("rows.block", table.blocks, rows=used)], rows=used)


class Plan:
    """For one combination of menus."""

    leaves: int
    cells: int  # `cells[plan.cells + leaf]`
    groups: int
    groups_end: int
    depth: int
    has_default: bool
    one_view: bool
    state_alone: bool  # every leaf sees the domain's whole state, and nothing else


class Group:
    """The joint leaves that are read from one slab."""

    block: int
    views: int  # equal for groups of one plan that see the same
    leaf: int  # its first; `next` leads through the others
    last: int
    slab: int  # at this decision


class PlanCell:
    group: int
    column: int
    next: int
    departures: int


class JointValues(Struct):
    """The runners `first` to `end` of a decision, as one agent weighs them."""

    table: Table
    columns: Columns
    code: Code
    agent: int
    first: int
    end: int
    slices: Slices
    slot: int  # WHOLE, or which of the first runner's slices; the others are then its neighbours
    plan: int
    q: Reals  # [joint leaf], less the initial value

    plan_numbers: Interner
    plans: Rows[Plan]
    groups: Rows[Group]
    cells: Rows[PlanCell]
    scratch: Interner
    scratch_rows: Ints

    def __init__(self, table: Table, columns: Columns) -> None:
        interners = {"plan_numbers": Interner(), "scratch": Interner()}
        super().__init__(table=table, columns=columns, code=Code(), slices=Slices(), slot=WHOLE, **interners)


@inlined
def leaf_of(values: JointValues, decision: Decision, joint_leaf: int, runner: int) -> int:
    for earlier in range(values.first, runner):
        joint_leaf //= leaf_count(decision, earlier)
    return joint_leaf if runner + 1 == values.end else joint_leaf % leaf_count(decision, runner)


@inlined
def prepare(values: JointValues, decision: Decision, agent: int, first: int, end: int) -> bool:
    """Finds the plan for these runners' menus. False if they have too many joint leaves."""
    values.agent, values.first, values.end = agent, first, end
    numbers = values.plan_numbers
    values.plan = MISSING
    if end - first == 1:
        values.plan = recall_pair(numbers, agent, _seat(decision, first))
    if values.plan == MISSING:
        begin(numbers)
        push(numbers, agent)
        for runner in range(first, end):
            push(numbers, _seat(decision, runner))
        values.plan = find(numbers)
    return values.plan != MISSING or _lay_out(values, decision)


@inlined
def _seat(decision: Decision, runner: int) -> int:
    return decision.runners[runner].menu << 20 | decision.runners[runner].rank


@compiled
def _lay_out(values: JointValues, decision: Decision) -> bool:
    leaves, depth, has_default = 1, 0, False
    for runner in range(values.first, values.end):
        menu = decision.menus[decision.runners[runner].menu]
        leaves, depth, has_default = leaves * menu.leaf_count, max(depth, menu.depth), has_default or menu.has_default
        if leaves > limits.JOINT_ALTERNATIVES:
            return False
    values.plan = intern(values.plan_numbers)
    reserve(values, "plans", values.plan + 1)
    plan = values.plans[values.plan]
    plan.leaves, plan.depth, plan.has_default = leaves, depth, has_default
    if values.plan:
        before = values.plans[values.plan - 1]
        plan.cells, plan.groups, plan.groups_end = before.cells + before.leaves, before.groups_end, before.groups_end
    reserve(values, "cells", plan.cells + leaves)
    reserve(values, "q", leaves)
    reserve(values, "scratch_rows", 3 * leaves)
    clear(values.scratch)
    plan.state_alone = values.slot == WHOLE
    for joint_leaf in range(leaves):
        _place(values, decision, plan, joint_leaf)
    plan.one_view = True
    for group in range(plan.groups, plan.groups_end):
        plan.one_view &= values.groups[group].views == values.groups[plan.groups].views
    return True


@inlined
def _place(values: JointValues, decision: Decision, plan: Plan, joint_leaf: int) -> None:
    """Gives a joint leaf its column, if it has none yet, and its group. Leaves with the same views share a block."""
    table, columns, scratch = values.table, values.columns, values.scratch
    cell = values.cells[plan.cells + joint_leaf]
    begin(columns.numbers)
    push(columns.numbers, values.agent)
    begin(scratch)
    ranked = True
    for runner in range(values.first, values.end):
        item = leaf_item(decision, runner, leaf_of(values, decision, joint_leaf, runner))
        key, is_neighbour = item.option, values.slot != WHOLE and runner > values.first
        if not is_neighbour:
            push(scratch, -3 - item.view_number)  # Negative, and so unlike the other keys in the scratch table.
            cell.departures += item.departures
            plan.state_alone &= item.view_number < 0
        if values.slot != WHOLE and not is_neighbour:
            if values.slot >= slice_count(values.slices, key):
                return
            piece = slice_of(values.slices, key, values.slot)
            key, ranked = piece.key, values.slices.ranked or piece.sees_state
            push(scratch, piece.part_end << 1 | piece.first_part)
        push(columns.numbers, key << 20 | decision.runners[runner].rank * ranked)
    views, fresh_column = intern(scratch), columns.numbers.count
    column = intern(columns.numbers)
    if column == fresh_column:
        fresh, key = scratch.count, intern_pair(scratch, views, _NEW_BLOCK)
        if key == fresh:
            values.scratch_rows[key] = new_block(table)
        reserve(columns, "rows", column + 1)
        block = values.scratch_rows[key]
        columns.rows[column].block, columns.rows[column].index = block, table.widths[block]
        table.widths[block] += 1

    block = columns.rows[column].block
    fresh, key = scratch.count, intern_pair(scratch, views, block)
    if key == fresh:
        values.scratch_rows[key] = plan.groups_end
        plan.groups_end += 1
        reserve(values, "groups", plan.groups_end)
    group = values.groups[values.scratch_rows[key]]
    if key == fresh:
        group.block, group.views, group.leaf = block, views, joint_leaf
    else:
        values.cells[plan.cells + group.last].next = joint_leaf
    group.last = joint_leaf
    cell.group, cell.column, cell.next = values.scratch_rows[key], columns.rows[column].index, MISSING


@inlined
def encode(values: JointValues, decision: Decision, joint_leaf: int) -> None:
    """Codes the state as this joint leaf's choices see it."""
    code = values.code
    code.part_count = 0
    for runner in range(values.first, values.end):
        item = leaf_item(decision, runner, leaf_of(values, decision, joint_leaf, runner))
        if values.slot == WHOLE:
            include_view(code, decision, view_of(decision, runner, item))
        else:
            include_slice(
                code, decision, view_of(decision, runner, item), slice_of(values.slices, item.option, values.slot)
            )
            break
    activate(code, decision)


@inlined
def read_all(values: JointValues, decision: Decision) -> None:
    table, code, plan = values.table, values.code, values.plans[values.plan]
    cells, q = values.cells, values.q
    if plan.state_alone and not decision.parts[WHOLE_STATE].tilings_end:
        _read_plain_state(values, decision, plan)
        return
    for number in range(plan.groups, plan.groups_end):
        group = values.groups[number]
        if number == plan.groups or group.views != values.groups[number - 1].views:
            encode(values, decision, group.leaf)
        group.slab = find_slab(table, code, decision, group.block)
        row = table.slab_rows[group.slab] if group.slab != MISSING else MISSING
        tiled = row != MISSING and code.term_count > 0
        if tiled:
            sum_tiles(table, code, group.slab, table.widths[group.block])
        joint_leaf = group.leaf
        while joint_leaf != MISSING:
            cell = cells[plan.cells + joint_leaf]
            value = table.values[row + cell.column] if row != MISSING else 0.0
            q[joint_leaf] = value + code.sums[cell.column] if tiled else value
            joint_leaf = cell.next


@inlined
def _read_plain_state(values: JointValues, decision: Decision, plan: Plan) -> None:
    """`read_all` for a table over the whole state, which needs no view to be followed."""
    table, code = values.table, values.code
    code.part_count = code.term_count = 0
    include(code, WHOLE_STATE)
    for number in range(plan.groups, plan.groups_end):
        group = values.groups[number]
        group.slab = find_slab(table, code, decision, group.block)
    for joint_leaf in range(plan.leaves):
        cell = values.cells[plan.cells + joint_leaf]
        slab = values.groups[cell.group].slab
        values.q[joint_leaf] = table.values[table.slab_rows[slab] + cell.column] if slab != MISSING else 0.0


@inlined
def visits_of(values: JointValues, joint_leaf: int) -> int:
    cell = values.cells[values.plans[values.plan].cells + joint_leaf]
    slab = values.groups[cell.group].slab
    return 0 if slab == MISSING else values.table.visits[values.table.slab_rows[slab] + cell.column]
