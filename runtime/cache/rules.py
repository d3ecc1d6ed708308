"""The internal-transition rules <P, m, c, m'> as users see them. Plain data: reading them needs no compiler."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Condition:
    predicate: str  # "At(2)"
    value: bool
    place: str  # "taxi.ham:16", where it is tested


@dataclass(frozen=True)
class Point:
    """A machine state at a choice."""

    label: str  # the choice's `name=`, or its machine and line
    machine: str
    place: str
    stack: str  # "Top > Get > Navigate(target=2, way=North)"


@dataclass(frozen=True)
class Case:
    """A rule with values filled in: one way in which it was seen."""

    start: Point
    choice: str  # "Get()"
    when: tuple[Condition, ...]
    end: Point
    hits: int


@dataclass(frozen=True)
class Rule:
    """One path through the program from a choice to the next, with no action between."""

    general: Case  # with expressions where sensors give the values, as in "At(Passenger())"; its hits are the total
    cases: tuple[Case, ...]  # most hits first
