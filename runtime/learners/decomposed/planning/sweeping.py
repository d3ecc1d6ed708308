"""Keeping each value equal to the mean of what has followed it, by small backups (van Seijen and Sutton, 2013)."""

from __future__ import annotations

import math

from runtime.learners.decomposed.planning.model import NOTHING, Leaf, Model, Outcome
from runtime.learners.picking import is_unproven
from runtime.native import Reals, compiled, inlined

_TOLERANCE = 0.03
"""A value is passed on once it has moved by this share of the usual surprise, so sweeps die down as counts grow."""


@inlined
def value_of(model: Model, values: Reals, leaf: Leaf) -> float:
    value = 0.0
    for at in range(leaf.terms, leaf.terms_end):
        value += values[model.terms[at].entry]
    return value


@inlined
def is_candidate(model: Model, leaf: Leaf) -> bool:
    """An unproven leaf is worth what the default is, and so is never better."""
    tries = int(model.tallies[model.terms[leaf.terms].entry].count)
    return not leaf.barred and not is_unproven(leaf.departures, 0, tries)


@compiled
def best_leaf(model: Model, values: Reals, situation: int) -> int:
    best, highest = model.situations[situation].leaves, -math.inf
    for at in range(best, model.situations[situation].leaves_end):
        leaf = model.leaves[at]
        if is_candidate(model, leaf):
            value = value_of(model, values, leaf)
            if value > highest:
                best, highest = at, value
    return best


@inlined
def worth_of(model: Model, values: Reals, leaf: Leaf, outcome: Outcome) -> float:
    """The part of the leaf's value that falls within the outcome's slice, by the rule in `update`."""
    worth, floor = 0.0, min(outcome.floor, leaf.floor)
    for at in range(leaf.terms, leaf.terms_end):
        if outcome.level <= min(floor, model.terms[at].level) < outcome.ceiling:
            worth += values[model.terms[at].entry]
    return worth


@inlined
def add_to_total(model: Model, values: Reals, entry: int, amount: float) -> None:
    tally = model.tallies[entry]
    tally.total += amount
    value = values[entry] = tally.total / tally.count
    if (value - tally.announced) ** 2 > _TOLERANCE**2 * model.surprises:
        tally.announced, link = value, tally.terms
        while link != NOTHING:
            _make_wait(model, model.terms[link - 1].situation)
            link = model.terms[link - 1].next_of_entry


@inlined
def _make_wait(model: Model, number: int) -> None:
    situation = model.situations[number]
    if not situation.waiting:
        situation.waiting, situation.next_waiting = True, NOTHING
        if model.first_waiting == NOTHING:
            model.first_waiting = number + 1
        else:
            model.situations[model.last_waiting - 1].next_waiting = number + 1
        model.last_waiting = number + 1


@compiled
def _back_up(model: Model, values: Reals, situation: int) -> int:
    """Passes a situation's value to the entries that have led to it, and returns how many those are."""
    leaf, link, count = model.leaves[best_leaf(model, values, situation)], model.situations[situation].outcomes, 0
    while link != NOTHING:
        outcome = model.outcomes[link - 1]
        worth = worth_of(model, values, leaf, outcome)
        if worth != outcome.worth:
            add_to_total(model, values, outcome.entry, outcome.weight * (worth - outcome.worth))
            outcome.worth = worth
        link, count = outcome.next_of_situation, count + 1
    return count


@compiled
def sweep(model: Model, values: Reals, backups: int) -> None:
    """Situations are served in the order in which they began to wait."""
    while backups > 0 and model.first_waiting != NOTHING:
        number = model.first_waiting - 1
        model.first_waiting, model.situations[number].waiting = model.situations[number].next_waiting, False
        backups -= 1 + _back_up(model, values, number)
