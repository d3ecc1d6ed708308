"""Each Qj moves toward Rj + g^t Qj(w', c'), with c' the joint choice, and each of its slices toward its share of that.

A reward belongs to the lowest level that the thread has been at since its choice. So does the next choice's slice
of any higher level: what a newly called machine will earn is part of its caller's completion.
"""

from __future__ import annotations

from runtime.decisions import decision as moments
from runtime.decisions.decision import Decision, leaf_item
from runtime.learners.decomposed.coordination import position
from runtime.learners.decomposed.factors import chain_floor, plan_slot
from runtime.learners.decomposed.state import State
from runtime.learners.rates import LARGEST_ERROR, alpha_in
from runtime.native import compiled, entry, inlined, reserve
from runtime.values.averages import count_update
from runtime.values.joint import encode
from runtime.values.slices import ABOVE_ALL, slice_count, slice_of
from runtime.values.table import count_visit, make_slab
from runtime.values.traces import fade, move, newest_value, remember, touched_value

IDLE = -1


@entry
def learn(state: State, decision: Decision) -> int:
    """Updates every waiting agent toward the graph's present picks. Returns whether the values are still finite."""
    memory, effectors, sound = state.memory, len(decision.floors), True
    if not memory.agent_count:
        return True
    # An agent's first effector is its own name, and need not be its lowest. Idle ones hang from the extra entry.
    reserve(state, "next_effectors", 2 * effectors + 1)
    heads = state.next_effectors[effectors:]
    heads[: effectors + 1] = IDLE
    for effector in range(effectors):
        head = memory.agents[effector] if memory.agents[effector] != IDLE else effectors
        state.next_effectors[effector], heads[head] = heads[head], effector
    for agent in range(effectors):
        if heads[agent] != IDLE:
            state.amount_count = 0
            for head in (agent, effectors):
                effector = heads[head]
                while effector != IDLE:
                    _add_outcome(state, decision, agent, effector, 1.0 if head == agent else 1 / memory.agent_count)
                    effector = state.next_effectors[effector]
            sound &= _correct(state, decision, agent)
    memory.agent_count = 0
    return sound


@compiled
def _add(state: State, level: int, value: float) -> None:
    for at in range(state.amount_count):
        if state.amounts[at].level == level:
            state.amounts[at].value += value
            return
    reserve(state, "amounts", state.amount_count + 1)
    state.amounts[state.amount_count].level, state.amounts[state.amount_count].value = level, value
    state.amount_count += 1


@inlined
def _floor_at_pick(state: State, decision: Decision, effector: int) -> int:
    runner = decision.runner_of[effector] if decision.moment <= moments.LAST_CHOICE else IDLE
    if runner == IDLE:
        return decision.floors[effector]
    return min(decision.floors[effector], chain_floor(decision, runner, state.graph.variables[runner].pick))


@inlined
def _add_outcome(state: State, decision: Decision, agent: int, effector: int, weight: float) -> None:
    """What one effector has earned, and its share of what its thread expects from here."""
    own = state.memory.agents[effector] == agent  # What an idle effector brings lies outside the agent's calls.
    at = decision.last_earnings[effector]
    while at >= 0:
        _add(state, decision.earnings[at].floor * own, weight * decision.earnings[at].reward)
        at = decision.earnings[at].previous
    runner = decision.runner_of[effector]
    if decision.moment > moments.LAST_CHOICE or runner == IDLE:
        return
    graph, component, floor = state.graph, state.components[runner], _floor_at_pick(state, decision, effector) * own
    weight *= decision.discount
    _add(state, 0, weight * state.rates.initial_q / len(decision.floors))
    option, at = leaf_item(decision, runner, graph.variables[runner].pick).option, position(graph, runner)
    for slot in range(slice_count(state.values.slices, option)):
        value = graph.numbers[component.values + slot * graph.factors[runner].count + at] / component.effectors
        _add(state, min(floor, slice_of(state.values.slices, option, slot).level), weight * value)


