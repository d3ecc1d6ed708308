"""Each Qj moves toward Rj + g^t Qj(w', c'), with c' the joint choice, and each of its slices toward its share of that.

A reward belongs to the lowest level that the thread has been at since its choice. So does the next choice's slice
of any higher level: what a newly called machine will earn is part of its caller's completion.
"""

from __future__ import annotations

import numpy as np

from runtime.decisions.decision import Decision, Status, chain_floor, has_menus, leaf_item
from runtime.learners.contract import Policy, Problem
from runtime.learners.decomposed.acting import GraphActor, act, estimates, pick_greedily
from runtime.learners.decomposed.coordination import position
from runtime.learners.decomposed.factors import Neighbours, picked_value
from runtime.learners.decomposed.slicing import cut
from runtime.learners.options import TemporalDifference
from runtime.learners.schedules import Schedule, rate_at
from runtime.learners.targets import bootstrap, has_diverged
from runtime.native import Ints, Reals, Rows, Struct, compiled, entry, inlined, reserve
from runtime.native.audit import Audit
from runtime.values import q_function
from runtime.values.contract import Replacing, Traces, end_update, fade, is_full, newest, note_surprise
from runtime.values.slices import ABOVE_ALL, slice_count, slice_of

IDLE = -1


class Level:
    """One level's share of each term of an agent's update."""

    level: int
    reward: float
    next_value: float
    value: float


class Pending(Struct):
    """An agent here is a thread that is waiting for the outcome of its choice, known by its first effector."""

    traces: Traces
    agents: Ints  # [effector]: the agent that answers for it; IDLE if it was idle, when all of them do
    agent_count: int
    firsts: Ints  # [agent]: the first trace of its last choice
    initials: Reals  # [agent]: its share of the initial value

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("agents", "firsts", "initials")
        audit.within("agents", audit.effectors, IDLE)
        audit.count("agent_count", "agents")
        audit.within("firsts", self.traces.rows.shape[0] + 1)


class State(GraphActor):
    pending: Pending
    alpha: Schedule
    lambda_: float
    sarsa: bool
    levels: Rows[Level]
    level_count: int
    next_effectors: Ints  # links the effectors of each agent

    def __init__(self, options: TemporalDifference, problem: Problem, share: bool, neighbours: str) -> None:
        team = problem.environment.effectors
        q = q_function(problem.tiled, team, Replacing.OWN, options.averaging)
        super().__init__(
            q,
            pending=Pending(traces=q.traces, agents=np.zeros(team), firsts=np.zeros(team), initials=np.zeros(team)),
            epsilon=Schedule(options.epsilon, options.epsilon_halflife),
            alpha=Schedule(options.step_size, options.alpha_halflife),
            lambda_=options.trace_decay,
            initial_q=options.initial_q,
            sarsa=options.method == "sarsa",
            share=share,
            neighbours=Neighbours[neighbours.upper()],
            next_effectors=np.zeros(2 * team + 1),
        )
        self.queries.slices.ranked = problem.environment.ranks_effectors


def policy(state: State) -> Policy:
    return Policy(
        state,
        act,
        learn,
        record,
        memory=state.q,
        q=state.q,
        pending=state.pending,
        estimates=estimates,
        meet_alternative=lambda stack, alternative: state.queries.slices.add(cut(stack, alternative)),
        freeze=state.q.freeze,
    )


@entry
def learn(state: State, decision: Decision) -> int:
    """Updates every waiting agent toward the joint choice: the greedy one or, for Sarsa, the one that was picked."""
    pending, effectors, diverged = state.pending, len(decision.floors), False
    state.is_greedy = False
    if decision.first:
        pending.agent_count, pending.traces.counts[:] = 0, 0
    if not pending.agent_count:
        return Status.DONE
    if has_menus(decision) and not state.sarsa:
        if not pick_greedily(state, decision):
            return Status.TOO_MANY_ALTERNATIVES
        state.is_greedy = decision.runner_count > 1  # A lone thread looks again, in case the update changes its best.

    # An agent's first effector is its own name, and need not be its lowest. Idle ones hang from the extra entry.
    heads = state.next_effectors[effectors:]
    heads[:] = IDLE
    for effector in range(effectors):
        head = pending.agents[effector] if pending.agents[effector] != IDLE else effectors
        state.next_effectors[effector], heads[head] = heads[head], effector
    for agent in range(effectors):
        if heads[agent] != IDLE:
            state.level_count = 0
            for head in (agent, effectors):
                effector = heads[head]
                while effector != IDLE:
                    _add_outcome(state, decision, agent, effector, 1.0 if head == agent else 1 / pending.agent_count)
                    effector = state.next_effectors[effector]
            diverged |= _update(state, decision, agent)
    pending.agent_count = 0
    return Status.DIVERGED if diverged else Status.DONE


