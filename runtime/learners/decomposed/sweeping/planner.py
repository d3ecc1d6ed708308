"""One decision with a model: count the last choice's outcome, sweep, and pick optimistically."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from runtime.decisions.decision import (
    TOP_LEVEL,
    Decision,
    Status,
    chain_floor,
    earned_within,
    has_menus,
    leaf_count,
    leaf_item,
)
from runtime.learners.contract import Policy
from runtime.learners.decomposed import acting, update
from runtime.learners.decomposed.sweeping import backups, optimism
from runtime.learners.decomposed.sweeping.model import NOTHING, CountedModel, intern_state, outcome_of
from runtime.learners.decomposed.sweeping.rehearsing import best_solution
from runtime.learners.exploration import consider, none_yet
from runtime.learners.targets import bootstrap, has_diverged
from runtime.native import Ints, Struct, compiled, entry, inlined, reserve
from runtime.native.audit import LARGEST, Audit
from runtime.native.interner import MISSING, Interner, begin, intern, push
from runtime.native.tables import Tables
from runtime.values.contract import PROOF, is_full, note_surprise, usual_surprise
from runtime.values.slices import slice_count, slice_of
from runtime.values.table import Table, assign, count_visit, locate

_TOLERANCE = 0.03
"""A value is passed on once it has moved by this share of the usual surprise, so sweeps die down as counts grow."""
_FULL = "the model outgrew {:,} rows, so sweeping has stopped, and its values go on by Q-learning"


class SolvedModel(CountedModel):
    """Frozen play reads the table's values, so those are saved solved. Training's own are saved with the tallies."""

    def export(self) -> Tables:
        tables = super().export()
        if self.is_full:
            return tables
        values, hazard = best_solution(self)
        return tables | {"values": values, "kept_discount": np.array([1.0 - hazard])}


class Pending(Struct):
    stepwise: update.Pending
    taken: int  # the model's leaf whose outcome is not yet known, or MISSING

    def audit(self, audit: Audit) -> None:
        audit.within("taken", audit.beside(CountedModel).leaf_count, MISSING)


class Planner(Struct):
    q: Table
    model: CountedModel
    pending: Pending
    most_backups: int
    curiosity: float
    state: int  # of this decision
    seen: Interner  # a menu, and an entry of each row that it was read from
    states: Ints  # [seen]

    # It weighs and explores as this does, and leaves all to it once the model is full.
    stepwise: update.State
    learn_stepwise: Callable[[update.State, Decision], int]
    act_stepwise: Callable[[acting.GraphActor, Decision], int]
    record_stepwise: Callable[[update.State, Decision], int]


def planning(stepwise: update.State, most_backups: int, curiosity: float) -> Policy:
    assert isinstance(stepwise.q, Table)
    departs = curiosity and stepwise.epsilon.start  # With no `epsilon`, a default is never left.
    model = SolvedModel(stepwise.q, initial_q=stepwise.initial_q, hoped=curiosity / 3, proof=not departs)
    stepwise.q.remembered = LARGEST
    pending = Pending(stepwise=stepwise.pending, taken=MISSING)
    planner = Planner(
        q=stepwise.q,
        model=model,
        pending=pending,
        most_backups=most_backups,
        curiosity=curiosity,
        seen=Interner(),
        stepwise=stepwise,
        learn_stepwise=update.learn,
        act_stepwise=acting.act,
        record_stepwise=update.record,
    )
    return replace(
        update.policy(stepwise),
        state=planner,
        act=act,
        learn=learn,
        record=record,
        memory=model,
        pending=pending,
        estimates=None,
        notes=lambda: [_FULL.format(model.most_rows)] * model.is_full,
    )


@entry
def learn(planner: Planner, decision: Decision) -> int:
    model, pending, planner.state = planner.model, planner.pending, MISSING
    if decision.first:
        model.streak, model.cut_rate, model.longest = 0.0, decision.cut_rate, decision.longest
    if has_menus(decision) and not model.is_full:
        if planner.stepwise.weigh(planner.stepwise, decision) != Status.DONE:
            return Status.TOO_MANY_ALTERNATIVES
        planner.state = _state_of(planner, decision)
        model.states[planner.state].starts += decision.first
        if model.term_count + model.outcome_numbers.count > model.most_rows:
            _give_up(model)
    if model.is_full:
        decision.gamma = 1 - decision.hazard if decision.hazard else decision.gamma
        return planner.learn_stepwise(planner.stepwise, decision)
    if pending.taken != MISSING and not decision.first:
        if has_diverged(_count_outcome(planner, decision)):
            return Status.DIVERGED
        optimism.note_reward(model, decision)
        backups.sweep(model, planner.most_backups)
    pending.taken = MISSING
    return Status.FULL if is_full(planner.q) else Status.DONE


@compiled
def _give_up(model: CountedModel) -> None:
    """Q-learning goes on from the means, with no hope in them."""
    model.is_full = True
    for each in range(model.table.entry_count):
        tally = model.tallies[each]
        assign(model.table, each, backups.mean_of(model, tally, tally.total, model.hazard) if tally.count else 0.0)


@inlined
def _count_outcome(planner: Planner, decision: Decision) -> float:
    """Adds the target to the mean of each slice that was taken. Returns the surprise: the whole value's TD error."""
    model, discount, surprise = planner.model, decision.discount, 0.0
    taken, values, is_new = model.leaves[planner.pending.taken], planner.q.values, False
    model.tolerance = max(_TOLERANCE * usual_surprise(planner.q), 1e-5 * model.hope)
    state = bootstrap(decision.reached, planner.state, model.terms[taken.terms].state, MISSING)
    floor = bootstrap(decision.reached, decision.floors[0], TOP_LEVEL, 0)
    best = backups.best_leaf(model, values, state, model.proof) if state != MISSING else taken
    for at in range(taken.terms, taken.terms_end):
        term, tally, next_value = model.terms[at], model.tallies[model.terms[at].entry], 0.0
        reward = earned_within(decision, 0, TOP_LEVEL, term.level, term.ceiling)
        if term.level == 0:  # Values are kept less the initial one.
            reward += planner.stepwise.initial_q * (discount * (state != MISSING) - 1)
        if state != MISSING and floor >= term.level:
            outcome = outcome_of(model, term.entry, state, term.level, term.ceiling, min(floor, term.ceiling))
            next_value = backups.share_of(model, values, best, outcome)
            tally.total += outcome.weight * (next_value - outcome.value)
            outcome.weight, outcome.value = outcome.weight + discount, next_value
        td_target = reward + discount * next_value
        surprise, is_new = surprise + td_target - tally.total / max(tally.count, 1), is_new or not tally.count
        tally.count += 1
        tally.steps += decision.elapsed
        tally.rewards += reward
        count_visit(planner.q, term.entry)
        backups.add_to_total(model, term.entry, td_target)
    if not is_new:
        note_surprise(planner.q, surprise)
    return surprise


