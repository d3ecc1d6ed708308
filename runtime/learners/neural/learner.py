"""One decision with a network: pick, explore, keep the choice, and train when that is due.

An *agent* is whoever has a query of its own: the team, or a thread, known by its first effector. Its transition lasts
until it chooses again.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np
from threadpoolctl import ThreadpoolController

from runtime.decisions.decision import Decision, Reached, Status, has_menus, leaf_count, leaf_item, menu_of
from runtime.learners.contract import Policy
from runtime.learners.neural import replay as memory
from runtime.learners.neural.replay import ENDED, OPEN, Observations, Replay
from runtime.learners.neural.update import Progress, Trainer, update
from runtime.learners.neural.whims import Whim, explore
from runtime.learners.targets import has_diverged
from runtime.native import Ints, Rows, Struct, compiled, entry, inlined, reserve
from runtime.native.audit import LARGEST, Audit
from runtime.native.interner import MISSING
from runtime.native.random import Stream
from runtime.values.contract import is_full
from runtime.values.network.function import Acting, Network
from runtime.values.network.units import note_value
from runtime.values.queries import Queries, Query

_HORIZON = 100
"""In choices, where no `gamma` is given."""
_RATE, _RATE_HALFLIFE = 2e-3, 20_000
"""Adam's step, which is a half after so many updates, a third after twice as many, and so on."""
_UPDATES_HALFLIFE, _FEWEST_UPDATES = 50_000, 1 / 8
"""The updates for each choice fall likewise, from 1."""
_FIRST_UPDATE = 200
_BYTES_A_LEAF = 96


class Pending(Struct):
    replay: Replay
    progress: Progress
    acting: Acting
    random: Stream  # the units' own
    whims: Rows[Whim]  # [effector]
    choices: int  # all that have been kept, also those since forgotten
    decisions: int
    steps: int
    credit: float  # the updates that are due

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("whims")
        for name in ("whims.leaf", "choices", "decisions", "steps"):
            audit.within(name, LARGEST)
        audit.within("credit", 2**10)


class State(Struct):
    network: Network
    queries: Queries
    trainer: Trainer
    pending: Pending
    observations: Observations
    epsilon: float
    apart: bool  # each thread is an agent
    fits_gamma: bool
    greedy_picks: Ints  # [runner]
    actor: Struct
    pick_greedily: Callable[[Struct, Decision], int]
    update: Callable[[Trainer, Stream, float], float]


def training(
    playing: Policy,
    queries: Queries,
    effectors: int,
    epsilon: float,
    apart: bool,
    fits_gamma: bool,
    update: Callable[[Trainer, Stream, float], float] = update,
) -> Policy:
    """From a policy that plays a `Network` greedily, through these queries."""
    network = playing.q
    assert isinstance(network, Network)
    pending = Pending(
        replay=Replay(effectors), progress=Progress(network), acting=network.acting, random=network.units.random
    )
    pending.grow("whims", effectors)
    state = State(
        network=network,
        queries=queries,
        trainer=Trainer(network, pending.replay, pending.progress),
        pending=pending,
        observations=Observations(sizes=np.zeros(effectors)),
        epsilon=epsilon,
        apart=apart,
        fits_gamma=fits_gamma,
        greedy_picks=np.zeros(effectors),
        actor=playing.state,
        pick_greedily=playing.act,
        update=update,
    )
    # Sharing such small products among threads costs more than it saves, and could change their rounding.
    import_module("scipy.linalg.cython_blas")  # Numba multiplies with this library, which must be loaded to be found.
    one_thread = partial(ThreadpoolController().select(user_api="blas").limit, limits=1)
    return replace(playing, state=state, act=act, learn=learn, pending=pending, estimates=None, running=one_thread)


@entry
def act(state: State, decision: Decision) -> int:
    status, alternatives = state.pick_greedily(state.actor, decision), state.network.encoding.alternatives
    for runner in range(decision.runner_count if status == Status.DONE else 0):
        state.greedy_picks[runner] = decision.runners[runner].pick
        if decision.runners[runner].choosing:
            first = decision.items[menu_of(decision, runner).root + 1].alternative
            whim, place = state.pending.whims[decision.runners[runner].effector], alternatives.rows[first].place
            explore(whim, decision, runner, place, state.epsilon, state.pending.choices)
    return status