@inlined
def _update(state: State, decision: Decision, agent: int) -> bool:
    """Returns whether the values have diverged."""
    q, traces, diverged = state.q, state.q.traces, False
    _at(state, 0).value += state.pending.initials[agent]
    for number in range(state.pending.firsts[agent], traces.counts[agent]):
        _at(state, traces.rows[number, agent].level).value += q.predict(q, agent, number)

    reward, next_value, value = _sum_within(state, 0, ABOVE_ALL)
    note_surprise(q, reward + decision.discount * bootstrap(decision.reached, next_value, value, 0.0) - value)
    alpha, floor = rate_at(state.alpha, decision), _floor_at_pick(state, decision, agent)
    for number in range(traces.counts[agent]):
        trace = traces.rows[number, agent]
        reward, next_value, value = _sum_within(state, trace.level, trace.ceiling)
        td_target = reward + decision.discount * bootstrap(decision.reached, next_value, value, 0.0)
        q.update(q, agent, number, alpha * (td_target - value) * trace.eligibility)
        diverged |= has_diverged(td_target - value)
        if floor < trace.level:  # That part of the choice is over.
            trace.eligibility = 0.0
        elif floor < trace.ceiling:
            trace.ceiling = ABOVE_ALL
    fade(traces, agent, decision.discount * state.lambda_)
    return diverged


@inlined
def _add_outcome(state: State, decision: Decision, agent: int, effector: int, weight: float) -> None:
    """What one effector has earned, and its share of what its thread expects from here."""
    own = state.pending.agents[effector] == agent  # What an idle effector brings lies outside the agent's calls.
    at, runner = decision.last_earnings[effector], decision.runner_of[effector]
    while at >= 0:
        _at(state, decision.earnings[at].floor * own).reward += weight * decision.earnings[at].reward
        at = decision.earnings[at].previous
    if has_menus(decision) and runner != IDLE:
        slices, floor = state.queries.slices, _floor_at_pick(state, decision, effector) * own
        _at(state, 0).next_value += weight * state.initial_q / len(decision.floors)
        alternative = leaf_item(decision, runner, decision.runners[runner].pick).alternative
        for slot in range(slice_count(slices, alternative)):
            value = picked_value(state, runner, slot) / state.components[runner].effectors
            _at(state, min(floor, slice_of(slices, alternative, slot).level)).next_value += weight * value


@inlined
def _floor_at_pick(state: State, decision: Decision, effector: int) -> int:
    runner = decision.runner_of[effector] if has_menus(decision) else IDLE
    if runner == IDLE:
        return decision.floors[effector]
    return min(decision.floors[effector], chain_floor(decision, runner, decision.runners[runner].pick))


@compiled
def _at(state: State, level: int) -> Level:
    for at in range(state.level_count):
        if state.levels[at].level == level:
            return state.levels[at]
    state.level_count += 1
    reserve(state, "levels", state.level_count)
    new = state.levels[state.level_count - 1]
    new.level, new.reward, new.next_value, new.value = level, 0.0, 0.0, 0.0
    return new


@inlined
def _sum_within(state: State, level: int, ceiling: int) -> tuple[float, float, float]:
    reward = next_value = value = 0.0
    for at in range(state.level_count):
        own = state.levels[at]
        if level <= own.level < ceiling:
            reward, next_value, value = reward + own.reward, next_value + own.next_value, value + own.value
    return reward, next_value, value


@entry
def record(state: State, decision: Decision) -> int:
    q, queries, pending, counts = state.q, state.queries, state.pending, state.q.traces.counts
    if state.has_explored and not state.sarsa:  # Watkins's Q(lambda)
        counts[:] = 0
    for effector in range(len(pending.agents)):
        runner = decision.runner_of[effector]
        agent = decision.runners[runner].effector if runner != IDLE else IDLE
        if agent != pending.agents[effector]:  # Traces end where a thread gains or loses an effector.
            for involved in (effector, agent, pending.agents[effector]):
                if involved != IDLE:
                    counts[involved] = 0
        pending.agents[effector] = agent
    pending.agent_count = decision.runner_count
    for runner in range(decision.runner_count):
        agent, component = decision.runners[runner].effector, state.components[runner]
        cell = position(state.graph, runner)
        alternative = leaf_item(decision, runner, decision.runners[runner].pick).alternative
        pending.firsts[agent] = counts[agent]
        pending.initials[agent] = state.initial_q * component.effectors / len(pending.agents)
        for slot in range(slice_count(queries.slices, alternative)):
            q.visit(q, queries, component.query - slot, cell, decision)
            q.trace(q, queries, component.query - slot, cell, decision, agent)
            trace, piece = q.traces.rows[newest(q, agent), agent], slice_of(queries.slices, alternative, slot)
            trace.level, trace.ceiling = piece.level, piece.ceiling
    end_update(q)
    return Status.FULL if is_full(q) else Status.DONE
