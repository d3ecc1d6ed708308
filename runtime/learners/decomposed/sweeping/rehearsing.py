"""Choosing between the model's solutions under a few discounts, by playing each in the model.

A discount stands in for the time limit, but its rate is that of training. It is too much for a policy that would be
done in time, and too little for one that waits for the limit.
"""

from __future__ import annotations

import numpy as np

from runtime.learners.decomposed.sweeping.backups import best_leaf
from runtime.learners.decomposed.sweeping.model import CountedModel
from runtime.learners.decomposed.sweeping.solving import solved
from runtime.native import Ints, Reals, Struct, entry, inlined
from runtime.native.random import Stream, uniform
from runtime.native.tables import columns_of, starts_of

_LONGEST_WAIT = 10
"""However rare cuts have become, a discounted policy may not count on more than so many of the longest episodes."""
_EPISODES, _MOST_CHOICES = 200, 2_000_000
_RARELY = 0.02


class Stage(Struct):
    model: CountedModel
    values: Reals
    starts: Ints  # [episode]: its first state
    outcomes: Ints  # sorted by entry
    firsts: Ints  # [entry], and one more: where its outcomes are among those
    onward: Reals  # [entry]: the sum of their weights
    random: Stream
    unfinished: int


def best_solution(model: CountedModel) -> tuple[Reals, float]:
    """The values to keep, and their hazard."""
    if not (model.cut_rate and model.longest):
        return solved(model, 0), 0
    hazard = max(model.cut_rate, 1 / (_LONGEST_WAIT * model.longest))
    hasty, entries = solved(model, hazard), model.table.entry_count
    starts = np.cumsum(columns_of(model.states, model.state_numbers.count, "starts")["starts"])
    outcomes = columns_of(model.outcomes, model.outcome_numbers.count, "entry", "weight")
    tallies = columns_of(model.tallies, entries, "count", "level", "terms")
    onward = np.bincount(outcomes["entry"], outcomes["weight"], entries)
    if not (starts[-1] and np.any((tallies["count"] > onward) & (tallies["level"] == 0))):  # No episode has ended.
        return hasty, hazard
    stage = Stage(
        model=model,
        starts=np.searchsorted(starts, (np.arange(_EPISODES) + 0.5) * starts[-1] / _EPISODES),
        outcomes=np.argsort(outcomes["entry"], kind="stable"),
        firsts=starts_of(np.bincount(outcomes["entry"], minlength=entries)),
        onward=onward,
        random=Stream(),
    )
    stage.values = hasty
    best, highest = (hasty, hazard), _rehearse(stage)
    # Where entries are shared among states, a rehearsal can go astray. It then shows only that a policy ends in time.
    is_exact = model.term_count == np.count_nonzero(tallies["terms"])
    for other in (0, 1 / model.longest) if is_exact else (0,):
        stage.values = solved(model, other)
        if (total := _rehearse(stage)) > highest and (other or stage.unfinished <= _RARELY * _EPISODES):
            best, highest = (stage.values, other), total
    return best


@entry
def _rehearse(stage: Stage) -> float:
    """The sum of the returns. Each episode has the same luck whatever the values."""
    model, total, stage.unfinished = stage.model, 0.0, 0
    for episode in range(_EPISODES):
        state, steps, stage.random.state = stage.starts[episode], 0.0, episode << 32
        for _ in range(_MOST_CHOICES // _EPISODES):
            leaf, lowest = best_leaf(model, stage.values, state, model.table.proof), 0
            for at in range(leaf.terms, leaf.terms_end):
                term = model.terms[at]
                total += model.tallies[term.entry].rewards / max(model.tallies[term.entry].count, 1)
                lowest = term.entry if term.level == 0 else lowest
            if not model.tallies[lowest].count:
                break
            goes_on = stage.onward[lowest] / model.tallies[lowest].count
            total -= model.initial_q * (goes_on - 1)  # Values are kept less the initial one.
            steps, state = steps + model.tallies[lowest].steps / model.tallies[lowest].count, _next(stage, lowest)
            if state < 0 or steps >= model.longest:
                break
        stage.unfinished += state >= 0
    return total


@inlined
def _next(stage: Stage, lowest: int) -> int:
    """Only a leaf's lowest slice has counted all its outcomes. -1 is the end."""
    luck = uniform(stage.random) * stage.model.tallies[lowest].count
    for at in stage.outcomes[stage.firsts[lowest] : stage.firsts[lowest + 1]]:
        luck -= stage.model.outcomes[at].weight
        if luck < 0:
            return stage.model.outcomes[at].state
    return -1
