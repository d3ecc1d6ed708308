"""Something that the learner cannot see decides which alternative is best: a sensor's reading, or an earlier pick."""

from __future__ import annotations

from hamlang.machine.instructions import Choose, Report
from hamrun.diagnosis.case import Case
from hamrun.diagnosis.crossovers import Crossover
from hamrun.diagnosis.finding import Finding
from hamrun.diagnosis.samples import is_named
from hamrun.diagnosis.terms import as_terms
from hamrun.formatting.wording import counted

_AS_STRONG = 0.9


def unseen_sensor(case: Case) -> Finding | None:
    unseen = [each for each in case.crossovers if isinstance(each.clue, str) and _is_unseen(case, each)]
    if not unseen:
        return None
    # Another sensor may only echo this one, but other calls of it, as of each queue, are likely to be needed too.
    found, sensor = unseen[0], str(unseen[0].clue).partition("(")[0]
    calls = {str(each.clue) for each in unseen if each.site == found.site and str(each.clue).startswith(f"{sensor}(")}
    term = as_terms(sorted(calls), found.samples, case.wants_tiles)
    label, line = found.site.choice.label, _line(case, found)
    if not line:
        evidence = f"the learner does not see {found.clue}, which decides what is best at '{label}': {_worth(found)}"
        advice = f"the state has only the sensors that take no argument, so write a 'given' line with {term} in it"
        return Finding.at(found.site.choice.place, "blind", evidence, advice)
    keyword = "given" if line is found.site.during else "given after"
    advice = f"add {term} to this '{keyword}' line"
    for each in case.crossovers:  # The sensor may only report what was picked.
        if isinstance(each.clue, Choose) and each.site == found.site and each.strength > _AS_STRONG * found.strength:
            return Finding.at(line.place, "forgotten", _forgetting(each), advice)
    evidence = (
        f"this '{keyword}' line merges states that behave differently: "
        f"the best alternative at '{label}' depends on {found.clue}, and {_worth(found)}"
    )
    return Finding.at(line.place, "merged", evidence, advice)


def forgotten(case: Case) -> Finding | None:
    found = next((each for each in case.crossovers if isinstance(each.clue, Choose)), None)
    if not found:
        return None
    if found.own and found.site.during:
        advice = "pass that pick to this machine, and name the parameter in this 'given' line"
        return Finding.at(found.site.during.place, "forgotten", _forgetting(found), advice)
    advice = (
        "a variable is forgotten after its last read, so pass that pick to a machine that makes this choice and "
        "names it in its 'given' line, or have a sensor report it"
    )
    return Finding.at(found.site.choice.place, "forgotten", _forgetting(found), advice)


def _is_unseen(case: Case, found: Crossover) -> bool:
    """Tiles tell apart finer reals than a probe's keys do, so a real that they may hold is given the doubt."""
    site = found.site
    lines = (site.during,) if found.own else site.lines
    if None in lines and case.setup.environment.state_space.tilings:
        return False
    return not is_named(str(found.clue), lines)


def _line(case: Case, found: Crossover) -> Report | None:
    """The line that lacks the sensor. If Qr + Qc was tested and does without it, that is the one for Qe."""
    site = found.site
    tested = any(sample.own_key is not None for sample in found.samples)
    within = any(each.own and (each.site, each.clue) == (site, found.clue) for each in case.crossovers)
    after = next(filter(None, site.after), None)
    return after if after and tested and not within else site.during


def _forgetting(found: Crossover) -> str:
    assert isinstance(found.clue, Choose)
    best = f"the best alternative at '{found.site.choice.label}' depends on the last pick at '{found.clue.label}'"
    return f"an earlier choice is forgotten: {best}, and {_worth(found)}"


def _worth(found: Crossover) -> str:
    steps = "the next step" if found.horizon == 1 else f"the next {found.horizon} steps"
    return f"seeing it was worth {found.gain:.2g} over {steps}, in {counted(len(found.samples), 'trial pick')}"
