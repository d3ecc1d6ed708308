"""Finding the model's situation for a decision that has just been weighed."""

from __future__ import annotations

from runtime.decisions.decision import Decision, Item, leaf_count, leaf_item
from runtime.learners.decomposed.factors import chain_floor, plan_slot
from runtime.learners.decomposed.state import State
from runtime.native import compiled, inlined, reserve
from runtime.native.interner import MISSING, begin, intern, push
from runtime.values.joint import encode
from runtime.values.slices import slice_count, slice_of
from runtime.values.table import make_slab

_MANY = 1 << 30


@inlined
def situation_of(state: State, decision: Decision) -> int:
    """MISSING if the decision has tiles. Menus are not saved with a run, so they serve only as a short cut."""
    values, planner, seen = state.values, state.planner, state.planner.seen
    begin(seen)
    push(seen, decision.runners[0].menu << 1 | decision.grouped)
    for slot in range(state.components[0].slots):
        plan_slot(state, decision, 0, slot)
        for number in range(values.plans[values.plan].groups, values.plans[values.plan].groups_end):
            group = values.groups[number]
            if group.slab == MISSING:
                encode(values, decision, group.leaf)
                if values.code.term_count:
                    return MISSING
                group.slab = make_slab(values.table, values.code, decision, group.block)
            push(seen, group.slab)
    fresh, number = seen.count, intern(seen)
    if number == fresh:
        reserve(planner, "situations", number + 1)
        planner.situations[number] = _describe(state, decision)
    return planner.situations[number]


@inlined
def _is_barred(decision: Decision, item: Item) -> bool:
    return item.exits and decision.grouped


@compiled
def _describe(state: State, decision: Decision) -> int:
    """Finds or adds the situation by what its leaves are, which means the same in a resumed run."""
    model, numbers = state.memory.model, state.memory.model.situation_numbers
    begin(numbers)
    push(numbers, leaf_count(decision, 0))
    fewest = _MANY
    for position in range(leaf_count(decision, 0)):
        item = leaf_item(decision, 0, position)
        barred = _is_barred(decision, item)
        fewest = fewest if barred else min(fewest, item.departures)
        for word in (item.option, chain_floor(decision, 0, position), item.departures << 1 | barred):
            push(numbers, word)
        for slot in range(slice_count(state.values.slices, item.option)):
            push(numbers, _entry_of(state, decision, position, slot))
    fresh, number = numbers.count, intern(numbers)
    if number == fresh:
        reserve(model, "situations", number + 1)
        reserve(model, "tallies", state.memory.table.values_end)
        model.situations[number].leaves = model.leaf_count
        for position in range(leaf_count(decision, 0)):
            _add_leaf(state, decision, position, number, fewest)
        model.situations[number].leaves_end = model.leaf_count
    return number


@compiled
def _entry_of(state: State, decision: Decision, position: int, slot: int) -> int:
    values = state.values
    plan_slot(state, decision, 0, slot)
    cell = values.cells[values.plans[values.plan].cells + position]
    return values.table.slab_rows[values.groups[cell.group].slab] + cell.column


@inlined
def _add_leaf(state: State, decision: Decision, position: int, situation: int, fewest: int) -> None:
    model, slices, item = state.memory.model, state.values.slices, leaf_item(decision, 0, position)
    reserve(model, "leaves", model.leaf_count + 1)
    leaf = model.leaves[model.leaf_count]
    leaf.floor, leaf.departures = chain_floor(decision, 0, position), item.departures - fewest
    leaf.barred = _is_barred(decision, item)
    leaf.terms, leaf.terms_end = model.term_count, model.term_count + slice_count(slices, item.option)
    model.leaf_count, model.term_count = model.leaf_count + 1, leaf.terms_end
    reserve(model, "terms", leaf.terms_end)
    for at in range(leaf.terms, leaf.terms_end):
        term, piece = model.terms[at], slice_of(slices, item.option, at - leaf.terms)
        term.entry, term.situation = _entry_of(state, decision, position, at - leaf.terms), situation
        term.level, term.ceiling = piece.level, piece.ceiling
        term.next_of_entry, model.tallies[term.entry].terms = model.tallies[term.entry].terms, at + 1
