"""MAXQ's updates. A choice stays open until its machine chooses again or returns, and is then corrected."""

from __future__ import annotations

from functools import partial

import numpy as np

from runtime.decisions import decision as moments
from runtime.decisions.decision import (
    DIVERGED,
    DONE,
    TABLE_FULL,
    TOP_LEVEL,
    WHOLE_STATE,
    Decision,
    ancestor,
    leaf_count,
    leaf_item,
    may_exit,
    view_of,
)
from runtime.learners.contract import Estimate, Policy
from runtime.learners.maxq.slicing import cut
from runtime.learners.maxq.state import INNER_COMPLETION, REWARD, Memory, Open, State
from runtime.learners.maxq.worth import appraise, block_of, is_inside, level_of
from runtime.learners.picking import random_child
from runtime.learners.rates import LARGEST_ERROR, Rates, alpha_in, epsilon_in
from runtime.learners.settings import TemporalDifference
from runtime.native import call, compiled, entry, inlined, reserve
from runtime.native.arrays import dtype_of
from runtime.native.random import below, uniform
from runtime.values.slices import ABOVE_ALL, Slices, slice_count, slice_of
from runtime.values.table import Code, Table, count_visit, is_full, make_slab
from runtime.values.traces import Traces, move, touch_newest, touched_value

_NOBODY = -1
_MOST_PASSED = 512
"""Open slices of one thread, past which MAXQ-Q adds no more for states that are only passed through."""


def policy(options: TemporalDifference, effectors: int, pseudo_reward: float | None) -> Policy:
    opens, team = np.zeros((0, effectors), dtype_of(Open)), np.zeros(effectors)
    memory = Memory(table=Table(), traces=Traces(effectors), opens=opens, counts=team, agents=team)
    state = State(rates=Rates(options), memory=memory, slices=Slices(), code=Code(), appraise=appraise.address)
    state.all_states, state.pseudo_reward = pseudo_reward is not None, pseudo_reward or 0.0
    return Policy(state, decide, memory, estimates=estimates, meet_option=partial(cut, state.slices))


@entry
def decide(state: State, decision: Decision) -> int:
    memory, choosing, sound = state.memory, decision.moment <= moments.LAST_CHOICE, True
    state.appraised = _NOBODY
    if decision.first:
        memory.counts[:], memory.traces.counts[:], memory.agents[:] = 0, 0, _NOBODY
    for effector in range(len(memory.agents)):
        if memory.agents[effector] != _NOBODY:
            _earn(state, decision, memory.agents[effector], effector)
    for agent in range(len(memory.agents)):
        runner = decision.runner_of[agent] if choosing else _NOBODY
        if runner != _NOBODY and not (decision.runners[runner].choosing and decision.runners[runner].effector == agent):
            runner = _NOBODY
        if memory.counts[agent]:
            if runner != _NOBODY:
                call(state.appraise, state, decision, runner)
            sound &= _close(state, decision, agent, runner)
    for runner in range(decision.runner_count if decision.moment == moments.CHOOSE else 0):
        if decision.runners[runner].choosing:
            call(state.appraise, state, decision, runner)
            _pick(state, decision, runner)
            if not decision.frozen:
                _open_chain(state, decision, runner)
                state.appraised = _NOBODY
    for effector in range(len(memory.agents) if choosing else 0):
        runner = decision.runner_of[effector]
        memory.agents[effector] = decision.runners[runner].effector if runner != _NOBODY else _NOBODY
    return DIVERGED if not sound else TABLE_FULL if is_full(memory.table) else DONE


@inlined
def _earn(state: State, decision: Decision, agent: int, effector: int) -> None:
    at = decision.last_earnings[effector]
    while at >= 0:
        earning = decision.earnings[at]
        for each in range(state.memory.counts[agent]):
            opened = state.memory.opens[each, agent]
            if opened.level <= min(opened.floor, earning.floor) < opened.ceiling:
                opened.earned += opened.discount * earning.reward
        at = earning.previous


@inlined
def _close(state: State, decision: Decision, agent: int, runner: int) -> bool:
    """Corrects the open slices whose outcome is now known, and keeps the others."""
    memory, traces, kept, kept_touches, sound = state.memory, state.memory.traces, 0, 0, True
    for each in range(memory.counts[agent]):
        opened = memory.opens[each, agent]
        opened.floor, opened.discount = min(opened.floor, decision.floors[agent]), opened.discount * decision.discount
        known, future = _future(state, decision, opened, runner)
        if known or decision.moment != moments.CHOOSE:
            value = touched_value(traces, agent, memory.table, opened.touches, opened.touches_end)
            value += state.rates.initial_q * (opened.slot != REWARD)
            future = future if known else value  # Truncated: its own value stands in for the rest.
            error = opened.earned + opened.discount * future - value
            sound &= abs(error) < LARGEST_ERROR
            for at in range(opened.touches, opened.touches_end):
                move(memory.table, traces.touches[at, agent], alpha_in(state.rates, decision.episode) * error)
            continue
        count = opened.touches_end - opened.touches
        if kept < each:
            for offset in range(count):
                traces.touches[kept_touches + offset, agent] = traces.touches[opened.touches + offset, agent]
            opened.touches, opened.touches_end = kept_touches, kept_touches + count
            memory.opens[kept, agent] = opened
        kept, kept_touches = kept + 1, kept_touches + count
    memory.counts[agent], traces.counts[agent] = kept, kept_touches
    return sound