@entry
def learn(state: State, decision: Decision) -> int:
    """It comes after `act`, whose queries and picks it keeps."""
    pending, replay, queries = state.pending, state.pending.replay, state.queries
    if decision.first:
        replay.latest[:] = MISSING
        if state.fits_gamma:
            choices_a_step = min(1, (pending.decisions + 1) / (pending.steps + 1))
            decision.gamma = 1 - max(decision.cut_rate, choices_a_step / _HORIZON)
    pending.steps += decision.elapsed
    pending.decisions += 1
    _add_rewards(state, decision)
    for number in range(queries.count if has_menus(decision) else 0):
        if not state.apart or decision.runners[queries.rows[number].first].choosing:
            _keep(state, decision, number)
    for latest in replay.latest[: len(replay.latest) if decision.reached != Reached.CHOICE else 0]:
        if latest != MISSING:  # With no next choice in sight, the last stands in for it.
            replay.choices[latest].next = ENDED if decision.reached == Reached.TERMINAL else latest
    while pending.credit >= 1:
        pending.credit -= 1
        rate = _RATE / (1 + pending.progress.updates / _RATE_HALFLIFE)
        if has_diverged(state.update(state.trainer, decision.random, rate)):
            return Status.DIVERGED
    return Status.FULL if is_full(state.network) else Status.DONE


@inlined
def _add_rewards(state: State, decision: Decision) -> None:
    replay = state.pending.replay
    for effector in range(len(replay.latest)):
        if replay.latest[effector] != MISSING:
            choice, reward = replay.choices[replay.latest[effector]], decision.reward
            if state.apart:
                reward = decision.shares[effector] if decision.shared else reward / len(replay.latest)
            choice.reward += choice.discount * reward
            choice.discount *= decision.discount


@compiled
def _keep(state: State, decision: Decision, number: int) -> None:
    network, pending, replay, query = state.network, state.pending, state.pending.replay, state.queries.rows[number]
    if memory.is_full(replay):
        memory.forget_older_half(replay)
    encoded = network.encoding.queries[number]
    reserve(replay, "choices", replay.count + 1)
    reserve(replay, "inputs", replay.input_count + encoded.inputs_end - encoded.inputs)
    choice = replay.choices[replay.count]
    choice.inputs, choice.state, choice.reward, choice.discount, choice.next = (
        replay.input_count,
        encoded.state,
        0,
        1,
        OPEN,
    )
    for at in range(encoded.inputs, encoded.inputs_end):
        own = replay.inputs[replay.input_count] = network.encoding.inputs[at]
        note_value(network.units.rows[own.unit], own.value)
        replay.input_count += 1
    choice.inputs_end = replay.input_count
    cell = _keep_menu(state, decision, query, choice)

    agent = decision.runners[query.first].effector if state.apart else 0
    memory.add_observation(replay, choice, state.observations, agent)
    if replay.latest[agent] != MISSING:
        replay.choices[replay.latest[agent]].next = replay.count
    replay.latest[agent] = replay.count if decision.reached == Reached.CHOICE else MISSING
    replay.count += 1
    if decision.reached == Reached.CHOICE:
        state.queries.values[query.start + cell] = 0  # The table under the network keeps no value.
        network.visit(network, state.queries, number, cell, decision)
        pending.choices += 1
        if pending.choices > _FIRST_UPDATE:
            pending.credit += max(_FEWEST_UPDATES, 1 / (1 + pending.choices / _UPDATES_HALFLIFE))


@inlined
def _keep_menu(state: State, decision: Decision, query: Query, choice: memory.Choice) -> int:
    """The cells that the agent could have picked, with its neighbours' picks as they were. Returns the one it did."""
    replay, cell, stride, choice.greedy = state.pending.replay, 0, 1, True
    for seat in range(query.first, query.end):
        runner = 0  # A seat may hold a copy of a runner, made before the picks were.
        while decision.runners[runner].thread != decision.runners[seat].thread:
            runner += 1
        cell, stride = cell + stride * decision.runners[runner].pick, stride * leaf_count(decision, runner)
        if seat == query.first or not state.apart:
            choice.greedy &= decision.runners[runner].pick == state.greedy_picks[runner]
    leaves = leaf_count(decision, query.first)
    first, count = (cell - cell % leaves, leaves) if state.apart else (0, query.count)
    memory.begin_menu(replay)
    kept, known = 0, replay.menus.count
    for at in range(first, first + count):
        is_barred = decision.grouped and leaf_item(decision, query.first, at % leaves).exits
        if at == cell or not (is_barred or state.queries.values[query.start + at] == -math.inf):
            choice.pick = kept if at == cell else choice.pick
            memory.add_to_menu(replay, state.network.encoding.outputs[query.start + at])
            kept += 1
    choice.menu = memory.end_menu(replay)
    state.network.size += _BYTES_A_LEAF * kept * (choice.menu == known)
    return cell
