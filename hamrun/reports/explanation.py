"""A trace as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from hamlang.errors import HamError, suggestion
from hamrun.reports.wording import counted
from runtime.tracing.trace import Alternative, Choice, Step, Thread, Trace

ENDINGS = {
    "terminated": "The episode ended",
    "truncated": "The episode reached its step limit",
    "returned": "Top returned",
    None: "The episode goes on (--steps shows more), and was cut off here",
}


def as_text(trace: Trace, only: str | None = None) -> str:
    team = any(thread.effectors != (0,) for step in trace.steps for thread in step.acting)
    known = sorted({label for step in trace.steps for label in _labels(step)})
    if only is not None and only not in known:
        hint = suggestion(only, known) or (f"; it has {', '.join(known)}" if known else "")
        raise HamError(f"this episode has no choice '{only}'{hint}")
    lines = ["* marks what was picked. An alternative with a rule has no value of its own: it takes the best below it."]
    if team:
        lines += ["Where the team shares a Q, values and counts hold the other threads' picks fixed."]
    if trace.tiled:
        lines += ["Real values are in tiles, so the counts cover all states that differ only in those."]
    for first, last, step, reward in _stretches(trace.steps):
        if (step.decisions or step.acting) and (only is None or only in _labels(step)):
            title = f"step {first:,}" if first == last else f"steps {first:,} to {last:,}"
            lines += ["", "  ".join([title, *step.readings]), *(f"  {line}" for line in _step(step, reward, team))]
    steps = counted(len(trace.steps) - 1, "step")
    return "\n".join([*lines, "", f"{ENDINGS[trace.ending]} after {steps}, with a return of {trace.total:.6g}."])


def _stretches(steps: Sequence[Step]) -> Iterator[tuple[int, int, Step, float]]:
    """Steps with no choice, in which every thread does the same, are told once, with their numbers and reward."""
    number = 0
    for _, alike in groupby(enumerate(steps), key=lambda each: each[0] if each[1].decisions else each[1].acting):
        stretch = [step for _, step in alike]
        yield number + 1, number + len(stretch), stretch[0], sum(step.reward or 0.0 for step in stretch)
        number += len(stretch)


def _step(step: Step, reward: float, team: bool) -> Iterator[str]:
    for threads in step.decisions:
        for thread in threads:
            if choice := thread.choice:
                seen = "" if choice.visits is None else f", seen {counted(choice.visits, 'time')}"
                yield f"{_who(thread, team)}{choice.label} in {thread.stack} ({choice.place}){seen}"
                yield from ["  " + "  ".join(thread.readings)] * bool(thread.readings)
                yield from _columns(list(_rows(choice, "  ")))
    for thread in step.acting:
        yield f"{_who(thread, team)}does {thread.action} in {thread.stack} ({thread.places[-1]})"
    if step.reward is not None:
        yield f"reward {reward:.6g}"


def _rows(choice: Choice, margin: str) -> Iterator[tuple[str, str, str]]:
    for each in choice.alternatives:
        yield (
            f"{margin}{'*' if each.picked else ' '} {each.text}",
            "" if each.value is None else f"{each.value:.3f}",
            _remark(each),
        )
        if each.then:
            yield from _rows(each.then, margin + "    ")
    if choice.omitted:
        yield f"{margin}  ... and {choice.omitted:,} more, none of them better", "", ""


def _remark(alternative: Alternative) -> str:
    if then := alternative.then:
        when = " and ".join(f"{condition.predicate} is {condition.value}" for condition in alternative.when)
        return f"rule: {f'when {when}, ' if when else ''}to {then.label} in {then.stack}"
    if alternative.visits is None:
        return ""
    if alternative.value is None:
        return "barred: every thread would end with no action"
    parts = " + ".join(f"{name} {value:.3f}" for name, value in alternative.parts)
    tried = f"tried {counted(alternative.visits, 'time')}" if alternative.visits else "never tried"
    return f"= {parts}; {tried}" if parts else tried


def _columns(rows: list[tuple[str, str, str]]) -> Iterator[str]:
    texts, values = (max(len(row[column]) for row in rows) for column in (0, 1))
    for text, value, remark in rows:
        q = f"{'Q' if value else ' '} {value:>{values}}  " if values else ""
        yield f"{text:<{texts}}  {q}{remark}".rstrip()


def _who(thread: Thread, team: bool) -> str:
    return f"[{', '.join(map(str, thread.effectors))}] " if team else ""


def _labels(step: Step) -> set[str]:
    pending, labels = [thread.choice for threads in step.decisions for thread in threads], set()
    while pending:
        if choice := pending.pop():
            labels.add(choice.label)
            pending += [alternative.then for alternative in choice.alternatives]
    return labels