@inlined
def _state_of(planner: Planner, decision: Decision) -> int:
    """Menus are not saved with a run, so they serve only as a short cut."""
    queries, seen = planner.stepwise.queries, planner.seen
    begin(seen)
    push(seen, decision.runners[0].menu << 1 | decision.grouped)
    for number in range(queries.count - 1, -1, -1):
        query = queries.rows[number]
        for group in range(queries.layouts[query.layout].groups, queries.layouts[query.layout].groups_end):
            push(seen, locate(planner.q, queries, query, queries.groups[group].cell, decision))
    known, number = seen.count, intern(seen)
    if number == known:
        reserve(planner, "states", number + 1)
        planner.states[number] = _describe(planner, decision)
    return planner.states[number]


@compiled
def _describe(planner: Planner, decision: Decision) -> int:
    """Finds or adds the state by what its leaves are, which means the same in a resumed run."""
    model, queries, count = planner.model, planner.stepwise.queries, leaf_count(decision, 0)
    first, end = model.leaf_count, model.term_count
    reserve(model, "leaves", first + count)
    reserve(model, "tallies", planner.q.entry_count)
    for at in range(count):
        item, leaf = leaf_item(decision, 0, at), model.leaves[first + at]
        leaf.alternative, leaf.departures = item.alternative, item.departures
        leaf.floor, leaf.barred = chain_floor(decision, 0, at), item.exits and decision.grouped
        leaf.terms, leaf.terms_end = end, end + slice_count(queries.slices, item.alternative)
        end = leaf.terms_end
        reserve(model, "terms", end)
        for slot in range(leaf.terms_end - leaf.terms):
            term, piece = model.terms[leaf.terms + slot], slice_of(queries.slices, item.alternative, slot)
            term.entry = locate(planner.q, queries, queries.rows[queries.count - 1 - slot], at, decision)
            term.level, term.ceiling = piece.level, piece.ceiling
            if model.tallies[term.entry].terms == NOTHING:
                model.tallies[term.entry].announced = hope = backups.hope_at(model, term.level)
                assign(planner.q, term.entry, hope)
    return intern_state(model, first, first + count)


@entry
def act(planner: Planner, decision: Decision) -> int:
    """A leaf that has been tried n times may be better than it seems by about the usual surprise over root n."""
    model = planner.model
    if model.is_full:
        return planner.act_stepwise(planner.stepwise, decision)
    state, doubt, best = model.states[planner.state], planner.curiosity * usual_surprise(planner.q), none_yet(0)
    default_tries = 0.0
    for at in range(state.leaves, state.leaves_end):
        leaf = model.leaves[at]
        default_tries = max(default_tries, backups.tries_of(model, leaf) * (leaf.departures == leaf.fewest))
    proof = model.proof if default_tries >= PROOF else LARGEST
    for at in range(state.leaves, state.leaves_end):
        leaf, tries, bonus = model.leaves[at], math.inf, 0.0
        for term in range(leaf.terms, leaf.terms_end):
            tries = min(tries, model.tallies[model.terms[term].entry].count)
        if planner.curiosity:
            bonus = doubt / math.sqrt(tries) if tries else math.inf
        if backups.is_candidate(model, leaf, proof):
            value = backups.value_of(model, planner.q.values, leaf) + bonus
            best = consider(best, at - state.leaves, value, leaf.departures, decision.random)
    planner.stepwise.graph.variables[0].pick = best.pick
    acting.hand_over(planner.stepwise.graph, decision)
    acting.explore_alone(planner.stepwise, decision)
    return Status.DONE


@entry
def record(planner: Planner, decision: Decision) -> int:
    if planner.model.is_full:
        return planner.record_stepwise(planner.stepwise, decision)
    planner.pending.taken = planner.model.states[planner.state].leaves + decision.runners[0].pick
    return Status.DONE
