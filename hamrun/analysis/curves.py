"""Learning curves: a run's episodes boiled down to a few points, and several seeds' curves to a band."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hamlang.errors import HamError, suggestion
from hamrun.analysis.statistics import mean_band
from hamrun.playing.truncation import truncated_share
from hamrun.storage.record import CurvePoint, Log

AXES = {"episodes": "episodes", "steps": "steps", "hours": "simulated hours"}
POINTS = 50
_RECENT_STRETCHES = 10

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Curve:
    """At each point: the totals so far, and the mean return there."""

    episodes: list[int]
    steps: list[int]
    returns: list[float]
    step_seconds: float | None = None
    truncated: float = 0.0  # the share of the last point that truncated episodes make up
    selected: str | None = None  # in a study that selects: the policy that the run would ship
    after: float | None = None  # and its mean return

    def along(self, axis: str) -> Reals:
        if axis == "hours":
            assert self.step_seconds
            return np.array(self.steps) * self.step_seconds / 3600
        return np.array(getattr(self, axis), float)


@dataclass(frozen=True)
class Band:
    """The mean of some seeds' curves, with its 95% interval."""

    label: str
    x: Reals
    mean: Reals
    low: Reals
    high: Reals


def require_axis(axis: str) -> None:
    if axis not in AXES:
        raise HamError(f"there is no axis '{axis}'{suggestion(axis, AXES) or '; there are ' + ', '.join(AXES)}")


def require_clock(domain: str, step_seconds: float | None) -> None:
    if not step_seconds:
        raise HamError(f"a step of the domain {domain} has no length in time: plot against episodes or steps")


def curve_of(log: Log, points: int, steps: int | None = None, step_seconds: float | None = None) -> Curve:
    """Cuts the episodes, or else these `steps`, into equal stretches. Each gives the mean of those that end in it.

    By steps, the last point is the one that gets quoted, so it has a rule of its own.
    """
    ends = np.concatenate([[0], np.cumsum(log["steps"])])
    total = steps or len(log)
    points = min(points, total)
    edges = np.array([-(-total * point // points) for point in range(1, points + 1)], int)
    counts = np.searchsorted(ends[1:], edges, side="right") if steps else edges
    if steps:
        last, counts[-1] = _last_episodes(log, counts, is_cut=ends[counts[-1]] < steps)
    counts, first = np.unique(counts, return_index=True)  # a stretch in which none ended gives no point
    counts, first = counts[counts > 0], first[counts > 0]
    starts = np.concatenate([[0], counts[:-1]])
    if steps:
        starts[-1] = last
    returns = [float(log["reward"][start:end].mean()) for start, end in zip(starts, counts, strict=True)]
    totals, truncated = edges[first] if steps else ends[counts], truncated_share(log[starts[-1] : counts[-1]])
    return Curve(counts.tolist(), totals.tolist(), returns, step_seconds, truncated)


def _last_episodes(log: Log, counts: NDArray[np.int64], is_cut: bool) -> tuple[int, int]:
    """The range of as many as usually end in a stretch, given how many had ended after each.

    A long episode is likelier to lie across a given step, so those that end in one stretch are no fair sample. A fixed
    number of them is. The episode that the total cuts off counts only if none as long has ended to stand for it.
    """
    ended, recent = int(counts[-1]), np.diff(counts, prepend=0)[-_RECENT_STRETCHES:]
    usual = round(recent[recent > 0].mean()) if recent.any() else ended
    is_longest = is_cut and ended < len(log) and log["steps"][ended] > log["steps"][:ended].max(initial=0)
    return ended - usual, ended + bool(is_longest)


def frozen_curve(points: Sequence[CurvePoint], step_seconds: float | None = None) -> Curve:
    episodes, steps = [int(point.episode) for point in points], [int(point.step) for point in points]
    truncated = points[-1].truncated / points[-1].episodes
    return Curve(episodes, steps, [point.mean_return for point in points], step_seconds, truncated)


def band_of(label: str, curves: Sequence[Curve], axis: str) -> Band:
    """It covers the stretch that every curve does, so that each point has all the seeds."""
    xs = [curve.along(axis) for curve in curves]
    end = min(x[-1] for x in xs)
    start = min(max(x[0] for x in xs), end)
    grid = np.unique(np.clip(max(xs, key=lambda x: np.count_nonzero(x <= end)), start, end))
    returns = np.array([np.interp(grid, x, curve.returns) for x, curve in zip(xs, curves, strict=True)])
    return Band(label, grid, *mean_band(returns))
