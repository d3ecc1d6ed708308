"""A study as rows, and as the text that `compare` prints."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from textwrap import indent
from typing import Any

from hamlang.values import show
from hamrun.analysis.statistics import Interval
from hamrun.formatting.wording import aligned, counted
from hamrun.playing.truncation import MUCH
from hamrun.studies.findings import Findings, Summary

_INTERVALS = ("final", "final_iqm", "lead", "overall", "steps_to_threshold", "after")


def curve_rows(study: Findings) -> Iterator[dict[str, Any]]:
    """One for each point of each run, with a column for each thing that is swept."""
    arms = study.experiment.arms
    swept = dict.fromkeys(key for arm in arms for key in arm.swept)
    for arm in arms:
        settings = swept | {key: show(value) if type(value) is tuple else value for key, value in arm.swept.items()}
        for seed, curve in study.curves.get(arm.label, {}).items():
            for episodes, steps, value in zip(curve.episodes, curve.steps, curve.returns, strict=True):
                hours = curve.step_seconds and steps * curve.step_seconds / 3600
                point = {"seed": seed, "episodes": episodes, "steps": steps, "hours": hours, "return": value}
                yield {"arm": arm.label, **{f"set {key}": value for key, value in settings.items()}, **point}


def summary_rows(study: Findings) -> Iterator[dict[str, Any]]:
    for summary in study.summaries:
        row: dict[str, Any] = {"arm": summary.arm, "runs": summary.runs}
        for name in _INTERVALS:
            interval = getattr(summary, name)
            row |= {name + end: interval and getattr(interval, end[1:] or "value") for end in ("", "_low", "_high")}
        yield row | {"reached": summary.reached, "truncated": summary.truncated, "selected": _selected(summary)}


def table(study: Findings) -> list[list[str]]:
    """The summaries for people to read, under a row of headings."""
    threshold = study.experiment.threshold
    rows = [["arm", "runs", "final mean", "final IQM", "lead over next", "overall mean"]]
    if threshold is not None:
        rows[0] += [f"reached {threshold:g}", "in steps"]
    if selects := any(each.selected for each in study.summaries):
        rows[0] += ["after selection", "selected"]
    for each in study.summaries:
        rows.append([each.arm, str(each.runs), *map(_spell, (each.final, each.final_iqm, each.lead, each.overall))])
        if threshold is not None:
            rows[-1] += [f"{each.reached} of {each.runs}", _spell(each.steps_to_threshold)]
        if selects:
            rows[-1] += [_spell(each.after), _selected(each)]
    return rows


def table_text(study: Findings) -> str:
    legend = "Brackets hold 95% bootstrap intervals over seeds."
    return "\n".join([*aligned(table(study)), "", legend, *notes(study)]) if study.curves else "No run finished."


def notes(study: Findings) -> list[str]:
    return [
        f"{each.arm}: episodes that reached the step limit make up {each.truncated:.0%} of the final mean."
        for each in study.summaries
        if each.truncated >= MUCH
    ]


def failures_text(study: Findings) -> str:
    seeds = defaultdict(list)
    for failure in study.failures:
        seeds[failure.arm, failure.reason].append(str(failure.seed))
    return "\n".join(
        f"{arm} failed with seed{'s' * (len(each) > 1)} {', '.join(each)}:\n{indent(reason, '  ')}"
        for (arm, reason), each in seeds.items()
    )


def closing_line(study: Findings) -> str:
    finished = sum(map(len, study.curves.values()))
    counts = {"were done before": study.reused, "failed": len(study.failures)}
    others = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    return (
        f"{counted(finished - study.reused, 'run')} in {study.seconds:.1f} s{others}. The reports are in {study.path}"
    )


def _selected(summary: Summary) -> str:
    return ", ".join(f"{count} {policy}" for policy, count in summary.selected.items())


def _spell(interval: Interval | None) -> str:
    if interval is None:
        return ""
    size = max(abs(number or 0) for number in vars(interval).values())
    form = ",.0f" if size >= 1000 else ".1f" if size >= 20 else ".2f" if size >= 0.5 else ".2g"
    ends = "" if interval.low is None else f" [{interval.low:{form}}, {interval.high:{form}}]"
    return f"{interval.value:{form}}{ends}"
