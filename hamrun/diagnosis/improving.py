"""The return was still rising when training stopped. The log of episodes tells."""

from __future__ import annotations

import numpy as np

from hamrun.diagnosis.case import Case
from hamrun.diagnosis.finding import Finding

_PARTS, _FEWEST_EPISODES = 5, 5
_TRENDS = {5: 0.001, 3: 0.05}
"""Over the last so many parts, the return must rise with at most this chance of a false alarm."""
_LEAST_SHARE = 0.05
"""Of the whole rise. Many episodes make even a slight one certain."""


def improving(case: Case) -> Finding | None:
    record = case.record
    if record.settings.options.get("learner.epsilon_halflife"):  # Exploring less raises the return too.
        return None
    ends = np.cumsum(record.log["steps"])
    parts = np.split(record.log["reward"], np.searchsorted(ends, record.steps * np.arange(1, _PARTS) / _PARTS, "right"))
    *_, before, last = parts
    if min(len(before), len(last)) < _FEWEST_EPISODES:
        return None
    *means, latest = [part.mean() for part in parts if len(part)]
    if latest - max(means) <= _LEAST_SHARE * (latest - min(means)):
        return None
    from scipy.stats import linregress

    for count, bar in _TRENDS.items():
        returns = np.concatenate(parts[-count:])
        if not linregress(np.arange(len(returns)), returns, alternative="greater").pvalue < bar:
            return None
    evidence = (
        f"it was still improving: the mean return rose from {before.mean():.4g} to {latest:.4g} "
        "between the last two fifths of training"
    )
    unit, total = ("steps", record.steps) if record.budget.steps else ("episodes", record.episodes)
    line = case.setup.checked.program.budget
    return Finding.at(
        line.place if line else None, "improving", evidence, f"train longer, as with --{unit} {4 * total}"
    )
