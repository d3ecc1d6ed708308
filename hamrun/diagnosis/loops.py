"""The frozen policy goes round in circles, where exploration got training out."""

from __future__ import annotations

from collections import Counter

import numpy as np

from hamrun.diagnosis.case import Case
from hamrun.diagnosis.finding import Finding
from hamrun.diagnosis.samples import Episode, Sample, is_named, varying
from hamrun.diagnosis.terms import as_terms
from hamrun.formatting.wording import counted
from runtime.episodes import TRUNCATED

_FALSE_ALARMS, _REPEATS, _MOST_TERMS = 0.001, 3, 3


def loops(case: Case) -> Finding | None:
    if not (patience := case.patience):
        return None
    probe, late = case.frozen, case.late
    in_time = (late["ending"] != TRUNCATED) & (late["steps"] <= patience)
    judged = {at: each for at, each in enumerate(probe.episodes) if each.ended or len(each.rewards) == patience}
    tails: dict[int, list[Sample]] = {}
    for sample in probe.samples:
        if sample.episode in judged and sample.step >= patience // 2:
            tails.setdefault(sample.episode, []).append(sample)
    usual = float(late["reward"][in_time].mean())
    stuck = [tail for at, tail in tails.items() if _is_stuck(judged[at], tail, usual)]
    if not stuck:
        return None
    from scipy.stats import fisher_exact

    table = [[len(stuck), len(judged) - len(stuck)], [np.count_nonzero(~in_time), np.count_nonzero(in_time)]]
    if fisher_exact(table, alternative="greater").pvalue >= _FALSE_ALARMS:
        return None
    [(site, _)] = Counter(sample.site for tail in stuck for sample in tail).most_common(1)
    evidence = (
        f"the frozen policy loops at '{site.choice.label}': {len(stuck):,} of {counted(len(judged), 'episode')} were "
        f"still repeating the same picks after {patience:,} steps, by when {in_time.mean():.0%} of training's had ended"
    )
    samples = [sample for sample in probe.samples if sample.site == site]
    if site.during and (calls := [call for call in varying(samples) if not is_named(call, site.lines)][:_MOST_TERMS]):
        line = f"the 'given' line on line {site.during.place.line}"
        advice = f"{line} hides what varied there, so try adding {as_terms(calls, samples, case.wants_tiles)}"
    else:
        advice = (
            "a frozen policy picks the same whenever it sees the same, so give it a sensor or a variable that "
            "changes as it goes round, such as what it last tried"
        )
    return Finding.at(site.choice.place, "loops", evidence, advice)


def _is_stuck(episode: Episode, tail: list[Sample], usual: float) -> bool:
    """To go on for ever is no fault where that earns something, or where ending costs more."""
    earns = sum(episode.rewards[len(episode.rewards) // 2 :]) > 0
    repeats = _REPEATS * len({(sample.key, sample.pick) for sample in tail}) <= len(tail)
    return not episode.ended and repeats and not earns and sum(episode.rewards) < usual
