"""A trace as text."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import groupby

from hamlang.errors import HamError, suggestion
from hamrun.formatting.wording import counted
from hamrun.replays.digits import ties_with_pick, value_format
from runtime.tracing.trace import Alternative, Choice, Given, Step, Thread, Trace

_ENDINGS = {
    "terminated": "The episode ended",
    "truncated": "The episode reached its step limit",
    "returned": "Top returned",
    None: "The episode goes on, and was cut off here",
}

_Row = tuple[str, str, str]
"""An alternative, its value, and a remark."""
_Stretch = list[tuple[int, Step]]
"""Steps that are told as one, with their numbers."""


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
        lines += ["Reals are shared by tiles or a network, so a count covers all states that differ only in those."]
    for stretch in _stretches(trace.steps):
        (first, step), (last, _) = stretch[0], stretch[-1]
        if (step.decisions or step.acting) and (only is None or only in _labels(step)):
            title = f"step {first:,}" if first == last else f"steps {first:,} to {last:,}"
            told = (*_threads(step, team), *_results(stretch))
            lines += ["", "  ".join([title, *step.readings]), *(f"  {line}" for line in told)]
    return "\n".join([*lines, "", conclusion(trace)])


def conclusion(trace: Trace) -> str:
    """How the episode ended or, if it was cut off, how to see the rest."""
    steps, cause = counted(len(trace.steps) - 1, "step"), f": {trace.cause}" if trace.cause else ""
    rest = "" if trace.ending else f" To see it all, run this again with --steps {trace.max_steps}."
    return f"{_ENDINGS[trace.ending]} after {steps}, with a return of {trace.total:.6g}{cause}.{rest}"


def remark(alternative: Alternative, spec: str) -> str:
    """Where its value comes from. `spec` is the format of values."""
    if then := alternative.then:
        when = " and ".join(f"{condition.predicate} is {condition.value}" for condition in alternative.when)
        return f"rule: {f'when {when}, ' if when else ''}to {then.label} in {then.stack}"
    if alternative.visits is None:
        return ""
    if alternative.value is None:
        return "barred: every thread would end with no action"
    parts = " + ".join(f"{name} {value:{spec}}" for name, value in alternative.parts)
    tried = f"tried {counted(alternative.visits, 'time')}" if alternative.visits else "never tried"
    return f"= {parts}; {tried}" if parts else tried


def further_given(choice: Choice, readings: Collection[str]) -> list[Given]:
    """The `given` terms that these readings do not show already."""
    return [given for given in choice.given if f"{given.term}={given.value}" not in readings]


def _stretches(steps: Sequence[Step]) -> Iterator[_Stretch]:
    """Steps with no choice, in which every thread does the same, are told once."""

    def doings(numbered: tuple[int, Step]) -> Hashable:
        number, step = numbered
        threads = ((each.effectors, each.stack, each.places, each.action, each.meaning) for each in step.acting)
        return number if step.decisions else tuple(threads)

    return (list(alike) for _, alike in groupby(enumerate(steps, 1), key=doings))


def _threads(step: Step, team: bool) -> Iterator[str]:
    told = set()  # the threads whose own readings have been shown

    def own_readings(thread: Thread) -> list[str]:
        fresh = thread.readings and thread.effectors not in told
        told.add(thread.effectors)
        return ["  " + "  ".join(thread.readings)] if fresh else []

    for threads in step.decisions:
        for thread in threads:
            if choice := thread.choice:
                seen = "" if choice.visits is None else f", seen {counted(choice.visits, 'time')}"
                yield f"{_who(thread, team)}{choice.label} in {thread.stack} ({choice.place}){seen}"
                yield from own_readings(thread)
                yield from _columns(list(_rows(choice, "  ", value_format(choice), {*step.readings, *thread.readings})))
    for thread in step.acting:
        action = _with_meaning(thread.action, thread.meaning)
        yield f"{_who(thread, team)}does {action} in {thread.stack} ({thread.places[-1]})"
        yield from own_readings(thread)


def _results(stretch: _Stretch) -> Iterator[str]:
    for number, step in stretch:
        if step.outcome:
            yield f"in step {number:,}, {step.outcome}" if len(stretch) > 1 else step.outcome
    if stretch[0][1].reward is not None:
        yield f"reward {sum(step.reward or 0.0 for _, step in stretch):.6g}"


def _rows(choice: Choice, margin: str, spec: str, readings: Collection[str]) -> Iterator[_Row | str]:
    """Text that is no row stands outside the columns."""
    if terms := [_with_meaning(f"{each.term}={each.value}", each.meaning) for each in further_given(choice, readings)]:
        yield f"{margin}given {'  '.join(terms)}"
    for each in choice.alternatives:
        yield (
            f"{margin}{'*' if each.picked else ' '} {_with_meaning(each.text, each.meaning)}",
            "" if each.value is None else format(each.value, spec),
            remark(each, spec) + "; ties with the pick" * ties_with_pick(each, choice),
        )
        if each.then:
            yield from _rows(each.then, margin + "    ", spec, readings)
    if choice.omitted:
        yield f"{margin}  ... and {choice.omitted:,} more{'' if choice.visits is None else ', none of them better'}"


def _columns(rows: list[_Row | str]) -> Iterator[str]:
    texts, values = (max(len(row[column]) for row in rows if isinstance(row, tuple)) for column in (0, 1))
    for row in rows:
        if isinstance(row, str):
            yield row
        else:
            text, value, said = row
            q = f"{'Q' if value else ' '} {value:>{values}}  " if values else ""
            yield f"{text:<{texts}}  {q}{said}".rstrip()


def _with_meaning(text: str | None, meaning: str | None) -> str:
    return f"{text} [{meaning}]" if meaning else f"{text}"


def _who(thread: Thread, team: bool) -> str:
    return f"[{', '.join(map(str, thread.effectors))}] " if team else ""


def _labels(step: Step) -> set[str]:
    pending, labels = [thread.choice for threads in step.decisions for thread in threads], set()
    while pending:
        if choice := pending.pop():
            labels.add(choice.label)
            pending += [alternative.then for alternative in choice.alternatives]
    return labels
