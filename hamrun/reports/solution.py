"""What `solve` says."""

from __future__ import annotations

import math

from hamlang.errors import HamError
from hamrun.analysis.checking import as_warning
from hamrun.analysis.solving import ChoiceValue, Solution, UnsafeMerge

_MEANINGS = {
    "Q": "the value of this alternative",
    "Qr + Qc": "the reward until the choosing machine returns",
    "Qe": "the reward after the choosing machine has returned",
}
_CAUSES = {
    "unbounded above": "a policy can earn for ever",
    "unbounded below": "every policy may go on paying for ever",
    "undefined": "a policy that never ends has no total reward",
}


def solution_summary(solution: Solution) -> str:
    best, flat = solution.optimal_return, solution.flat_optimal_return
    rows = [("best completion", _return(best)), ("best flat policy", _return(flat))]
    if not math.isfinite(flat - best):
        rows.append(("note", "set learner.gamma below 1 for finite values"))
    elif round(flat - best, 6) < 0:
        rows.append(("note", "the program beats every flat policy, since it can end an episode by returning from Top"))
    else:
        rows.append(("structure costs", _return(flat - best)))
    rows.append(("solved", f"{solution.states:,} states, {solution.joint_states:,} joint; gamma {solution.gamma:g}"))
    lines = [f"{label:<17} {text}" for label, text in rows]
    return "\n".join([*lines, *map(_warning, solution.unsafe[:1])])


def solution_json(solution: Solution) -> dict[str, object]:
    """JSON has no infinity, so a return that is not finite is null, and its `_is` key says why."""
    found: dict[str, object] = {}
    for key in ("optimal_return", "flat_optimal_return"):
        value = getattr(solution, key)
        found |= {key: value if math.isfinite(value) else None, f"{key}_is": _kind(value)}
    found |= {key: getattr(solution, key) for key in ("gamma", "states", "joint_states")}
    return found | {"unsafe": [_merge_json(merge) for merge in solution.unsafe]}


def _kind(value: float) -> str:
    if math.isinf(value):
        return "unbounded above" if value > 0 else "unbounded below"
    return "undefined" if math.isnan(value) else "finite"


def _return(value: float) -> str:
    return f"{value:z.6f}" if math.isfinite(value) else f"{_kind(value)}: {_CAUSES[_kind(value)]}"


def _warning(merge: UnsafeMerge) -> str:
    learners = "Learners keep" if merge.part == "Q" else "Learners that decompose keep"
    heading = as_warning(HamError("unsafe abstraction: states are merged whose values differ", merge.place))
    lines = ["", heading, f"{learners} one number for {merge.part}, {_MEANINGS[merge.part]}, but it is"]
    for value, situation in zip(merge.values, merge.pair, strict=True):
        lines += [f"  {_return(value)} in {situation.state}", *(f"      {line}" for line in _picks(situation))]
    return "\n".join(lines)


def _picks(situation: ChoiceValue) -> list[str]:
    return [f"{' > '.join(pick.stack)}, {pick.choice} = {pick.alternative}" for pick in situation.picks]


def _merge_json(merge: UnsafeMerge) -> dict[str, object]:
    pair = [
        {"value": value, "state": str(situation.state), "picks": [pick._asdict() for pick in situation.picks]}
        for value, situation in zip(merge.values, merge.pair, strict=True)
    ]
    return {"part": merge.part, "place": str(merge.place), "pair": pair}
