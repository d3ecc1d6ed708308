"""Acting epsilon-greedily on one Q over the runners' joint choice, or on one for each runner."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from runtime.decisions.decision import Decision, Status, leaf_count, leaf_item, may_exit
from runtime.learners.contract import Estimate, Policy
from runtime.learners.defaults import anchor_unproven
from runtime.learners.exploration import consider, explore, none_yet
from runtime.learners.schedules import Schedule
from runtime.native import Struct, compiled, entry, inlined
from runtime.native.interner import MISSING
from runtime.values.contract import QFunction
from runtime.values.queries import UNCUT, Queries, Query, ask, cell_of, forget, leaf_of

BARRED = -math.inf


class Actor(Struct):
    """An *agent* is whoever has a Q: the team, or each `independent` thread, known by its first effector."""

    q: QFunction
    queries: Queries  # one for each agent that chooses
    epsilon: Schedule
    initial_q: float
    independent: bool
    weighed: bool  # Learning has left the queries up to date for this decision.
    query: int  # the one that it is picking for
    weigh: Callable[[Actor, Decision], int]

    def __init__(self, q: QFunction, **fields: Any) -> None:
        super().__init__(q=q, queries=Queries(q.heads), weigh=_weigh, **fields)

    def policy(self, **parts: Any) -> Policy:
        """With no other parts, it plays what it is given."""
        return replace(Policy(self, act, memory=self.q, q=self.q, estimates=estimates, freeze=self.q.freeze), **parts)


@entry
def _weigh(actor: Actor, decision: Decision) -> int:
    return weigh(actor, decision)


@inlined
def weigh(actor: Actor, decision: Decision) -> int:
    """Leaves a query for each agent that chooses, with the values to compare and the `best` of them."""
    forget(actor.queries)
    for runner in range(decision.runner_count if actor.independent else 1):
        agent, end, own = 0, decision.runner_count, decision.runners[runner]
        if actor.independent:  # A thread that owns several effectors is an agent of its own.
            agent, end = own.effector + (0 if own.alone else len(decision.shares)), runner + 1
        if own.choosing or not actor.independent:
            number = ask(actor.queries, decision, agent, UNCUT, runner, end)
            if number == MISSING:
                return Status.TOO_MANY_ALTERNATIVES.value
            _evaluate(actor, decision, number)
    return Status.DONE.value


@inlined
def _evaluate(actor: Actor, decision: Decision, number: int) -> None:
    q, queries, query = actor.q, actor.queries, actor.queries.rows[number]
    q.evaluate(q, queries, number, decision)
    if queries.layouts[query.layout].has_default:
        anchor_unproven(q, queries, query, decision, queries.values[query.start :], 0, query.count)
    if decision.grouped:
        _bar_spinning(queries, query, decision)
    query.best = _highest(queries, query)


@inlined
def _highest(queries: Queries, query: Query) -> float:
    values, best = queries.values, BARRED
    for at in range(query.start, query.start + query.count):
        best = values[at] if values[at] > best else best
    return best


@compiled
def _bar_spinning(queries: Queries, query: Query, decision: Decision) -> None:
    """What is barred depends on the picks of earlier agents, so this one leaves its greedy pick for the next."""
    values, greedy = queries.values[query.start :], 0
    for joint_leaf in range(query.count):
        set_picks(query, decision, joint_leaf)
        for runner in range(query.first, query.end):
            if leaf_item(decision, runner, decision.runners[runner].pick).exits and not may_exit(decision, runner):
                values[joint_leaf] = BARRED
        greedy = joint_leaf if values[joint_leaf] > values[greedy] else greedy
    set_picks(query, decision, greedy)


@inlined
def set_picks(query: Query, decision: Decision, joint_leaf: int) -> None:
    query.pick = joint_leaf
    for runner in range(query.first, query.end):
        decision.runners[runner].pick = leaf_of(decision, query.first, query.end, joint_leaf, runner)


@entry
def act(actor: Actor, decision: Decision) -> int:
    if not actor.weighed and actor.weigh(actor, decision) != Status.DONE:
        return Status.TOO_MANY_ALTERNATIVES
    actor.weighed = False
    for number in range(actor.queries.count):
        if number and decision.grouped:  # Only now are the earlier agents' picks known.
            _evaluate(actor, decision, number)
        query, actor.query = actor.queries.rows[number], number
        _pick_greedily(actor.queries, query, decision, query.best)
        explore(decision, actor.epsilon, query.first, query.end, _exploit, actor)
    return Status.DONE


@inlined
def _pick_greedily(queries: Queries, query: Query, decision: Decision, highest: float) -> None:
    best, values, start = none_yet(0), queries.values, query.start
    has_default = queries.layouts[query.layout].has_default
    for leaf in range(query.count):
        if values[start + leaf] == highest:
            departures = cell_of(queries, query, leaf).departures if has_default else 0
            best = consider(best, leaf, highest, departures, decision.random)
    set_picks(query, decision, best.pick)


@compiled
def _exploit(actor: Actor, decision: Decision, first: int, end: int) -> None:
    query = actor.queries.rows[actor.query]
    values = actor.queries.values[query.start :]
    kept = values[query.pick]
    for runner in range(first, end):
        item = decision.items[decision.runners[runner].explored]
        for joint_leaf in range(query.count):
            if not item.first_leaf <= leaf_of(decision, first, end, joint_leaf, runner) < item.leaf_end:
                values[joint_leaf] = BARRED
    if _highest(actor.queries, query) == BARRED:  # Every thread drew an exit. The chain stays as it was.
        values[query.pick] = kept
    _pick_greedily(actor.queries, query, decision, _highest(actor.queries, query))


def estimates(actor: Actor, decision: Decision, runner: int) -> list[Estimate]:
    queries, q = actor.queries, actor.q
    query = next(each for at in range(queries.count) if (each := queries.rows[at]).first <= runner < each.end)
    stride = math.prod(leaf_count(decision, earlier) for earlier in range(query.first, runner))
    first = query.start + query.pick - stride * decision.runners[runner].pick
    return [
        Estimate(actor.initial_q + float(queries.values[at]), q.visits(q, int(queries.entries[at])))
        for at in range(first, first + stride * leaf_count(decision, runner), stride)
    ]
