"""What a temporal-difference target bootstraps from."""

from __future__ import annotations

from typing import TypeVar

from runtime.decisions.decision import Decision, Reached, has_menus
from runtime.native import inlined

Number = TypeVar("Number", int, float)

_LARGEST_ERROR = 1e30  # Tile weights are single precision, and overflow at 3e38.


@inlined
def bootstrap(reached: int, following: Number, own: Number, terminal: Number) -> Number:
    """Of these three values or states, the one that stands for the rest of the episode.

    A truncation is no ending. If it comes with no next choice in sight, the last choice stands in for that, so that
    an alternative that never finishes still learns its cost.
    """
    if reached == Reached.TERMINAL:
        return terminal
    return own if reached == Reached.TRUNCATED_IN_ACTION else following


@inlined
def reached_while_acting(decision: Decision) -> int:
    """At an episode's end, what a thread has reached that has no choice to make there."""
    return Reached.TRUNCATED_IN_ACTION.value if has_menus(decision) else decision.reached


@inlined
def has_diverged(td_error: float) -> bool:
    return not abs(td_error) < _LARGEST_ERROR
