"""MAXQ's updates. A slice stays open until its machine chooses again or returns, and then moves toward its target.

Each thread is an agent, known by its first effector, and learns from its own effectors' reward.
"""

from __future__ import annotations

import numpy as np

from runtime.decisions.decision import (
    TOP_LEVEL,
    Decision,
    Reached,
    Status,
    ancestor,
    earned_within,
    has_menus,
    leaf_item,
    menu_of,
)
from runtime.decisions.transitions import Transition, extend, open_transition
from runtime.learners.contract import Policy, Problem
from runtime.learners.defaults import is_untried, start_from
from runtime.learners.maxq import acting
from runtime.learners.maxq.acting import (
    CELLS,
    MaxqActor,
    fewest_departures,
    is_inside,
    learns_slot,
    level_of,
    offset_of,
)
from runtime.learners.maxq.slicing import INNER_COMPLETION, REWARD, cut
from runtime.learners.options import TemporalDifference
from runtime.learners.schedules import Schedule, rate_at
from runtime.learners.targets import bootstrap, has_diverged, reached_while_acting
from runtime.native import Ints, Sheet, Struct, compiled, entry, inlined, reserve
from runtime.native.arrays import dtype_of
from runtime.native.audit import Audit
from runtime.native.interner import MISSING, begin, find, push
from runtime.values import q_function
from runtime.values.contract import Replacing, Traces, is_full, newest, note_surprise
from runtime.values.queries import add_query, begin_slice, forget, new_layout, place
from runtime.values.slices import ABOVE_ALL, slice_of

_NOBODY = -1
_MOST_PASSED = 512
"""Open slices of one thread, past which MAXQ-Q adds no more for states that are only passed through."""


class OpenSlice(Transition):
    """It earns what falls between the `level` and the `ceiling` of its trace."""

    alternative: int
    slot: int
    floor: int  # the lowest level since its choice
    chosen: bool  # and not just passed through


class Pending(Struct):
    traces: Traces
    slices: Sheet[OpenSlice]  # [trace, agent]
    agents: Ints  # [effector]

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("agents")
        audit.within("agents", audit.effectors, -1)
        audit.require("slices", self.traces.counts <= self.slices.shape[0])
        audit.within("slices.alternative", max(audit.alternatives, 1))
        audit.within("slices.slot", CELLS)


class State(MaxqActor):
    pending: Pending
    alpha: Schedule
    pseudo_reward: float


def policy(options: TemporalDifference, problem: Problem, pseudo_reward: float | None) -> Policy:
    agents = problem.environment.effectors
    q = q_function(problem.tiled, agents, Replacing.NONE)
    state = State(
        q,
        pending=Pending(traces=q.traces, slices=np.zeros((0, agents), dtype_of(OpenSlice)), agents=np.zeros(agents)),
        epsilon=Schedule(options.epsilon, options.epsilon_halflife),
        alpha=Schedule(options.step_size, options.alpha_halflife),
        initial_q=options.initial_q,
        all_states=pseudo_reward is not None,
        pseudo_reward=pseudo_reward or 0.0,
    )
    return Policy(
        state,
        acting.act,
        learn,
        record,
        memory=q,
        q=q,
        pending=state.pending,
        estimates=acting.estimates,
        meet_alternative=lambda stack, alternative: state.queries.slices.add(cut(stack, alternative)),
    )


@entry
def learn(state: State, decision: Decision) -> int:
    agents, counts, diverged = state.pending.agents, state.q.traces.counts, False
    if decision.first:
        counts[:], agents[:] = 0, _NOBODY
    for effector in range(len(agents)):
        for each in range(counts[agents[effector]] if agents[effector] != _NOBODY else 0):
            trace, own = state.q.traces.rows[each, agents[effector]], state.pending.slices[each, agents[effector]]
            own.reward += own.discount * earned_within(decision, effector, own.floor, trace.level, trace.ceiling)
    forget(state.queries)
    for agent in range(len(agents)):
        runner, best = decision.runner_of[agent] if has_menus(decision) else _NOBODY, MISSING
        agents[agent] = decision.runners[runner].effector if runner != _NOBODY else _NOBODY
        if counts[agent] and agents[agent] == agent and decision.runners[runner].choosing:
            state.weigh(state, decision, runner)
            best = state.items[offset_of(state, decision, runner) + menu_of(decision, runner).root].best
        diverged |= _close_slices(state, decision, agent, runner, best)
    return Status.DIVERGED if diverged else Status.DONE


