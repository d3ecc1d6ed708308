"""Q-learning and Sarsa from one choice to the next: Q(w, c) += alpha (R + g^t V(w') - Q(w, c))."""

from __future__ import annotations

from typing import TYPE_CHECKING

from runtime.decisions import decision as moments
from runtime.decisions.decision import DIVERGED, DONE, TABLE_FULL, TOO_MANY_ALTERNATIVES, Decision
from runtime.learners.contract import Policy
from runtime.learners.picking import adjust, epsilon_greedy, highest, set_picks
from runtime.learners.rates import LARGEST_ERROR, Rates, alpha_in, epsilon_in
from runtime.learners.settings import TemporalDifference
from runtime.native import Rows, Struct, compiled, entry, inlined
from runtime.native.interner import MISSING
from runtime.values.averages import Averages, count_update
from runtime.values.joint import Columns, JointValues, encode, prepare, read_all
from runtime.values.table import Table, count_visit, is_full, make_slab
from runtime.values.traces import Traces, clear_alternatives, credit, newest_value, remember

if TYPE_CHECKING:
    from runtime.native.audit import Audit


class Agent:
    """Whoever has a Q: the whole team or, if they are independent, each thread, known by its first effector."""

    waiting: bool  # for the outcome of its last choice
    slab: int  # of that choice
    reward: float  # R since then
    discount: float  # g^t


class Memory(Struct):
    table: Table
    columns: Columns
    traces: Traces
    averages: Averages
    agents: Rows[Agent]
    agent_count: int

    def audit(self, audit: Audit) -> None:
        audit.unchanged("agent_count")
        audit.within("agents.waiting", 2 if self.traces.touches.shape[0] else 1)


class State(Struct):
    rates: Rates
    memory: Memory
    values: JointValues
    independent: bool
    clear_traces: bool


def policy(options: TemporalDifference, effectors: int, independent: bool, clear_traces: bool) -> Policy:
    agents = 2 * effectors if independent else 1  # A thread that owns several effectors is an agent of its own.
    averages = Averages(wanted=options.averaging)
    memory = Memory(table=Table(), columns=Columns(), traces=Traces(agents), averages=averages, agent_count=agents)
    memory.grow("agents", agents)
    values = JointValues(memory.table, memory.columns)
    state = State(
        rates=Rates(options), memory=memory, values=values, independent=independent, clear_traces=clear_traces
    )
    return Policy(state, decide, memory, freeze=averages.freezer(memory.table))


@entry
def decide(state: State, decision: Decision) -> int:
    memory, effectors = state.memory, len(decision.shares)
    for number in range(memory.agent_count):
        agent = memory.agents[number]
        if decision.first:
            agent.waiting, memory.traces.counts[number] = False, 0
        own_share = state.independent and decision.shared and number < effectors
        agent.reward += agent.discount * (decision.shares[number] if own_share else decision.reward)
        agent.discount *= decision.discount

    if decision.moment <= moments.LAST_CHOICE:
        for index in range(decision.runner_count if state.independent else 1):
            number, first, end = agent_for(state, decision, index)
            if decision.runners[index].choosing or not state.independent:
                if not prepare(state.values, decision, number, first, end):
                    return TOO_MANY_ALTERNATIVES
                if not _choose(state, decision, number):
                    return DIVERGED
    if decision.moment != moments.CHOOSE and not _finish(state, decision):
        return DIVERGED
    return TABLE_FULL if is_full(memory.table) else DONE


@inlined
def agent_for(state: State, decision: Decision, runner: int) -> tuple[int, int, int]:
    """The agent that picks for this runner, and the range of runners that it picks for."""
    if not state.independent:
        return 0, 0, decision.runner_count
    own = decision.runners[runner]
    return own.effector + (0 if own.alone else len(decision.shares)), runner, runner + 1


@inlined
def _choose(state: State, decision: Decision, number: int) -> bool:
    """Learns from the agent's last choice, and makes its next. False if the values have diverged."""
    values, rates, agent = state.values, state.rates, state.memory.agents[number]
    best = _weigh(values, decision)
    if agent.waiting and not rates.sarsa:
        if not _learn(state, decision, number, rates.initial_q + best):
            return False
        if rates.lambda_ or _reads(values, agent.slab):  # The update may have changed what is best here.
            best = _weigh(values, decision)
    pick = epsilon_greedy(values, decision, best, 0.0 if decision.frozen else epsilon_in(rates, decision.episode))
    set_picks(values, decision, pick)
    if agent.waiting and not _learn(state, decision, number, rates.initial_q + values.q[pick]):
        return False
    if decision.moment == moments.CHOOSE and not decision.frozen:
        if not rates.sarsa and values.q[pick] < best:
            state.memory.traces.counts[number] = 0
        _await(state, decision, number, pick)
    return True


@compiled
def _weigh(values: JointValues, decision: Decision) -> float:
    read_all(values, decision)
    adjust(values, decision)
    return highest(values)


@inlined
def _reads(values: JointValues, slab: int) -> bool:
    found = False
    for group in range(values.plans[values.plan].groups, values.plans[values.plan].groups_end):
        found |= values.groups[group].slab == slab
    return found


@compiled
def _learn(state: State, decision: Decision, number: int, next_value: float) -> bool:
    memory, rates = state.memory, state.rates
    agent = memory.agents[number]
    q = rates.initial_q + newest_value(memory.traces, number, memory.table)
    error = agent.reward + agent.discount * next_value - q
    credit(
        memory.traces, number, memory.table, alpha_in(rates, decision.episode) * error, agent.discount * rates.lambda_
    )
    agent.waiting = False
    return abs(error) < LARGEST_ERROR


@inlined
def _await(state: State, decision: Decision, number: int, pick: int) -> None:
    values, table, agent = state.values, state.memory.table, state.memory.agents[number]
    plan = values.plans[values.plan]
    cell = values.cells[plan.cells + pick]
    group = values.groups[cell.group]
    if not plan.one_view:
        encode(values, decision, pick)
    agent.slab = group.slab if group.slab != MISSING else make_slab(table, values.code, decision, group.block)
    agent.waiting, agent.reward, agent.discount = True, 0.0, 1.0
    remember(state.memory.traces, number, table, values.code, agent.slab, table.widths[group.block], cell.column)
    if state.clear_traces:
        clear_alternatives(state.memory.traces, number, table, agent.slab, table.widths[group.block])
    entry = table.slab_rows[agent.slab] + cell.column
    if cell.departures and not table.visits[entry]:  # It starts from what it was taken to be worth.
        table.values[entry] += values.q[pick] - newest_value(state.memory.traces, number, table)
    count_visit(table, entry)
    count_update(state.memory.averages, table)


@compiled
def _finish(state: State, decision: Decision) -> bool:
    """With no next choice in sight after a truncation, the last one stands in for it, and so still learns its cost."""
    memory, sound = state.memory, True
    for number in range(memory.agent_count):
        if memory.agents[number].waiting:
            own = state.rates.initial_q + newest_value(memory.traces, number, memory.table)
            sound &= _learn(state, decision, number, 0.0 if decision.moment == moments.ENDED else own)
    return sound
