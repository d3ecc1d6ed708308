"""A study's results, and what they come to over the seeds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from hamrun.analysis import statistics
from hamrun.analysis.curves import Curve, band_of
from hamrun.analysis.statistics import Interval
from hamrun.studies.experiment import Experiment

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Failure:
    arm: str
    seed: int
    reason: str


@dataclass(frozen=True)
class Summary:
    """One arm, over the seeds that finished."""

    arm: str
    runs: int
    final: Interval  # the mean of the curves' last points
    final_iqm: Interval
    lead: Interval | None  # of `final`, over the next arm
    overall: Interval  # the mean of all their points
    after: Interval | None  # the mean return of the selected policies, if the runs selected
    selected: Mapping[str, int]  # how many runs selected each policy
    truncated: float  # the share of `final` that truncated episodes make up, as a mean over the seeds
    reached: int | None  # how many reached the threshold, if there is one
    steps_to_threshold: Interval | None  # among those


@dataclass(frozen=True, eq=False)
class Findings:
    experiment: Experiment = field(repr=False)
    curves: Mapping[str, Mapping[int, Curve]] = field(repr=False)  # by the arm's label and the seed; none is empty
    failures: tuple[Failure, ...]
    reused: int  # the runs that were found in the folder
    seconds: float
    path: Path

    @cached_property
    def summaries(self) -> tuple[Summary, ...]:
        labels = list(self.curves)
        return tuple(self._summary(label, following) for label, following in zip_longest(labels, labels[1:]))

    def plot(self) -> Figure:
        from hamrun.analysis.figure import draw

        experiment = self.experiment
        bands = {label: band_of(label, list(curves.values()), experiment.axis) for label, curves in self.curves.items()}
        panels = [
            (title, [bands[arm.label] for arm in experiment.arms if arm.name in names and arm.label in bands])
            for title, names in experiment.panels
        ]
        return draw(panels, experiment.axis, experiment.y_label)

    def _finals(self, label: str) -> list[float]:
        return [curve.returns[-1] for curve in self.curves[label].values()]

    def _summary(self, label: str, following: str | None) -> Summary:
        curves, finals, threshold = self.curves[label].values(), self._finals(label), self.experiment.threshold
        crossings = [] if threshold is None else [_crossing(curve, threshold) for curve in curves]
        steps = [each for each in crossings if each is not None]
        afters = [curve.after for curve in curves if curve.after is not None]
        return Summary(
            arm=label,
            runs=len(finals),
            final=statistics.mean(finals),
            final_iqm=statistics.interquartile_mean(finals),
            lead=statistics.lead(finals, self._finals(following)) if following else None,
            overall=statistics.mean([fmean(curve.returns) for curve in curves]),
            after=statistics.mean(afters) if afters else None,
            selected=dict(Counter(curve.selected for curve in curves if curve.selected).most_common()),
            truncated=fmean(curve.truncated for curve in curves),
            reached=None if threshold is None else len(steps),
            steps_to_threshold=statistics.mean(steps) if steps else None,
        )


def _crossing(curve: Curve, threshold: float) -> int | None:
    return next((steps for steps, value in zip(curve.steps, curve.returns, strict=True) if value >= threshold), None)
