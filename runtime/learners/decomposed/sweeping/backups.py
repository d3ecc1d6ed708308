"""Keeping each value equal to the mean of what has followed it, by small backups (van Seijen and Sutton, 2013)."""

from __future__ import annotations

import math

from runtime.learners.decomposed.sweeping.model import NOTHING, CountedModel, Leaf, Successor, Tally
from runtime.native import Reals, compiled, inlined
from runtime.values.table import assign

_FREE_HAZARD = 1e-3
"""The least for a step that costs nothing. Or else a loop of them would keep for ever what was once hoped for."""


@inlined
def value_of(model: CountedModel, values: Reals, leaf: Leaf) -> float:
    value = 0.0
    for at in range(leaf.terms, leaf.terms_end):
        value += values[model.terms[at].entry]
    return value


@inlined
def tries_of(model: CountedModel, leaf: Leaf) -> float:
    """Those of its Qc, which it shares with no other leaf of its state."""
    return model.tallies[model.terms[leaf.terms].entry].count


@inlined
def is_candidate(model: CountedModel, leaf: Leaf, proof: int) -> bool:
    """One that leaves a default needs so many tries."""
    return not leaf.barred and (leaf.departures == leaf.fewest or tries_of(model, leaf) >= proof)


@compiled
def best_leaf(model: CountedModel, values: Reals, state: int, proof: int) -> Leaf:
    """For its value alone, so any of those that tie will do."""
    best, highest = model.states[state].leaves, -math.inf
    for at in range(best, model.states[state].leaves_end):
        value = value_of(model, values, model.leaves[at])
        if value > highest and is_candidate(model, model.leaves[at], proof):
            best, highest = at, value
    return model.leaves[best]


@inlined
def share_of(model: CountedModel, values: Reals, leaf: Leaf, outcome: Successor) -> float:
    """The part of the leaf's value that falls within the outcome's slice, by the rule in `decomposed.update`."""
    value, floor = 0.0, min(outcome.floor, leaf.floor)
    for at in range(leaf.terms, leaf.terms_end):
        if outcome.level <= min(floor, model.terms[at].level) < outcome.ceiling:
            value += values[model.terms[at].entry]
    return value


@inlined
def hope_at(model: CountedModel, level: int) -> float:
    """Within calls that have only ever cost, 0 is hope enough."""
    return 0.0 if model.paid_level < level <= model.charged_level else model.hope


@inlined
def mean_of(model: CountedModel, tally: Tally, total: float, hazard: float) -> float:
    """Each step counts as that much of an imagined ending. That discounts it, and leaves the counts undiscounted."""
    endings = hazard * tally.steps
    if tally.level == 0:  # Values are kept less the initial one.
        total -= endings * model.initial_q
    return total / (tally.count + endings)


@inlined
def add_to_total(model: CountedModel, entry: int, amount: float) -> None:
    tally = model.tallies[entry]
    tally.total += amount
    value = hope = hope_at(model, tally.level)
    if tally.count:
        value = mean_of(model, tally, tally.total, max(model.hazard, _FREE_HAZARD * (tally.rewards >= 0)))
    if 0 < tally.count < model.familiar and value < hope:
        hoped = model.hoped * (1 - tally.count / model.familiar)
        value += (hope - value) * hoped / (tally.count + hoped)
    assign(model.table, entry, value)
    if abs(value - tally.announced) > model.tolerance:
        tally.announced, link = value, tally.terms
        while link != NOTHING:
            _make_wait(model, model.terms[link - 1].state)
            link = model.terms[link - 1].next_of_entry


@inlined
def _make_wait(model: CountedModel, number: int) -> None:
    state = model.states[number]
    if not state.ticket:
        state.ticket, state.next_waiting = 1, NOTHING
        if model.first_waiting == NOTHING:
            model.first_waiting = number + 1
        else:
            last = model.states[model.last_waiting - 1]
            last.next_waiting, state.ticket = number + 1, last.ticket + 1
        model.last_waiting = number + 1


@compiled
def sweep(model: CountedModel, backups: int) -> None:
    """Each waiting state, in turn, passes its value to the entries that have led to it."""
    values = model.table.values
    while backups > 0 and model.first_waiting != NOTHING:
        state = model.states[model.first_waiting - 1]
        leaf = best_leaf(model, values, model.first_waiting - 1, model.proof)
        model.first_waiting, state.ticket, link, backups = state.next_waiting, 0, state.outcomes, backups - 1
        while link != NOTHING:
            outcome = model.outcomes[link - 1]
            next_value = share_of(model, values, leaf, outcome)
            if next_value != outcome.value:
                add_to_total(model, outcome.entry, outcome.weight * (next_value - outcome.value))
                outcome.value = next_value
            link, backups = outcome.next_of_state, backups - 1
