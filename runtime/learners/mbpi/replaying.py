"""Compiled passes over many states at once: drawing leaves, seeing states as a leaf does, and Q-learning."""

from __future__ import annotations

import numpy as np

from runtime.decisions.choice_points import restore
from runtime.decisions.decision import Reached, Status
from runtime.learners.actor import BARRED, Actor
from runtime.learners.mbpi.memory import Memory, leaf_for
from runtime.learners.mbpi.model import Arrivals, Integers
from runtime.learners.targets import bootstrap, has_diverged
from runtime.native import Ints, RealMatrix, Reals, Struct, compiled, entry, inlined
from runtime.native.random import Stream, below
from runtime.values.contract import end_update, note_surprise
from runtime.values.queries import UNCUT, ask, forget

ANY = -1
"""As a pick: at random, a leaf that has been taken in these keys, and over reals `enough` times. Or it stays so."""


class Replayer(Actor):
    memory: Memory
    random: Stream  # for drawing leaves
    enough: int


class Choices(Struct):
    """States, with a joint leaf in each."""

    choice_points: Ints
    reals: RealMatrix
    picks: Ints

    # `draw_leaves` writes:
    leaves: Ints
    entries: Ints  # where it has drawn the pick
    seen: RealMatrix


class Minibatch(Choices):
    """Transitions by columns, each with its step size."""

    rewards: Reals
    discounts: Reals
    rates: Reals
    next_points: Ints
    next_reals: RealMatrix


@compiled
def _replay(replayer: Replayer, point: int, reals: Reals, with_values: bool) -> None:
    """Leaves the state's query as the only one."""
    points = replayer.memory.buffer.points
    restore(points, point)
    for at in range(len(reals)):
        points.replayed.reals[at] = reals[at]
    if with_values:
        replayer.weigh(replayer, points.replayed)
    else:
        forget(replayer.queries)
        ask(replayer.queries, points.replayed, 0, UNCUT, 0, points.replayed.runner_count)


@entry
def learn(replayer: Replayer, batch: Minibatch) -> int:
    """Lines 27 to 31 of the paper's Algorithm 1."""
    q, queries, decision = replayer.q, replayer.queries, replayer.memory.buffer.points.replayed
    for row in range(len(batch.picks)):
        reached, next_value = max(-batch.next_points[row], 0), 0.0
        if reached == Reached.CHOICE:
            _replay(replayer, batch.next_points[row], batch.next_reals[row], True)
            next_value = replayer.initial_q + queries.rows[0].best
        _replay(replayer, batch.choice_points[row], batch.reals[row], False)
        q.trace(q, queries, 0, batch.picks[row], decision, 0)
        value = replayer.initial_q + q.predict(q, 0, 0)
        td_target = batch.rewards[row] + batch.discounts[row] * bootstrap(reached, next_value, value, 0.0)
        q.update(q, 0, 0, batch.rates[row] * (td_target - value))
        q.traces.counts[0] = 0
        end_update(q)
        note_surprise(q, td_target - value)
        if has_diverged(td_target - value):
            return Status.DIVERGED
    return Status.DONE


def looked_at(replayer: Replayer, states: Arrivals, picks: Integers) -> Choices:
    count, buffer = len(states), replayer.memory.buffer
    unknown = {"leaves": np.full(count, ANY), "entries": np.zeros(count), "seen": np.zeros((count, buffer.widest))}
    choices = Choices(choice_points=states.choice_points, reals=states.reals, picks=picks, **unknown)
    buffer.prepare()
    draw_leaves(replayer, choices)
    return choices


@entry
def draw_leaves(replayer: Replayer, choices: Choices) -> None:
    memory, queries = replayer.memory, replayer.queries
    for row in range(len(choices.picks)):
        drawing, tried = choices.picks[row] == ANY, 0
        _replay(replayer, choices.choice_points[row], choices.reals[row], drawing)
        for pick in range(queries.rows[0].count if drawing else 0):
            if queries.values[pick] != BARRED and _has_model(replayer, pick):
                tried += 1
                if below(replayer.random, tried) == 0:
                    choices.picks[row], choices.entries[row] = pick, queries.entries[pick]
        if choices.picks[row] != ANY:
            choices.leaves[row] = _leaf_for(replayer, choices.picks[row])
            for at in range(min(memory.seen_count, choices.seen.shape[1])):
                choices.seen[row, at] = memory.seen[at]


@inlined
def _has_model(replayer: Replayer, pick: int) -> bool:
    visits = replayer.q.visits(replayer.q, replayer.queries.entries[pick])
    if 0 < visits < replayer.enough:
        _leaf_for(replayer, pick)
        return replayer.memory.seen_count == 0
    return visits > 0


@inlined
def _leaf_for(replayer: Replayer, pick: int) -> int:
    memory = replayer.memory
    return leaf_for(memory, replayer.queries, replayer.queries.rows[0], pick, memory.buffer.points.replayed)