@inlined
def _correct(state: State, decision: Decision, agent: int) -> bool:
    memory, traces, table = state.memory, state.memory.traces, state.memory.table
    # With no next choice in sight after a truncation, the last one stands in for it.
    weight = decision.discount - 1 if decision.moment == moments.STRANDED else -1.0
    _add(state, 0, weight * memory.initials[agent])
    first = memory.firsts[agent]
    for at in range(first + 1, traces.counts[agent] + 1):
        if at == traces.counts[agent] or traces.touches[at, agent].term == 0:
            _add(state, traces.touches[first, agent].level, weight * touched_value(traces, agent, table, first, at))
            first = at

    alpha, floor = alpha_in(state.rates, decision.episode), _floor_at_pick(state, decision, agent)
    level, ceiling, error, sound = -1, -1, 0.0, True
    for at in range(traces.counts[agent]):
        touch = traces.touches[at, agent]
        if touch.level != level or touch.ceiling != ceiling:
            level, ceiling, error = touch.level, touch.ceiling, 0.0
            for each in range(state.amount_count):
                error += state.amounts[each].value if level <= state.amounts[each].level < ceiling else 0.0
            sound &= abs(error) < LARGEST_ERROR
        move(table, touch, alpha * error * touch.eligibility)
        if floor < level:  # That part of the choice is over.
            touch.eligibility = 0.0
        elif floor < ceiling:
            touch.ceiling = ABOVE_ALL
    fade(traces, agent, decision.discount * state.rates.lambda_)
    return sound


@entry
def await_outcome(state: State, decision: Decision) -> int:
    """Notes the weights behind the graph's picks."""
    memory, traces = state.memory, state.memory.traces
    for effector in range(len(memory.agents)):
        runner = decision.runner_of[effector]
        agent = decision.runners[runner].effector if runner != IDLE else IDLE
        if agent != memory.agents[effector]:  # Traces end where a thread gains or loses an effector.
            traces.counts[effector] = 0
            for involved in (agent, memory.agents[effector]):
                if involved != IDLE:
                    traces.counts[involved] = 0
        memory.agents[effector] = agent
    memory.agent_count = decision.runner_count
    for runner in range(decision.runner_count):
        agent, option = (
            decision.runners[runner].effector,
            leaf_item(decision, runner, decision.runners[runner].pick).option,
        )
        memory.firsts[agent] = traces.counts[agent]
        memory.initials[agent] = state.rates.initial_q * state.components[runner].effectors / len(memory.agents)
        for slot in range(slice_count(state.values.slices, option)):
            _touch_slice(state, decision, runner, option, slot)
    count_update(memory.averages, memory.table)
    return 0


@inlined
def _touch_slice(state: State, decision: Decision, runner: int, option: int, slot: int) -> None:
    values, table, traces, graph = state.values, state.memory.table, state.memory.traces, state.graph
    agent, at, piece = decision.runners[runner].effector, position(graph, runner), slice_of(values.slices, option, slot)
    plan_slot(state, decision, runner, slot)
    cell = values.cells[values.plans[values.plan].cells + at]
    block = values.groups[cell.group].block
    encode(values, decision, at)
    slab = make_slab(table, values.code, decision, block)
    remember(traces, agent, table, values.code, slab, table.widths[block], cell.column)
    for each in range(traces.newest[agent], traces.counts[agent]):
        traces.touches[each, agent].level, traces.touches[each, agent].ceiling = piece.level, piece.ceiling
    entry_number = table.slab_rows[slab] + cell.column
    if (
        slot == 0 and cell.departures and not table.visits[entry_number]
    ):  # It starts from what it was taken to be worth.
        table.values[entry_number] += graph.numbers[state.components[runner].values + at] - newest_value(
            traces, agent, table
        )
    count_visit(table, entry_number)
