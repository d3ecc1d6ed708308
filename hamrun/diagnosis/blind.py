"""The learner sees no state: the domain's is empty, and no `given` line stands in for it."""

from __future__ import annotations

from hamlang.checks.sight import ADVICE, blind_choices
from hamrun.analysis.checking import has_no_state
from hamrun.diagnosis.case import Case
from hamrun.diagnosis.finding import Finding
from hamrun.diagnosis.samples import varying
from hamrun.diagnosis.terms import as_terms

_MOST_TERMS = 6


def blind(case: Case) -> Finding | None:
    if not has_no_state(case.setup.environment):
        return None
    evident = [choice.place for choice in blind_choices(case.setup.checked)]
    for site, samples in case.exploring.by_site().items():
        if any(site.lines):
            continue
        # One pick for each episode may be a bandit's, which needs no state.
        repeats = len({sample.episode for sample in samples}) < len(samples)
        is_blind = site.choice.place in evident or len({sample.key for sample in samples}) == 1
        if repeats and is_blind and (calls := varying(samples)[:_MOST_TERMS]):
            readings = len({tuple(map(sample.readings.get, calls)) for sample in samples})
            evidence = (
                f"the learner sees no state at '{site.choice.label}', although the sensors showed {readings:,} "
                f"different ones in {len(samples):,} trial picks"
            )
            advice = f"begin this machine with a line such as: given {as_terms(calls, samples, case.wants_tiles)}"
            return Finding.at(site.choice.place, "blind", evidence, advice)
    # Where no sensor could be tried, what `check` sees has to do.
    if (
        evident
        and not any(each.readings for each in case.exploring.samples)
        and case.record.steps > case.record.episodes
    ):
        evidence = f"the learner saw no state in all {case.record.steps:,} steps: every sensor takes an argument"
        return Finding.at(evident[0], "blind", evidence, ADVICE)
    return None
