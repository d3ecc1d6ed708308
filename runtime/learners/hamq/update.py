"""Q-learning and Sarsa with traces, from one choice to the next: Q(w, c) += alpha (R + g^t V(w') - Q(w, c))."""

from __future__ import annotations

from runtime.decisions.decision import Decision, Reached, Status, has_menus
from runtime.decisions.transitions import Transition, extend, open_transition
from runtime.learners.actor import Actor, weigh
from runtime.learners.contract import Policy, Problem
from runtime.learners.options import TemporalDifference
from runtime.learners.schedules import Schedule, rate_at
from runtime.learners.targets import bootstrap, has_diverged, reached_while_acting
from runtime.native import Rows, Struct, entry, inlined
from runtime.native.audit import Audit
from runtime.native.interner import MISSING
from runtime.values import q_function
from runtime.values.contract import Replacing, Traces, end_update, fade, is_full, newest, note_surprise


class Pending(Struct):
    traces: Traces
    transitions: Rows[Transition]  # [agent]. Its entry is MISSING unless it is open.

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("transitions")
        for agent, count in enumerate(self.traces.counts):
            audit.require("transitions", count or self.transitions[agent].entry == MISSING)


class State(Actor):
    pending: Pending
    alpha: Schedule
    lambda_: float
    sarsa: bool


def policy(options: TemporalDifference, problem: Problem, independent: bool, clear_traces: bool) -> Policy:
    agents = 2 * problem.environment.effectors if independent else 1
    q = q_function(problem.tiled, agents, Replacing.ALL if clear_traces else Replacing.OWN, options.averaging)
    pending = Pending(traces=q.traces)
    pending.grow("transitions", agents)
    vars(pending)["transitions"]["entry"] = MISSING
    state = State(
        q,
        pending=pending,
        independent=independent,
        epsilon=Schedule(options.epsilon, options.epsilon_halflife),
        alpha=Schedule(options.step_size, options.alpha_halflife),
        lambda_=options.trace_decay,
        initial_q=options.initial_q,
        sarsa=options.method == "sarsa",
    )
    return state.policy(learn=learn, record=record, pending=pending)


@entry
def learn(state: State, decision: Decision) -> int:
    transitions, queries, agents = state.pending.transitions, state.queries, len(state.q.traces.counts)
    for agent in range(agents):
        if decision.first:
            transitions[agent].entry, state.q.traces.counts[agent] = MISSING, 0
        has_share = state.independent and decision.shared and agent < len(decision.shares)
        extend(transitions[agent], decision, decision.shares[agent] if has_share else decision.reward)

    is_stale = diverged = False  # Stale values are weighed again, since the update may have changed what is best.
    if has_menus(decision):
        if not state.sarsa and weigh(state, decision) != Status.DONE:
            return Status.TOO_MANY_ALTERNATIVES
        for number in range(queries.count):
            query = queries.rows[number]
            taken = transitions[query.agent].entry
            if taken != MISSING:
                next_value = queries.values[query.start + query.pick] if state.sarsa else query.best
                diverged |= _update(state, decision, query.agent, decision.reached, state.initial_q + next_value)
                for at in range(query.start, query.start + query.count):
                    is_stale |= queries.entries[at] == taken
    state.weighed = has_menus(decision) and not (state.sarsa or state.lambda_ or is_stale)

    for agent in range(agents if decision.reached != Reached.CHOICE else 0):
        if transitions[agent].entry != MISSING:
            diverged |= _update(state, decision, agent, reached_while_acting(decision), 0.0)
    return Status.DIVERGED if diverged else Status.DONE


@inlined
def _update(state: State, decision: Decision, agent: int, reached: int, next_value: float) -> bool:
    """Closes the agent's transition. Returns whether the values have diverged."""
    q, transition = state.q, state.pending.transitions[agent]
    value = state.initial_q + q.predict(q, agent, newest(q, agent))
    td_target = transition.reward + transition.discount * bootstrap(reached, next_value, value, 0.0)
    change = rate_at(state.alpha, decision) * (td_target - value)
    for trace in range(q.traces.counts[agent]):
        q.update(q, agent, trace, change * q.traces.rows[trace, agent].eligibility)
    fade(q.traces, agent, transition.discount * state.lambda_)
    transition.entry = MISSING
    note_surprise(q, td_target - value)
    return has_diverged(td_target - value)


@entry
def record(state: State, decision: Decision) -> int:
    q, queries = state.q, state.queries
    for number in range(queries.count):
        query = queries.rows[number]
        if not state.sarsa and queries.values[query.start + query.pick] < query.best:  # Watkins's Q(lambda)
            q.traces.counts[query.agent] = 0
        entry = q.visit(q, queries, number, query.pick, decision)
        open_transition(state.pending.transitions[query.agent], query.pick, entry)
        q.trace(q, queries, number, query.pick, decision, query.agent)
        end_update(q)
    return Status.FULL if is_full(q) else Status.DONE
