"""One episode, step by step and choice by choice. Plain data: reading it needs no compiler."""

from __future__ import annotations

from dataclasses import dataclass

from runtime.domains.drawing import Picture
from runtime.rules import Condition


@dataclass(frozen=True)
class Alternative:
    text: str
    picked: bool
    value: float | None  # None if the learner keeps no values, or may not pick it
    visits: int | None
    parts: tuple[tuple[str, float], ...] = ()
    # If it is short-circuited: its rule's conditions, and the choice whose best value it takes.
    when: tuple[Condition, ...] = ()
    then: Choice | None = None


@dataclass(frozen=True)
class Choice:
    label: str
    place: str  # "taxi.ham:16"
    stack: str
    visits: int | None  # of all its alternatives
    alternatives: tuple[Alternative, ...]
    omitted: int  # the alternatives of a long menu that are not listed: those with the lowest values


@dataclass(frozen=True)
class Thread:
    effectors: tuple[int, ...]
    stack: str
    places: tuple[str, ...]  # where each machine of the stack stands
    action: str | None = None
    choice: Choice | None = None
    readings: tuple[str, ...] = ()  # at a choice, its own sensors that take no argument: "Loaded()=True"


@dataclass(frozen=True)
class Step:
    """A state, and what was decided and done in it."""

    readings: tuple[str, ...]  # of the sensors that all threads share
    picture: Picture
    decisions: tuple[tuple[Thread, ...], ...] = ()  # for each joint choice, the threads that the learner saw
    acting: tuple[Thread, ...] = ()
    reward: float | None = None  # None in the last state, from which no step was taken


@dataclass(frozen=True)
class Trace:
    steps: tuple[Step, ...]
    ending: str | None  # one of `ENDINGS`, or None if the episode went on past the trace
    tiled: bool  # then visits are counted by key, whatever the real values

    @property
    def total(self) -> float:
        return sum(step.reward or 0.0 for step in self.steps)
