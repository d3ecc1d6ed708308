"""Picking the joint choice with the highest sum of the threads' parts, and exploring from it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from runtime.decisions.decision import Decision, Status, leaf_count, leaf_item, may_exit
from runtime.learners.contract import Estimate
from runtime.learners.decomposed.coordination import (
    EVERY_FACTOR,
    WIDEST,
    Graph,
    local_sum,
    maximise,
    pick_best,
    position,
)
from runtime.learners.decomposed.factors import Factors, picked_value, weigh
from runtime.learners.exploration import explore
from runtime.learners.schedules import Schedule
from runtime.native import compiled, entry, inlined
from runtime.native.random import Stream
from runtime.values.contract import QFunction
from runtime.values.queries import Queries
from runtime.values.slices import Kind, slice_count, slice_of

_NAMES: dict[int, str] = {Kind.WHOLE: "Q", Kind.REWARD: "Qr", Kind.COMPLETION: "Qc"}


class GraphActor(Factors):
    epsilon: Schedule
    initial_q: float
    is_greedy: bool  # Learning has left the picks greedy for this decision.
    has_explored: bool
    weigh: Callable[[Factors, Decision], int]
    maximise: Callable[[Graph, Stream], int]

    def __init__(self, q: QFunction, **fields: Any) -> None:
        functions = {"weigh": weigh, "maximise": maximise}
        super().__init__(q=q, queries=Queries(q.heads), graph=Graph(widest=WIDEST), **functions, **fields)


@entry
def act(actor: GraphActor, decision: Decision) -> int:
    if not actor.is_greedy and not pick_greedily(actor, decision):
        return Status.TOO_MANY_ALTERNATIVES
    actor.is_greedy = False
    explore_alone(actor, decision)
    return Status.DONE


@inlined
def pick_greedily(actor: GraphActor, decision: Decision) -> bool:
    """False if there are too many alternatives."""
    if actor.weigh(actor, decision) != Status.DONE:
        return False
    actor.maximise(actor.graph, decision.random)
    hand_over(actor.graph, decision)
    return True


@inlined
def explore_alone(actor: GraphActor, decision: Decision) -> None:
    """Each thread explores for itself, and does its best from there with the others' picks held."""
    actor.has_explored = False
    for runner in range(decision.runner_count):
        greedy = decision.runners[runner].pick
        explore(decision, actor.epsilon, runner, runner + 1, _exploit, actor.graph)
        actor.has_explored |= decision.runners[runner].pick != greedy
    if actor.has_explored:
        hand_over(actor.graph, decision)


@compiled
def _exploit(graph: Graph, decision: Decision, runner: int, end: int) -> None:
    item = decision.items[decision.runners[runner].explored]
    pick_best(graph, decision.random, runner, EVERY_FACTOR, decision.runner_count, item.first_leaf, item.leaf_end)
    decision.runners[runner].pick = graph.variables[runner].pick


@inlined
def hand_over(graph: Graph, decision: Decision) -> None:
    """Gives the runners the graph's picks."""
    for runner in range(decision.runner_count):
        decision.runners[runner].pick = graph.variables[runner].pick
    for runner in range(decision.runner_count - 1 if decision.grouped else -1, -1, -1):
        if leaf_item(decision, runner, decision.runners[runner].pick).exits and not may_exit(decision, runner):
            _keep_one(graph, decision, decision.runners[runner].group)


@compiled
def _keep_one(graph: Graph, decision: Decision, group: int) -> None:
    """Of a group that would all exit, the member that loses least by it stays."""
    least, member, leaf = math.inf, 0, 0
    for other in range(decision.runner_count):
        variable, held = graph.variables[other], local_sum(graph, other, EVERY_FACTOR, decision.runner_count)
        for each in range(variable.count if decision.runners[other].group == group else 0):
            variable.pick = each
            loss = held - local_sum(graph, other, EVERY_FACTOR, decision.runner_count)
            if loss < least and not leaf_item(decision, other, each).exits:
                least, member, leaf = loss, other, each
        variable.pick = decision.runners[other].pick
    decision.runners[member].pick = graph.variables[member].pick = leaf


def estimates(actor: GraphActor, decision: Decision, runner: int) -> list[Estimate]:
    graph, queries, component = actor.graph, actor.queries, actor.components[runner]
    held, found, others = graph.variables[runner].pick, [], set(range(decision.runner_count)) - {runner}
    initial = actor.initial_q * component.effectors / len(decision.floors)
    for leaf in range(leaf_count(decision, runner)):
        graph.variables[runner].pick, alternative = leaf, leaf_item(decision, runner, leaf).alternative
        is_whole = slice_of(queries.slices, alternative, 0).kind == Kind.WHOLE
        parts = dict.fromkeys(["Q"] if is_whole else ["Qr", "Qc", "Qe"], 0.0)
        for slot in range(slice_count(queries.slices, alternative)):
            piece = slice_of(queries.slices, alternative, slot)
            name = _NAMES.get(piece.kind, "Qe")
            parts[name] += float(picked_value(actor, runner, slot) + initial * (piece.level == 0))
        if others:
            theirs = sum(graph.numbers[graph.factors[other].table + position(graph, other)] for other in sorted(others))
            parts["other threads"] = float(theirs + actor.initial_q - initial)
        entry = int(queries.entries[queries.rows[component.query].start + position(graph, runner)])
        found.append(Estimate(sum(parts.values()), actor.q.visits(actor.q, entry), tuple(parts.items())))
    graph.variables[runner].pick = held
    return found