@inlined
def _future(state: State, decision: Decision, opened: Open, runner: int) -> tuple[bool, float]:
    """Whether the slice's outcome is known, and what it still has to come."""
    if opened.floor < opened.level:
        return True, state.pseudo_reward if opened.slot == INNER_COMPLETION else 0.0
    if decision.moment == moments.ENDED:
        return True, 0.0
    if runner == _NOBODY or opened.slot == REWARD or opened.floor >= opened.ceiling:
        return False, 0.0
    root = decision.menus[decision.runners[runner].menu].root
    best = state.worths[0].best
    if level_of(state, decision.items[best]) != opened.level:
        return False, 0.0
    return True, state.worths[best - root].inner if opened.slot == INNER_COMPLETION else state.worths[best - root].plain


@inlined
def _pick(state: State, decision: Decision, runner: int) -> None:
    root, epsilon = decision.menus[decision.runners[runner].menu].root, epsilon_in(state.rates, decision.episode)
    at = root
    while decision.items[at].end > at + 1:
        explores = not decision.frozen and uniform(decision.random) < epsilon
        at = random_child(decision, at) if explores else state.worths[at - root].best
    leaf = decision.items[at].first_leaf
    while leaf_item(decision, runner, leaf).exits and not may_exit(decision, runner):
        leaf = below(decision.random, leaf_count(decision, runner))
    decision.runners[runner].pick = leaf


@inlined
def _open_chain(state: State, decision: Decision, runner: int) -> None:
    memory, agent, leaf = state.memory, decision.runners[runner].effector, decision.runners[runner].pick
    for each in range(memory.counts[agent] if state.all_states else 0):
        opened = memory.opens[each, agent]
        running = opened.chosen and opened.slot != REWARD and opened.floor >= opened.ceiling
        if (
            running
            and slice_of(state.slices, opened.option, opened.slot).sees_state
            and memory.counts[agent] < _MOST_PASSED
        ):
            _open(state, decision, runner, opened.option, opened.slot, WHOLE_STATE, opened.ceiling)
            passed = memory.opens[memory.counts[agent] - 1, agent]
            passed.chosen, passed.level = False, memory.opens[each, agent].level

    for depth in range(1, leaf_item(decision, runner, leaf).depth + 1):
        at = ancestor(decision, runner, leaf, depth)
        item, inner_level = decision.items[at], ABOVE_ALL
        for each in range(memory.counts[agent]):  # The way here may have left calls that are still open.
            memory.opens[each, agent].floor = min(memory.opens[each, agent].floor, decision.items[item.parent].floor)
        if is_inside(state, decision, at):
            inner_level = level_of(state, decision.items[ancestor(decision, runner, leaf, depth + 1)])
        for slot in range(slice_count(state.slices, item.option) if inner_level != level_of(state, item) else 0):
            if slot != INNER_COMPLETION or state.all_states:
                ceiling = min(slice_of(state.slices, item.option, slot).ceiling, inner_level)
                _open(state, decision, runner, item.option, slot, view_of(decision, runner, item), ceiling)


@compiled
def _open(state: State, decision: Decision, runner: int, option: int, slot: int, view: int, ceiling: int) -> None:
    memory, table, agent = state.memory, state.memory.table, decision.runners[runner].effector
    block = block_of(state, decision, runner, option, slot, view)
    reserve(table, "widths", block + 1)
    table.widths[block] = 1
    slab = make_slab(table, state.code, decision, block)
    touch_newest(memory.traces, agent, table, state.code, slab, 1, 0)
    count_visit(table, table.slab_rows[slab])
    reserve(memory, "opens", memory.counts[agent] + 1)
    opened = memory.opens[memory.counts[agent], agent]
    opened.option, opened.slot, opened.chosen = option, slot, True
    opened.level, opened.ceiling, opened.floor = slice_of(state.slices, option, slot).level, ceiling, TOP_LEVEL
    opened.earned, opened.discount = 0.0, 1.0
    opened.touches, opened.touches_end = memory.traces.newest[agent], memory.traces.counts[agent]
    memory.counts[agent] += 1


def estimates(state: State, decision: Decision, runner: int) -> list[Estimate]:
    """A leaf's value to the machine that stands at the choice: Qc of each machine on the chain, and the leaf's Qr."""
    stream, state.appraised = decision.random.state, _NOBODY
    appraise(state, decision, runner)
    decision.random.state = stream  # Looking must not change what is played.
    root, found = decision.menus[decision.runners[runner].menu].root, []
    for leaf in range(leaf_count(decision, runner)):
        chain = [
            ancestor(decision, runner, leaf, depth + 1) for depth in range(leaf_item(decision, runner, leaf).depth)
        ]
        worths = [state.worths[at - root] for at in chain]
        value = float(sum(worth.plain - worth.below for worth in worths))
        reward = float(worths[-1].reward) if worths else 0.0
        found.append(Estimate(value, int(worths[-1].visits) if worths else 0, (("Qr", reward), ("Qc", value - reward))))
    return found
