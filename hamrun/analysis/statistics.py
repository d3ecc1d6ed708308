"""Estimates over seeds, with 95% percentile-bootstrap intervals. The resampling is seeded, so reports repeat."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 4_999
_NUMBERS_AT_ONCE = 5_000_000


@dataclass(frozen=True)
class Interval:
    value: float
    low: float | None  # one seed gives none
    high: float | None


def mean(sample: Sequence[float]) -> Interval:
    return _interval(np.mean, sample)


def interquartile_mean(sample: Sequence[float]) -> Interval:
    """The mean without the best and the worst quarter."""
    from scipy.stats import trim_mean

    return _interval(lambda values, axis: trim_mean(values, 0.25, axis=axis), sample)


def lead(sample: Sequence[float], other: Sequence[float]) -> Interval:
    """The difference of the means. The two are resampled apart."""
    return _interval(lambda first, second, axis: first.mean(axis) - second.mean(axis), sample, other)


def mean_band(rows: NDArray[np.float64]) -> tuple[Any, Any, Any]:
    """Each column's mean, and the ends of its interval. One row gives an interval of no width."""
    means = rows.mean(axis=0)
    return means, *(_bootstrap(np.mean, rows) if len(rows) > 1 else (means, means))


def _interval(statistic: Callable[..., Any], *samples: ArrayLike) -> Interval:
    arrays = [np.asarray(sample, float) for sample in samples]
    value = float(statistic(*arrays, axis=0))
    if min(map(len, arrays)) < 2:
        return Interval(value, None, None)
    return Interval(value, *map(float, _bootstrap(statistic, *arrays)))


def _bootstrap(statistic: Callable[..., Any], *samples: NDArray[np.float64]) -> tuple[Any, Any]:
    from scipy.stats import bootstrap  # takes most of a second, which one seed need not wait

    batch = max(1, _NUMBERS_AT_ONCE // samples[0].size)
    result = bootstrap(
        samples, statistic, n_resamples=RESAMPLES, batch=batch, vectorized=True, method="percentile", rng=0
    )
    return result.confidence_interval
