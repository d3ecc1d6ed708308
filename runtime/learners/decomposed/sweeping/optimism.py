"""Deep exploration: a little-tried entry is imagined to have led to more than was ever earned.

Sweeps carry that hope to every state from which the entry can be reached (Szita and Lőrincz, 2008). It grows with the
visits that the mean entry has had. So a learner that has stopped finding anything new searches ever harder, and one in
a large problem does not get lost in it.
"""

from __future__ import annotations

import math

from runtime.decisions.decision import Decision
from runtime.learners.decomposed.sweeping.backups import add_to_total
from runtime.learners.decomposed.sweeping.model import NOTHING, CountedModel
from runtime.native import compiled, inlined

_GROWTH = 1.2
"""The hope is set afresh each time the count of choices has grown by this factor."""
_PATIENCE = 250
"""The visits of the mean entry by which the hope has grown to the best streak. It goes on to twice that."""
_STAKES = 0.1
"""On top come this many mean rewards for each root of those visits, for a prize that lies behind costs."""
_FAMILIAR = 0.005
"""An entry is hoped for until it has had this share of those visits."""


@inlined
def note_reward(model: CountedModel, decision: Decision) -> None:
    is_first = decision.reward != 0 and not model.stakes
    model.choices += 1
    model.stakes += abs(decision.reward)
    fading = decision.discount / (1 + model.hazard * decision.elapsed)
    model.streak = max(0.0, model.streak * fading + decision.reward)
    model.best_streak = max(model.best_streak, model.streak)
    if model.choices >= _GROWTH * model.hoped_at or is_first:
        _hope_afresh(model, decision)


@compiled
def _hope_afresh(model: CountedModel, decision: Decision) -> None:
    tried = visits = 0.0
    for entry in range(model.table.entry_count):
        tally = model.tallies[entry]
        tried, visits = tried + (tally.count > 0), visits + tally.count
        model.paid_level = max(model.paid_level, tally.level * (tally.rewards > 0))
        model.charged_level = max(model.charged_level, tally.level * (tally.rewards < 0))
    usual_visits, cut_share = visits / max(tried, 1), min(1, decision.cut_rate * decision.longest)
    model.hoped_at, model.familiar = model.choices, max(1, _FAMILIAR * usual_visits)
    # A model does not dawdle out of noise, so it needs a short horizon only where episodes hardly ever end.
    model.hazard = max(decision.cut_rate, decision.hazard * cut_share**2)
    if model.hoped:
        hope = model.best_streak * min(2, usual_visits / _PATIENCE)
        hope += _STAKES * math.sqrt(usual_visits) * model.stakes / model.choices
        model.hope = hope if model.stakes else 1.0  # Before any reward, it is the only scale that there is.
    for entry in range(model.table.entry_count):
        if model.tallies[entry].terms != NOTHING:
            add_to_total(model, entry, 0.0)