@inlined
def _close_slices(state: State, decision: Decision, agent: int, runner: int, best: int) -> bool:
    """Updates those whose outcome is now known, and keeps the others. `best` is the agent's greedy item, if any."""
    q, slices, kept, diverged = state.q, state.pending.slices, 0, False
    choosing_level = level_of(state, decision, best) if best != MISSING else MISSING
    for each in range(q.traces.counts[agent]):
        trace, own = q.traces.rows[each, agent], slices[each, agent]
        own.floor = min(own.floor, decision.floors[agent])
        extend(own, decision, 0.0)
        reached, next_value, is_inner = Reached.CHOICE.value, 0.0, own.slot == INNER_COMPLETION
        if own.floor < trace.level:  # Its machine has returned.
            next_value = state.pseudo_reward if is_inner else 0.0
        elif trace.level == choosing_level and own.slot != REWARD and own.floor < trace.ceiling:
            following = state.items[offset_of(state, decision, runner) + best]
            next_value = following.inner if is_inner else following.plain
        elif decision.reached != Reached.CHOICE:
            reached = reached_while_acting(decision)
        else:
            if kept < each:
                q.traces.rows[kept, agent], slices[kept, agent] = trace, own
            kept += 1
            continue
        value = q.predict(q, agent, each) + state.initial_q * (own.slot != REWARD)
        td_target = own.reward + own.discount * bootstrap(reached, next_value, value, 0.0)
        q.update(q, agent, each, rate_at(state.alpha, decision) * (td_target - value))
        note_surprise(q, td_target - value)
        diverged |= has_diverged(td_target - value)
    q.traces.counts[agent] = kept
    return diverged


@entry
def record(state: State, decision: Decision) -> int:
    for runner in range(decision.runner_count):
        if decision.runners[runner].choosing:
            if state.all_states:
                _open_passed(state, decision, runner)
            _open_chain(state, decision, runner)
    return Status.FULL if is_full(state.q) else Status.DONE


@inlined
def _open_passed(state: State, decision: Decision, runner: int) -> None:
    """All-states updating: an alternative that is still running might as well have been chosen here."""
    q, queries, agent = state.q, state.queries, decision.runners[runner].effector
    for each in range(q.traces.counts[agent]):
        trace, own = q.traces.rows[each, agent], state.pending.slices[each, agent]
        piece = slice_of(queries.slices, own.alternative, own.slot)
        is_running = own.chosen and own.slot != REWARD and own.floor >= trace.ceiling
        if is_running and piece.sees_state and q.traces.counts[agent] < _MOST_PASSED:
            begin(queries.layout_numbers)
            for word in (own.alternative, own.slot, decision.runners[runner].rank):
                push(queries.layout_numbers, word)
            layout = find(queries.layout_numbers)
            if layout == MISSING:
                layout = new_layout(queries, 1)
                begin_slice(queries, 0, piece, decision.runners[runner].rank, -1)
                place(queries, queries.layouts[layout], 0)
            query = add_query(queries, layout, 0, runner, runner + 1)
            q.evaluate(q, queries, query, decision)
            _open(state, decision, agent, query, 0, own.alternative, own.slot, trace.ceiling).chosen = False


@inlined
def _open_chain(state: State, decision: Decision, runner: int) -> None:
    agent, leaf, query = decision.runners[runner].effector, decision.runners[runner].pick, state.query_of[runner]
    offset, root, default = offset_of(state, decision, runner), menu_of(decision, runner).root, MISSING
    for depth in range(1, leaf_item(decision, runner, leaf).depth + 1):
        at = ancestor(decision, runner, leaf, depth)
        item, own = decision.items[at], state.items[offset + at]
        for each in range(state.q.traces.counts[agent]):  # The way here may have left calls that are still open.
            earlier = state.pending.slices[each, agent]
            earlier.floor = min(earlier.floor, decision.items[item.parent].floor)
        if default == MISSING and is_untried(item.departures, fewest_departures(decision, item.parent), own.visits):
            default = offset + state.items[offset + item.parent].best
        inner_level = level_of(state, decision, at + 1) if is_inside(state, decision, at) else ABOVE_ALL
        for slot in range(CELLS):
            if learns_slot(state, decision, at, slot):
                if default != MISSING and slot == INNER_COMPLETION:
                    start_from(state.queries, CELLS * (offset + at) + slot, own.inner, state.items[default].inner)
                elif default != MISSING and slot != REWARD:
                    start_from(state.queries, CELLS * (offset + at) + slot, own.plain, state.items[default].plain)
                ceiling = min(slice_of(state.queries.slices, item.alternative, slot).ceiling, inner_level)
                _open(state, decision, agent, query, CELLS * (at - root) + slot, item.alternative, slot, ceiling)
        # A machine that chooses again has no value here, so the default's passes down to that choice.
        default = default if inner_level == level_of(state, decision, at) else MISSING


@compiled
def _open(
    state: State, decision: Decision, agent: int, query: int, cell: int, alternative: int, slot: int, ceiling: int
) -> OpenSlice:
    q = state.q
    entry = q.visit(q, state.queries, query, cell, decision)
    q.trace(q, state.queries, query, cell, decision, agent)
    reserve(state.pending, "slices", q.traces.counts[agent])
    trace, own = q.traces.rows[newest(q, agent), agent], state.pending.slices[newest(q, agent), agent]
    open_transition(own, cell, entry)
    own.alternative, own.slot, own.floor, own.chosen = alternative, slot, TOP_LEVEL, True
    trace.level, trace.ceiling = slice_of(state.queries.slices, alternative, slot).level, ceiling
    return own
