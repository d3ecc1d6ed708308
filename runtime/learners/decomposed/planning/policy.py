"""One decision with a model: count the last choice's outcome, sweep, and pick hopefully."""

from __future__ import annotations

import math

from runtime.decisions import decision as moments
from runtime.decisions.decision import DIVERGED, DONE, TOP_LEVEL, Decision
from runtime.learners.decomposed.planning.model import NOTHING, Model, Outcome
from runtime.learners.decomposed.planning.situations import situation_of
from runtime.learners.decomposed.planning.sweeping import (
    add_to_total,
    best_leaf,
    is_candidate,
    sweep,
    value_of,
    worth_of,
)
from runtime.learners.decomposed.state import State
from runtime.learners.rates import LARGEST_ERROR
from runtime.native import entry, inlined, reserve
from runtime.native.interner import MISSING, intern_pair
from runtime.native.random import below
from runtime.values.table import count_visit

_RECENT = 1000
"""About how many outcomes the mean surprise looks back over."""


@entry
def plan(state: State, decision: Decision) -> int:
    """Follows `weigh`, if there is a choice. Gives the model up for good at tiles, or once it has grown too large."""
    model, situation = state.memory.model, MISSING
    if decision.moment <= moments.LAST_CHOICE:
        situation = situation_of(state, decision)
        if situation == MISSING or model.term_count + model.outcome_numbers.count > state.planner.most_rows:
            model.in_use = False
            return DONE
    if model.taken != NOTHING and not decision.first:
        if not _count_outcome(state, decision, situation):
            return DIVERGED
        sweep(model, state.memory.table.values, state.planner.backups)
    model.taken = NOTHING
    if decision.moment == moments.CHOOSE:
        first = state.planner.first_leaf = model.situations[situation].leaves
        state.graph.variables[0].pick = _most_hopeful(state, decision, situation) - first
    return DONE


@inlined
def note_pick(state: State, decision: Decision) -> None:
    state.memory.model.taken = state.planner.first_leaf + decision.runners[0].pick + 1


@inlined
def _count_outcome(state: State, decision: Decision, situation: int) -> bool:
    model, table, floor = state.memory.model, state.memory.table, decision.floors[0]
    taken, surprise, discount = model.leaves[model.taken - 1], 0.0, decision.discount
    if decision.elapsed and decision.reward >= 0:  # Or else going round in circles is as good as going to the goal.
        discount = min(discount, state.planner.patience)
    if decision.moment == moments.STRANDED:  # With no next choice in sight, the last one stands in for it.
        situation, floor = model.terms[taken.terms].situation, TOP_LEVEL
    best = best_leaf(model, table.values, situation) if situation != MISSING else MISSING
    for at in range(taken.terms, taken.terms_end):
        term = model.terms[at]
        amount = _earned(decision, term.level, term.ceiling)
        if term.level == 0:  # Values are kept less the initial one.
            amount += state.rates.initial_q * (discount * (situation != MISSING) - 1)
        if situation != MISSING and floor >= term.level:
            outcome = _outcome_of(model, at, situation, min(floor, term.ceiling))
            worth = worth_of(model, table.values, model.leaves[best], outcome)
            model.tallies[term.entry].total += outcome.weight * (worth - outcome.worth)
            outcome.weight, outcome.worth = outcome.weight + discount, worth
            amount += discount * worth
        surprise += amount - table.values[term.entry]
        model.tallies[term.entry].count += 1
        count_visit(table, term.entry)
        add_to_total(model, table.values, term.entry, amount)
    model.surprise_count = min(model.surprise_count + 1, _RECENT)
    model.surprises += (surprise**2 - model.surprises) / model.surprise_count
    return abs(surprise) < LARGEST_ERROR


@inlined
def _earned(decision: Decision, level: int, ceiling: int) -> float:
    reward, at = 0.0, decision.last_earnings[0]
    while at >= 0:
        reward += decision.earnings[at].reward if level <= decision.earnings[at].floor < ceiling else 0.0
        at = decision.earnings[at].previous
    return reward


@inlined
def _outcome_of(model: Model, term_number: int, situation: int, floor: int) -> Outcome:
    term, fresh = model.terms[term_number], model.outcome_numbers.count
    levels = (term.level << 11 | term.ceiling) << 11 | floor
    number = intern_pair(model.outcome_numbers, term.entry, situation << 33 | levels)
    if number == fresh:
        reserve(model, "outcomes", number + 1)
        outcome = model.outcomes[number]
        outcome.entry, outcome.level, outcome.ceiling, outcome.floor = term.entry, term.level, term.ceiling, floor
        outcome.next_of_situation = model.situations[situation].outcomes
        model.situations[situation].outcomes = number + 1
    return model.outcomes[number]


@inlined
def _most_hopeful(state: State, decision: Decision, situation: int) -> int:
    """A leaf that has been tried n times may be better than it seems by about the usual surprise over root n.

    Ties go to the defaults, and then break at random.
    """
    model, values = state.memory.model, state.memory.table.values
    doubt = state.planner.curiosity * math.sqrt(model.surprises)
    pick, highest, ties = model.situations[situation].leaves, -math.inf, 0
    for at in range(model.situations[situation].leaves, model.situations[situation].leaves_end):
        leaf, tries = model.leaves[at], math.inf
        for term in range(leaf.terms, leaf.terms_end):
            tries = min(tries, model.tallies[model.terms[term].entry].count)
        hope = value_of(model, values, leaf)
        if state.planner.curiosity:
            hope = hope + doubt / math.sqrt(tries) if tries else math.inf
        if hope < highest or not is_candidate(model, leaf):
            continue
        if hope > highest or leaf.departures < model.leaves[pick].departures:
            pick, highest, ties = at, hope, 1
        elif leaf.departures == model.leaves[pick].departures:
            ties += 1
            pick = at if below(decision.random, ties) == 0 else pick
    return pick
