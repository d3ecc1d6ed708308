"""Trajectories under random choices, from recorded states: lines 19 to 35 of the paper's Algorithm 1.

The choices do not depend on Q, so whole batches of trajectories can be drawn before any update is made.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime.learners.mbpi.model import END, Arrivals
from runtime.learners.mbpi.models import Models, grouped
from runtime.learners.mbpi.options import Simulated
from runtime.learners.mbpi.replaying import ANY, Minibatch, Replayer, looked_at


def simulate(
    replayer: Replayer, models: Models, options: Simulated, count: int, random: np.random.Generator
) -> Minibatch:
    """At most `count` updates, one trajectory after another."""
    memory = replayer.memory
    states = memory.states(random.choice(memory.distinct_starts(), -(-count // options.depth)))
    trajectories, levels = np.arange(len(states)), []
    replayer.random.state = int(random.integers(2**63))
    for depth in range(options.depth):
        made, level, arrivals = _step(replayer, models, states, random)
        level |= {
            "discounts": options.gamma**arrivals.elapsed,
            "rates": np.full(len(states), options.depth_decay**depth),
        }
        levels.append({name: column[made] for name, column in (level | {"trajectory": trajectories}).items()})
        states, trajectories = arrivals[arrivals.choice_points >= 0], trajectories[arrivals.choice_points >= 0]

    columns: dict[str, NDArray[Any]] = {name: np.concatenate([level[name] for level in levels]) for name in levels[0]}
    trajectories = columns.pop("trajectory")
    columns["rates"] *= options.alpha / np.bincount(trajectories, columns["rates"])[trajectories]
    order = np.argsort(trajectories, kind="stable")[:count]
    return Minibatch(**{name: column[order] for name, column in columns.items()})


def _step(
    replayer: Replayer, models: Models, states: Arrivals, random: np.random.Generator
) -> tuple[NDArray[np.bool_], dict[str, NDArray[Any]], Arrivals]:
    """One transition from each state that has a leaf with a model, and which those are."""
    count = len(states)
    choices = looked_at(replayer, states, np.full(count, ANY))
    made, rewards = np.zeros(count, bool), np.zeros(count)
    arrivals = Arrivals(*(np.zeros_like(column) for column in vars(states).values()))
    arrivals.choice_points[:] = END
    for leaf, rows in grouped(choices.leaves):
        if fitted := models.of(leaf):
            prediction = fitted.predict(choices.entries[rows], choices.seen[rows], states.snapshots[rows], random)
            rows = rows[prediction.made]
            made[rows], rewards[rows] = True, prediction.rewards
            if predicted := prediction.arrivals:
                going = rows[prediction.going]
                arrivals.choice_points[going], arrivals.elapsed[going] = predicted.choice_points, predicted.elapsed
                arrivals.reals[going, : predicted.reals.shape[1]] = predicted.reals
                arrivals.snapshots[going] = predicted.snapshots
    level = {"choice_points": states.choice_points, "reals": states.reals, "picks": choices.picks, "rewards": rewards}
    return made, level | {"next_points": arrivals.choice_points, "next_reals": arrivals.reals}, arrivals
