"""Reading each thread's part of Q, over its own leaves and its neighbours', into a coordination graph."""

from __future__ import annotations

from runtime.decisions.decision import DONE, TOO_MANY_ALTERNATIVES, TOP_LEVEL, Decision, leaf_count, leaf_item
from runtime.learners.decomposed import coordination
from runtime.learners.decomposed.state import ALL, NAMED, State
from runtime.learners.picking import default_worth, is_unproven
from runtime.native import compiled, entry, inlined, reserve
from runtime.values.joint import prepare, read_all, visits_of
from runtime.values.slices import slice_count, slice_of

_DEFAULT_EDGE = 2.0**-36
"""As a share of the largest value: enough to outlast rounding, and so break a tie toward the default."""
_SMALLEST_SCALE = 1e-200


@entry
def weigh(state: State, decision: Decision) -> int:
    graph, runners = state.graph, decision.runner_count
    coordination.start(graph, runners)
    reserve(state, "components", runners)
    for runner in range(runners):
        graph.variables[runner].count, state.components[runner].effectors = leaf_count(decision, runner), 0
    for runner in decision.runner_of:
        if runner >= 0:
            state.components[runner].effectors += 1
    end, has_default = runners, False
    for runner in range(runners):
        coordination.add_factor(graph)
        end = _seat_neighbours(state, decision, runner, end)
        if not _read(state, decision, runner):
            return TOO_MANY_ALTERNATIVES
        has_default |= decision.menus[decision.runners[runner].menu].has_default
    if has_default:
        _favour_defaults(state, decision)
    return DONE


@inlined
def _seat_neighbours(state: State, decision: Decision, runner: int, first: int) -> int:
    """Lists the runner and then its neighbours, from `first` on."""
    component, own, sees_state = state.components[runner], decision.runners[runner], False
    component.first, component.end, component.slots = first, first, 0
    component.agent = 0 if state.share else own.effector
    for leaf in range(leaf_count(decision, runner)):
        option = leaf_item(decision, runner, leaf).option
        component.slots = max(component.slots, slice_count(state.values.slices, option))
        for slot in range(slice_count(state.values.slices, option)):
            sees_state |= slice_of(state.values.slices, option, slot).sees_state
    # The whole state says nothing of which thread is looking at it, so the rank must.
    ranked = state.values.slices.ranked or sees_state
    _seat(state, decision, runner, runner, ranked)
    if state.neighbours == ALL:
        for other in range(decision.runner_count):
            _seat(state, decision, runner, other, ranked)
    elif state.neighbours == NAMED:
        for view in range(decision.runners[runner].first_view, decision.runners[runner].view_end):
            part = decision.parts[decision.view_parts[decision.view_starts[view]]]
            for at in range(part.neighbours, part.neighbours_end):
                _seat(state, decision, runner, decision.runner_of[decision.neighbours[at]], ranked)
    return component.end


@compiled
def _seat(state: State, decision: Decision, runner: int, other: int, ranked: bool) -> None:
    component = state.components[runner]
    if other < 0:
        return
    for seated in range(component.first, component.end):
        if decision.runners[seated].thread == decision.runners[other].thread:
            return
    reserve(decision, "runners", component.end + 1)
    decision.runners[component.end] = decision.runners[other]
    decision.runners[component.end].rank *= ranked
    component.end += 1
    coordination.link(state.graph, other)


@inlined
def chain_floor(decision: Decision, runner: int, leaf: int) -> int:
    floor, above = TOP_LEVEL, leaf_item(decision, runner, leaf).parent
    while above >= 0:
        floor, above = min(floor, decision.items[above].floor), decision.items[above].parent
    return floor


@inlined
def plan_slot(state: State, decision: Decision, runner: int, slot: int) -> bool:
    component, state.values.slot = state.components[runner], slot
    return prepare(state.values, decision, component.agent << 10 | slot, component.first, component.end)


@inlined
def _read(state: State, decision: Decision, runner: int) -> bool:
    graph, values, component = state.graph, state.values, state.components[runner]
    size = total = 0
    for slot in range(component.slots - 1, -1, -1):  # Qc last: every leaf has one, and its visits are the leaf's.
        if not plan_slot(state, decision, runner, slot):
            return False
        if not size:
            size, total = graph.factors[runner].count, coordination.add_table(graph)
            component.values = coordination.zeros(graph, size * component.slots)
        for leaf in range(size):
            values.q[leaf] = 0.0
        read_all(values, decision)
        for leaf in range(size):
            graph.numbers[component.values + slot * size + leaf] = values.q[leaf]
            graph.numbers[total + leaf] += values.q[leaf]
    if decision.menus[decision.runners[runner].menu].has_default:
        _anchor_untried(state, runner, leaf_count(decision, runner))
    return True


@compiled
def _anchor_untried(state: State, runner: int, leaves: int) -> None:
    """As `picking` does, for each combination of the neighbours' leaves. Qc takes up the difference."""
    numbers, values, factor = state.graph.numbers, state.values, state.graph.factors[runner]
    cells = values.plans[values.plan].cells
    for first in range(0, factor.count, leaves):
        fewest, anchor = default_worth(values, numbers[factor.table :], first, first + leaves)
        for leaf in range(first, first + leaves):
            if is_unproven(values.cells[cells + leaf].departures, fewest, visits_of(values, leaf)):
                numbers[state.components[runner].values + leaf] += anchor - numbers[factor.table + leaf]
                numbers[factor.table + leaf] = anchor


@compiled
def _favour_defaults(state: State, decision: Decision) -> None:
    """The factors are maximised as one sum, so the edge must suit the largest of them, in whatever unit rewards are."""
    graph, scale = state.graph, _SMALLEST_SCALE
    for at in range(graph.number_count):
        scale = max(scale, abs(graph.numbers[at]))
    for runner in range(decision.runner_count):
        factor, leaves = graph.factors[runner], leaf_count(decision, runner)
        for leaf in range(leaves):
            edge = _DEFAULT_EDGE * scale * leaf_item(decision, runner, leaf).departures
            for at in range(factor.table + leaf, factor.table + factor.count, leaves):
                graph.numbers[at] -= edge
