"""Trajectories under random choices, from recorded states: lines 19 to 35 of the paper's Algorithm 1.

The choices do not depend on Q, so whole batches of trajectories can be drawn before any update is made.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime.learners.mbpi import Mbpi
from runtime.learners.mbpi.memory import Mind
from runtime.learners.mbpi.model import END, Arrivals
from runtime.learners.mbpi.models import Models, grouped, looked_at
from runtime.learners.mbpi.sweeps import ANY, Updates


def simulate(mind: Mind, models: Models, options: Mbpi, count: int, random: np.random.Generator) -> Updates:
    """At most `count` updates, one trajectory after another."""
    experience = mind.memory.experience
    states = experience.states(random.choice(experience.distinct_starts(), -(-count // options.depth)))
    trajectories, levels = np.arange(len(states)), []
    mind.random.state = int(random.integers(2**63))
    for depth in range(options.depth):
        made, level, arrivals = _step(mind, models, states, random)
        level |= {
            "discounts": options.gamma**arrivals.elapsed,
            "rates": np.full(len(states), options.depth_decay**depth),
        }
        levels.append({name: column[made] for name, column in (level | {"trajectory": trajectories}).items()})
        states, trajectories = arrivals[arrivals.sites >= 0], trajectories[arrivals.sites >= 0]

    columns: dict[str, NDArray[Any]] = {name: np.concatenate([level[name] for level in levels]) for name in levels[0]}
    trajectories = columns.pop("trajectory")
    columns["rates"] *= options.alpha / np.bincount(trajectories, columns["rates"])[trajectories]
    order = np.argsort(trajectories, kind="stable")[:count]
    return Updates(**{name: column[order] for name, column in columns.items()})


def _step(
    mind: Mind, models: Models, states: Arrivals, random: np.random.Generator
) -> tuple[NDArray[np.bool_], dict[str, NDArray[Any]], Arrivals]:
    """One transition from each state that has a leaf with a model, and which those are."""
    count = len(states)
    choices = looked_at(mind, states, np.full(count, ANY))
    made, rewards = np.zeros(count, bool), np.zeros(count)
    arrivals = Arrivals(*(np.zeros_like(column) for column in vars(states).values()))
    arrivals.sites[:] = END
    for leaf, rows in grouped(choices.leaves):
        if fitted := models.of(leaf):
            prediction = fitted.predict(choices.slabs[rows], choices.seen[rows], states.snapshots[rows], random)
            rows = rows[prediction.made]
            made[rows], rewards[rows] = True, prediction.rewards
            if predicted := prediction.arrivals:
                going = rows[prediction.going]
                arrivals.sites[going], arrivals.elapsed[going] = predicted.sites, predicted.elapsed
                arrivals.reals[going, : predicted.reals.shape[1]] = predicted.reals
                arrivals.snapshots[going] = predicted.snapshots
    level = {"sites": states.sites, "reals": states.reals, "picks": choices.picks, "rewards": rewards}
    return made, level | {"next_sites": arrivals.sites, "next_reals": arrivals.reals}, arrivals
