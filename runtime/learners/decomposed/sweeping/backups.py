"""Keeping each value equal to the mean of what has followed it, by small backups (van Seijen and Sutton, 2013)."""

from __future__ import annotations

import math

from runtime.learners.decomposed.sweeping.model import NOTHING, CountedModel, Leaf, Successor
from runtime.learners.defaults import is_unproven
from runtime.native import compiled, inlined
from runtime.values.table import assign, value_at

_TOLERANCE = 0.03
"""A value is passed on once it has moved by this share of the usual surprise, so sweeps die down as counts grow."""


@inlined
def value_of(model: CountedModel, leaf: Leaf) -> float:
    value = 0.0
    for at in range(leaf.terms, leaf.terms_end):
        value += value_at(model.table, model.terms[at].entry)
    return value


@inlined
def is_candidate(model: CountedModel, leaf: Leaf) -> bool:
    """An unproven leaf is worth what the default is, and so is never better."""
    tries = int(model.tallies[model.terms[leaf.terms].entry].count)
    return not leaf.barred and not is_unproven(leaf.departures, leaf.fewest, tries)


@compiled
def best_leaf(model: CountedModel, state: int) -> Leaf:
    """For its value alone, so any of those that tie will do."""
    best, highest = model.states[state].leaves, -math.inf
    for at in range(best, model.states[state].leaves_end):
        value = value_of(model, model.leaves[at])
        if value > highest and is_candidate(model, model.leaves[at]):
            best, highest = at, value
    return model.leaves[best]


@inlined
def share_of(model: CountedModel, leaf: Leaf, outcome: Successor) -> float:
    """The part of the leaf's value that falls within the outcome's slice, by the rule in `decomposed.update`."""
    value, floor = 0.0, min(outcome.floor, leaf.floor)
    for at in range(leaf.terms, leaf.terms_end):
        if outcome.level <= min(floor, model.terms[at].level) < outcome.ceiling:
            value += value_at(model.table, model.terms[at].entry)
    return value


@inlined
def add_to_total(model: CountedModel, entry: int, amount: float) -> None:
    tally = model.tallies[entry]
    tally.total += amount
    value = tally.total / tally.count
    assign(model.table, entry, value)
    if (value - tally.announced) ** 2 > _TOLERANCE**2 * model.surprises:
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
    while backups > 0 and model.first_waiting != NOTHING:
        state, leaf = model.states[model.first_waiting - 1], best_leaf(model, model.first_waiting - 1)
        model.first_waiting, state.ticket, link, backups = state.next_waiting, 0, state.outcomes, backups - 1
        while link != NOTHING:
            outcome = model.outcomes[link - 1]
            next_value = share_of(model, leaf, outcome)
            if next_value != outcome.value:
                add_to_total(model, outcome.entry, outcome.weight * (next_value - outcome.value))
                outcome.value = next_value
            link, backups = outcome.next_of_state, backups - 1
