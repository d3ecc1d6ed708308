"""One thread on values: running it to where it stops, and looking ahead from there."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import cast

from hamlang import limits
from hamlang.errors import HamError
from hamlang.machine import faults
from hamlang.machine import instructions as ins
from hamlang.machine.interpreter import Event, Passage, alternatives, child, may_spin, run
from hamlang.machine.stacks import Stack, course_key
from hamlang.values import Value
from hamlang.vocabulary import EFFECTORS, SELF, Sensor

Sensors = Callable[[Sensor, int, tuple[Value, ...]], Value]
"""The environment's answer to (sensor, effector, arguments)."""


class Prospect(IntEnum):
    """The best that a thread can get to from some point, without coming back to a choice that it has just made."""

    NOTHING = 0
    EXIT = 1  # its own end, which is no progress unless its siblings or its parent make some
    PROGRESS = 2  # an action, the program's end, or a fault


def values_of(event: Event) -> tuple[Value, ...]:
    """The terms of an event that was run with senses."""
    return cast("tuple[Value, ...]", event.terms)


@dataclass
class Thread:
    sensors: Sensors
    owned: tuple[int, ...]
    turns: int = 0
    culprit: Event | None = None

    def sense(self, sensor: Sensor, arguments: tuple[Value, ...]) -> Value:
        if sensor.personal:
            faults.check_personal(sensor, self.owned)
        if sensor is SELF or sensor is EFFECTORS:
            return self.owned[0] if sensor is SELF else self.owned
        return self.sensors(sensor, self.owned[0], arguments)

    def run(self, stack: Stack, output: Callable[[str], None] = lambda line: None) -> Event:
        """Runs to an action, a choice, a fork, a halt or an end."""
        while True:
            event = run(stack, self.sense)
            if isinstance(event, Passage):
                stack = event.then
                self._count_turn(event)
            elif isinstance(event.instruction, ins.Fail | ins.Call):
                raise faults.failure(event, values_of(event))
            elif isinstance(event.instruction, ins.Print):
                output(faults.text(values_of(event)))
                stack = event.onward
            else:
                return event

    def _count_turn(self, event: Event) -> None:
        self.turns += 1
        if self.turns <= limits.LOOP_TURNS // 2:  # Outer loops that turned on the way in are not to blame.
            self.culprit = None
            return
        self.culprit = min(self.culprit or event, event, key=faults.loop_order)
        if self.turns > limits.LOOP_TURNS:
            raise faults.endless_loop(self.culprit)

    def children(self, event: Event) -> list[tuple[Thread, Stack]]:
        elements = cast("tuple[Value, ...]", event.terms[0])
        shares = faults.partition(event, elements, self.owned)
        return [
            (Thread(self.sensors, share), child(event, element)[0])
            for share, element in zip(shares, elements, strict=True)
        ]

    def prospect(self, stack: Stack, seen: Callable[[int, Stack], bool]) -> Prospect:
        """Looks ahead. `seen` tells the choices, by first effector and stack, that were made since the last action."""
        return self._search(stack, seen, set(), 0)

    def _search(self, stack: Stack, seen: Callable[[int, Stack], bool], tried: set[Hashable], depth: int) -> Prospect:
        """A choice or fork that has been tried has nothing more to offer, whichever way it is reached."""
        try:
            event = replace(self, turns=0).run(stack)
            instruction, here = event.instruction, (self.owned, course_key(event.stack))
            if isinstance(instruction, ins.Exit):
                return Prospect.EXIT if may_spin(event.stack) else Prospect.PROGRESS
            forks = isinstance(instruction, ins.Fork) and may_spin(event.stack)
            children = self.children(event) if forks else []
        except HamError:
            return Prospect.PROGRESS
        if not (forks or isinstance(instruction, ins.Choose)) or depth >= limits.CHOICE_CHAIN:
            return Prospect.PROGRESS
        if here in tried or seen(self.owned[0], event.stack):
            return Prospect.NOTHING
        tried.add(here)
        if forks:
            prospects = [thread._search(start, seen, set(tried), depth + 1) for thread, start in children]
            if all(prospect is Prospect.EXIT for prospect in prospects):
                return self._search(event.onward, seen, tried, depth + 1)
            return Prospect.PROGRESS if all(prospects) else Prospect.NOTHING
        found = Prospect.NOTHING if alternatives(event) else Prospect.PROGRESS
        for _, onward in alternatives(event):
            found = max(found, self._search(onward, seen, tried, depth + 1))
            if found is Prospect.PROGRESS:
                break
        return found
