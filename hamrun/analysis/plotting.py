"""Learning curves of runs. Those that differ only in their seed make one band."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from hamlang.errors import HamError
from hamlang.values import show
from hamrun.analysis.curves import POINTS, Curve, band_of, curve_of, frozen_curve, require_axis, require_clock
from hamrun.playing.truncation import MUCH
from hamrun.storage.reader import as_record
from hamrun.storage.record import Record
from runtime.setup import require_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Subject = str | Path | Record

logger = logging.getLogger("hamrun")


def plot(
    runs: Subject | Iterable[Subject],
    *,
    x: str = "episodes",
    points: int = POINTS,
    frozen: bool = False,
    out: str | Path | None = None,
) -> Figure:
    """A matplotlib figure of the return in training, against `x`: episodes, steps or hours.

    With `frozen`, it shows the evaluations that `evaluate_every` made in its place.
    """
    from hamrun.analysis import figure

    require_axis(x)
    require_count("points", points)
    groups: dict[str, list[Record]] = defaultdict(list)
    for run in [runs] if isinstance(runs, Subject) else runs:
        record = as_record(run)
        name = record.program if run is record else run
        if frozen and not record.evaluations:
            raise HamError(f"{name}: has no frozen evaluations; train with --evaluate-every")
        if not record.episodes:
            raise HamError(f"{name}: no episode has ended yet, so there is no curve")
        groups[repr((list(record.sources.values()), sorted(_traits(record).items())))].append(record)
    if not groups:
        raise HamError("there is no run to plot")
    bands = []
    for label, group in zip(_labels([group[0] for group in groups.values()]), groups.values(), strict=True):
        curves = _curves(group, x, points, frozen)
        bands.append(band_of(label + f" ({len(group)} runs)" * (len(group) > 1), curves, x))
        if (share := fmean(curve.truncated for curve in curves)) >= MUCH:
            logger.warning("%s: truncated episodes make up %.0f%% of the last point", label, 100 * share)
        unfinished = max(1 - record.log["steps"].sum() / record.steps if record.steps else 0 for record in group)
        if not frozen and unfinished > 1 / points:
            message = "%s: %.0f%% of a run's steps are in no finished episode, so the curve leaves them out"
            logger.warning(message, label, 100 * unfinished)
    drawn = figure.draw([("", bands)], x)
    if out is not None:
        figure.save(drawn, Path(out))
    return drawn


def _curves(group: Sequence[Record], axis: str, points: int, frozen: bool) -> list[Curve]:
    """Cut to the shortest run, so that all are averaged over the same stretches."""
    step_seconds = None
    if axis == "hours":
        domain = group[0].settings.domain
        is_foreign = domain.endswith(".py") or domain in ("gymnasium", "pettingzoo")  # whose Python a plot never runs
        require_clock(domain, step_seconds := None if is_foreign else group[0].domain_alone().step_seconds)
    if frozen:
        return [frozen_curve(record.evaluations, step_seconds) for record in group]
    if axis == "episodes":
        episodes = min(record.episodes for record in group)
        return [curve_of(record.log[:episodes], points) for record in group]
    steps = max(min(record.steps for record in group), *(int(record.log["steps"][0]) for record in group))
    return [curve_of(record.log, points, steps, step_seconds) for record in group]


def _traits(record: Record) -> dict[str, str]:
    settings = {**record.settings.overrides, **record.settings.options}
    spelled = {key: f"{key.rpartition('.')[2]}={show(value)}" for key, value in settings.items()}
    return {"the program": record.program, "the learner": record.settings.learner, **spelled}


def _labels(records: Sequence[Record]) -> list[str]:
    """The program and the learner, and whichever settings tell runs of those apart."""
    everyone, labels = [_traits(record) for record in records], []
    for own in everyone:
        names = ("the program", "the learner")
        peers = [other for other in everyone if all(other[name] == own[name] for name in names)]
        labels.append(
            ", ".join(text for key, text in own.items() if key in names or any(peer.get(key) != text for peer in peers))
        )
    return [
        f"{label}, version {labels[: at + 1].count(label)}" if labels.count(label) > 1 else label
        for at, label in enumerate(labels)
    ]
