"""A trace as the page takes it. Its numbers and remarks are worded here, so that they are those of `explain`."""

from __future__ import annotations

from collections.abc import Collection
from itertools import accumulate
from typing import Any

from hamrun.replays.digits import ties_with_pick, value_format
from hamrun.replays.explanation import conclusion, further_given, remark
from runtime.tracing.trace import Choice, Step, Thread, Trace


def episode_data(trace: Trace) -> dict[str, Any]:
    totals = accumulate((step.reward or 0.0 for step in trace.steps), initial=0.0)
    steps = [_step(step, total) for step, total in zip(trace.steps, totals, strict=False)]
    return {"steps": steps, "conclusion": conclusion(trace), "cut": not trace.ending}


def _step(step: Step, total: float) -> dict[str, Any]:
    return {
        "picture": step.picture,
        "readings": step.readings,
        "total": f"{total:.6g}",
        "reward": f"{step.reward or 0:.6g}",
        "outcome": step.outcome,
        "acting": [*map(_acting, step.acting)],
        "choices": [
            {
                "effectors": thread.effectors,
                "readings": thread.readings,
                **_choice(thread.choice, value_format(thread.choice), {*step.readings, *thread.readings}),
            }
            for threads in step.decisions
            for thread in threads
            if thread.choice
        ],
    }


def _acting(thread: Thread) -> dict[str, Any]:
    told = ("action", "meaning", "stack", "places", "readings")
    return {"effector": thread.effectors[0], **{name: getattr(thread, name) for name in told}}


def _choice(choice: Choice, spec: str, readings: Collection[str]) -> dict[str, Any]:
    alternatives = [
        {
            "text": each.text,
            "meaning": each.meaning,
            "picked": each.picked,
            "value": None if each.value is None else format(each.value, spec),
            "tied": ties_with_pick(each, choice),
            "remark": remark(each, spec),
            "then": each.then and _choice(each.then, spec, readings),
        }
        for each in choice.alternatives
    ]
    return {
        "label": choice.label,
        "place": choice.place,
        "given": [[given.term, given.value, given.meaning] for given in further_given(choice, readings)],
        "alternatives": [{name: value for name, value in each.items() if value} for each in alternatives],
        "omitted": choice.omitted,
    }
