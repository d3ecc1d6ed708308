"""What returns show: their means, and whether one policy is ahead of another."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hamrun.storage.record import Estimate, Log, Record, count_endings

CLEAR, SURE = 0.95, 0.99
"""Levels of confidence."""


def estimate_of(log: Log) -> Estimate | None:
    if not len(log):
        return None
    returns = log["reward"]
    error = float(returns.std(ddof=1)) / math.sqrt(len(log)) if len(log) > 1 else None
    return Estimate(float(returns.mean()), error, len(log), count_endings(log, "truncated"))


def half_width(estimate: Estimate) -> float | None:
    """Of Student's 95% interval."""
    return None if estimate.standard_error is None else estimate.standard_error * _quantile(estimate.episodes, 0.975)


def is_ahead(leads: Sequence[float], confidence: float | None = None) -> bool:
    """Student's test of paired returns or, with no `confidence`, whether their mean lead is a standard error.

    It holds as well where the seed does not decide an episode: the pairs are then merely independent.
    """
    if len(leads) < 2 or (mean := np.mean(leads)) <= 0:
        return False
    needed = _quantile(len(leads), confidence) if confidence else 0.99  # One win among ties is exactly one error.
    return bool(mean >= needed * np.std(leads, ddof=1) / math.sqrt(len(leads)))


def _quantile(count: int, confidence: float) -> float:
    from scipy.special import stdtrit  # scipy.stats would take most of a second to load

    return float(stdtrit(count - 1, confidence))


def training_range(log: Log, steps: int) -> tuple[float, float]:
    """The mean return of training in the last quarter of so many steps, less and plus its standard error."""
    first, end = np.searchsorted(np.cumsum(log["steps"]), [steps - steps // 4, steps], side="right")
    estimate = estimate_of(log[first:end])
    if estimate is None or estimate.standard_error is None:
        return -math.inf, math.inf
    return estimate.mean_return - estimate.standard_error, estimate.mean_return + estimate.standard_error


def may_have_declined(record: Record) -> bool:
    """Whether there is an earlier snapshot that training has not plainly improved on."""
    if record.earlier is None or record.earlier.steps == record.steps:
        return False
    return training_range(record.log, record.earlier.steps)[1] >= training_range(record.log, record.steps)[0]
