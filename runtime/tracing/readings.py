"""What a thread sees where it stands, and what the domain says that its calls mean.

All of this runs on the plain interpreter, so it leaves the engine as it was.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any, cast

from hamlang import syntax
from hamlang.errors import HamError
from hamlang.machine import instructions as ins
from hamlang.machine.abstraction import abstraction
from hamlang.machine.interpreter import Event, alternatives, looking
from hamlang.machine.stacks import Stack, exact_key, moved, tidied
from hamlang.machine.terms import Sense, fold
from hamlang.machine.thread import Thread, values_of
from hamlang.nesting import NestedCall
from hamlang.spelling import spell
from hamlang.values import Value, show
from runtime.session import Session
from runtime.tracing.narrating import Narration
from runtime.tracing.trace import Given

_LONGEST_READING = 200
_MOST_CHOICES_AHEAD = 50


def readings(session: Session, effector: int | None) -> tuple[str, ...]:
    """An effector's own or, with none, those that are shared. A lone effector's all count as shared."""
    found, team = [], session.environment.effectors > 1
    for sensor in session.environment.vocabulary.sensors:
        if not sensor.parameters and (sensor.personal and team) == (effector is not None):
            with suppress(HamError):  # A sensor may have no answer in a state where the program never asks.
                found.append(f"{sensor.name}()={brief(session.driver.sense(sensor, effector or 0, ()))}")
    return tuple(found)


class Viewpoint:
    """One thread's, until the next step."""

    def __init__(self, session: Session, owned: tuple[int, ...], narration: Narration) -> None:
        self.thread, self.narration = Thread(session.host.sense, owned), narration

    def run(self, stack: Stack) -> Event | None:
        """To where the thread would stop. A fault on the way is the program's only if it really goes there."""
        self.thread.turns = 0
        try:
            return self.thread.run(stack)
        except HamError:
            return None

    def given(self, choice: Event, lines: list[tuple[int, ins.Label]]) -> tuple[Given, ...]:
        """The terms of these `given` lines, as a choice reads them."""
        terms: list[Given] = []
        event = self.run(looking(choice, lines)) if lines else None
        while event and isinstance(event.instruction, ins.Report):
            terms += self._terms(event, event.instruction)
            event = self.run(event.onward)
        return tuple(dict.fromkeys(terms))

    def meaning(self, stack: Stack, choice: Event) -> str | None:
        """Of the action that an alternative of this choice leads to, if no later choice can change that."""
        if not self.narration.explains_calls:
            return None
        meanings, pending, seen = set[str | None](), [stack], {exact_key(choice.stack)}
        while pending:
            event = self.run(pending.pop())
            if event and isinstance(act := event.instruction, ins.Act):
                meanings.add(self._action_meaning(act, values_of(event)))
            elif not event or not isinstance(event.instruction, ins.Choose) or len(seen) > _MOST_CHOICES_AHEAD:
                return None
            elif (key := exact_key(event.stack)) not in seen:
                seen.add(key)
                pending += [onward for _, onward in alternatives(event)]
            if len(meanings) > 1 or None in meanings:
                return None
        return meanings.pop() if meanings else None

    def _action_meaning(self, act: ins.Act, arguments: tuple[Value, ...]) -> str | None:
        try:
            act.action.check(arguments)
        except HamError:
            return None
        return self.narration.call(self.thread.owned[0], act.action.name, arguments)

    def _terms(self, event: Event, report: ins.Report) -> Iterator[Given]:
        for source, term, value in zip(report.sources, report.terms, values_of(event), strict=True):
            if isinstance(term, Sense) and term.operands and not isinstance(term.sensor, NestedCall):
                folded = (fold(operand, event.stack[-1].values, self.thread.sense) for operand in term.operands)
                name, arguments = term.sensor.name, cast("tuple[Value, ...]", tuple(folded))
                meaning = self.narration.call(self.thread.owned[0], name, arguments)
                yield Given(spell_call(name, arguments), brief(value), meaning)
            else:
                bare = isinstance(source, syntax.Call | syntax.Name)
                yield Given(spell(source) if bare else f"({spell(source)})", brief(value))


def given_lines(choice: Event) -> dict[Hashable, tuple[int, ins.Label]]:
    """The `given` lines at a choice, each under a key that holds the parameters which it reads."""
    lines = {}
    for depth, entry in filter(None, abstraction(choice.stack).lines):
        lines[exact_key(tidied(moved(choice.stack[depth : depth + 1], entry.pc)))] = depth, entry
    return lines


def spell_call(name: str, arguments: tuple[Value, ...]) -> str:
    return f"{name}({', '.join(map(brief, arguments))})"


def rounded(value: Any) -> Any:
    """To four digits, or as many as a real has before its point."""
    if isinstance(value, tuple):
        return tuple(map(rounded, value))
    if isinstance(value, float):
        return round(value, 0) if abs(value) >= 1000 else float(f"{value:.4g}")
    return value


def brief(value: Value) -> str:
    text = show(rounded(value))
    return text if len(text) <= _LONGEST_READING else f"{text[:_LONGEST_READING]}..."
