"""One episode, step by step and choice by choice. Plain data: reading it needs no compiler."""

from __future__ import annotations

from dataclasses import dataclass

from runtime.cache.rules import Condition
from runtime.domains.drawing import Picture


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
    meaning: str | None = None  # what the domain says of the action that it leads to: "to keeper 2"


@dataclass(frozen=True)
class Given:
    """A term of a `given` line, as a choice read it."""

    term: str  # "PassAngle(1)"
    value: str
    meaning: str | None = None  # what the domain says of a sensor's arguments: "keeper 2"


@dataclass(frozen=True)
class Choice:
    label: str
    place: str  # "taxi.ham:16"
    stack: str
    visits: int | None  # of all its alternatives
    alternatives: tuple[Alternative, ...]
    omitted: int  # the alternatives of a long menu that are not listed: those with the lowest values
    given: tuple[Given, ...] = ()  # without the lines that the choice above it has read already


@dataclass(frozen=True)
class Thread:
    effectors: tuple[int, ...]
    stack: str
    places: tuple[str, ...]  # where each machine of the stack stands
    action: str | None = None
    choice: Choice | None = None
    readings: tuple[str, ...] = ()  # its own sensors that take no argument: "Loaded()=True"
    meaning: str | None = None  # what the domain says of the action


@dataclass(frozen=True)
class Step:
    """A state, and what was decided and done in it."""

    readings: tuple[str, ...]  # of the sensors that all threads share
    picture: Picture
    decisions: tuple[tuple[Thread, ...], ...] = ()  # for each joint choice, the threads that the learner saw
    acting: tuple[Thread, ...] = ()
    reward: float | None = None  # None in the last state, from which no step was taken
    outcome: str | None = None  # what the domain says came of the step: "the taxi slipped East"


@dataclass(frozen=True)
class Trace:
    steps: tuple[Step, ...]
    ending: str | None  # one of `ENDINGS`, or None if the episode went on past the trace
    tiled: bool  # then visits are counted by key, whatever the real values
    cause: str | None  # why the domain says that it terminated: "the ball went out"
    max_steps: int  # no episode is longer

    @property
    def total(self) -> float:
        return sum(step.reward or 0.0 for step in self.steps)
