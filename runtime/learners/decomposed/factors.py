"""Reading each thread's part of Q, over its own leaves and its neighbours', into a coordination graph."""

from __future__ import annotations

from enum import IntEnum

from runtime.decisions.decision import Decision, Status, leaf_count, leaf_item, menu_of
from runtime.learners.decomposed import coordination
from runtime.learners.decomposed.coordination import Graph, position
from runtime.learners.defaults import anchor_unproven
from runtime.native import Rows, Struct, compiled, entry, inlined, reserve
from runtime.native.interner import MISSING
from runtime.values.contract import QFunction
from runtime.values.queries import Queries, ask, forget
from runtime.values.slices import slice_count, slice_of

_DEFAULT_EDGE = 2.0**-36
"""As a share of the largest value: enough to outlast rounding, and so break a tie toward the default."""
_SMALLEST_SCALE = 1e-200


class Neighbours(IntEnum):
    NAMED = 0
    ALL = 1
    NONE = 2


class Component:
    """Qj of one runner at this decision. It is also the factor, and the runner the variable, of the same number."""

    first: int  # the runner and its neighbours, as a range of copies that follow the decision's own runners
    end: int
    slots: int
    query: int  # for slot 0. Those of its other slots come before it, from the last on.
    effectors: int  # how many it owns


class Factors(Struct):
    q: QFunction
    queries: Queries
    graph: Graph
    components: Rows[Component]
    share: bool
    neighbours: int


@inlined
def picked_value(factors: Factors, runner: int, slot: int) -> float:
    """One slice of a runner's part, at the graph's picks."""
    query = factors.queries.rows[factors.components[runner].query - slot]
    return factors.queries.values[query.start + position(factors.graph, runner)]


@entry
def weigh(factors: Factors, decision: Decision) -> int:
    graph, runners = factors.graph, decision.runner_count
    forget(factors.queries)
    coordination.start(graph, runners)
    reserve(factors, "components", runners)
    for runner in range(runners):
        graph.variables[runner].count, factors.components[runner].effectors = leaf_count(decision, runner), 0
    for runner in decision.runner_of:
        if runner >= 0:
            factors.components[runner].effectors += 1
    end, has_default = runners, False
    for runner in range(runners):
        coordination.add_factor(graph)
        end = _seat_neighbours(factors, decision, runner, end)
        if not _read(factors, decision, runner):
            return Status.TOO_MANY_ALTERNATIVES
        has_default |= menu_of(decision, runner).has_default
    if has_default:
        _favour_defaults(factors, decision)
    return Status.DONE


@inlined
def _seat_neighbours(factors: Factors, decision: Decision, runner: int, first: int) -> int:
    """Lists the runner and then its neighbours, from `first` on."""
    component, slices = factors.components[runner], factors.queries.slices
    component.first, component.end, component.slots, ranked = first, first, 0, slices.ranked
    for leaf in range(leaf_count(decision, runner)):
        alternative = leaf_item(decision, runner, leaf).alternative
        component.slots = max(component.slots, slice_count(slices, alternative))
        for slot in range(slice_count(slices, alternative)):
            # The whole state says nothing of which thread is looking at it, so the rank must.
            ranked |= slice_of(slices, alternative, slot).sees_state
    _seat(factors, decision, runner, runner, ranked)
    if factors.neighbours == Neighbours.ALL:
        for other in range(decision.runner_count):
            _seat(factors, decision, runner, other, ranked)
    elif factors.neighbours == Neighbours.NAMED:
        for view in range(decision.runners[runner].first_view, decision.runners[runner].view_end):
            part = decision.parts[decision.view_parts[decision.view_starts[view]]]
            for at in range(part.neighbours, part.neighbours_end):
                _seat(factors, decision, runner, decision.runner_of[decision.neighbours[at]], ranked)
    return component.end


@compiled
def _seat(factors: Factors, decision: Decision, runner: int, other: int, ranked: bool) -> None:
    component = factors.components[runner]
    if other < 0:
        return
    for seated in range(component.first, component.end):
        if decision.runners[seated].thread == decision.runners[other].thread:
            return
    reserve(decision, "runners", component.end + 1)
    decision.runners[component.end] = decision.runners[other]
    decision.runners[component.end].rank *= ranked
    component.end += 1
    coordination.link(factors.graph, other)


@inlined
def _read(factors: Factors, decision: Decision, runner: int) -> bool:
    """The factor is the sum of the slices. False if it is too large."""
    q, queries, graph, component = factors.q, factors.queries, factors.graph, factors.components[runner]
    agent, table = 0 if factors.share else decision.runners[runner].effector, MISSING
    for slot in range(component.slots - 1, -1, -1):
        component.query = ask(queries, decision, agent, slot, component.first, component.end)
        if component.query == MISSING:
            return False
        q.evaluate(q, queries, component.query, decision)
        query, table = queries.rows[component.query], coordination.add_table(graph) if table == MISSING else table
        for cell in range(query.count):
            graph.numbers[table + cell] += queries.values[query.start + cell]
    if menu_of(decision, runner).has_default:  # Every leaf has a Qc, whose visits are the leaf's.
        query, leaves = queries.rows[component.query], leaf_count(decision, runner)
        for first in range(0, query.count, leaves):  # for each combination of the neighbours' leaves
            anchor_unproven(q, queries, query, decision, graph.numbers[table:], first, first + leaves)
    return True


@compiled
def _favour_defaults(factors: Factors, decision: Decision) -> None:
    """The factors are maximised as one sum, so the edge must suit the largest of them, in whatever unit rewards are."""
    graph, scale = factors.graph, _SMALLEST_SCALE
    for at in range(graph.number_count):
        scale = max(scale, abs(graph.numbers[at]))
    for at in range(factors.queries.end):
        scale = max(scale, abs(factors.queries.values[at]))
    for runner in range(decision.runner_count):
        factor, leaves = graph.factors[runner], leaf_count(decision, runner)
        for leaf in range(leaves):
            edge = _DEFAULT_EDGE * scale * leaf_item(decision, runner, leaf).departures
            for at in range(factor.table + leaf, factor.table + factor.count, leaves):
                graph.numbers[at] -= edge
