"""Breaking ties, and exploring."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from runtime.decisions.decision import Decision, ancestor, leaf_item, may_exit, menu_of
from runtime.learners.schedules import Schedule, rate_at
from runtime.native import compiled, inlined
from runtime.native.random import Stream, below, uniform


class Best(NamedTuple):
    """Of the candidates so far."""

    pick: int
    value: float
    departures: int
    ties: int


@inlined
def none_yet(fallback: int) -> Best:
    return Best(fallback, -math.inf, 0, 0)


@inlined
def consider(best: Best, candidate: int, value: float, departures: int, random: Stream) -> Best:
    """One step of an argmax. Ties go to the fewest departures from the defaults, and then break at random."""
    if not best.ties or value > best.value or (value == best.value and departures < best.departures):
        return Best(candidate, value, departures, 1)
    if value == best.value and departures == best.departures:
        return Best(candidate if below(random, best.ties + 1) == 0 else best.pick, value, departures, best.ties + 1)
    return best


@inlined
def explore(
    decision: Decision,
    epsilon: Schedule,
    first: int,
    end: int,
    exploit: Callable[[Any, Decision, int, int], None],
    state: Any,
    stops_at_leaf: bool = False,
) -> None:
    """Makes the greedy picks of these runners epsilon-greedy, as if each choice of a chain were made in its turn.

    With chance epsilon at each, the runners keep their chains above it and go to random alternatives there. Then
    `exploit(state, decision, first, end)` must pick the best leaves below those, the runners' `explored` items.
    A draw past the end of a chain changes no pick, so `stops_at_leaf` only spares a lone runner those random numbers.
    """
    chance, depths = 0.0 if decision.frozen else rate_at(epsilon, decision), 0
    for runner in range(first, end if chance else first):
        depths = max(depths, menu_of(decision, runner).depth)
    for depth in range(depths):
        if stops_at_leaf and depth >= leaf_item(decision, first, decision.runners[first].pick).depth:
            break
        if uniform(decision.random) < chance:
            for runner in range(first, end):
                above = ancestor(decision, runner, decision.runners[runner].pick, depth)
                decision.runners[runner].explored = random_child(decision, decision.random, above)
            exploit(state, decision, first, end)


@compiled
def random_child(decision: Decision, random: Stream, item: int, defaults: bool = False, exits: bool = True) -> int:
    """One of the alternatives below an item, or the item itself if it is a leaf.

    With `defaults` it keeps to a default where there is one, and only with `exits` may it end the thread.
    """
    child, end, ties, fewest = item + 1, decision.items[item].end, 0, 0
    while child < end:
        departures = decision.items[child].departures if defaults else 0
        if (exits or not decision.items[child].exits) and (not ties or departures <= fewest):
            ties, fewest = ties + 1 if departures == fewest else 1, departures
            item = child if below(random, ties) == 0 else item
        child = decision.items[child].end
    return item


@compiled
def pick_untrained(decision: Decision, random: Stream, defaults: bool) -> None:
    """Picks as a program does before it has learned: evenly at each choice, or by its defaults."""
    for runner in range(decision.runner_count):
        at, exits = menu_of(decision, runner).root, may_exit(decision, runner)
        for _ in range(menu_of(decision, runner).depth):
            at = random_child(decision, random, at, defaults, exits)
        decision.runners[runner].pick = decision.items[at].first_leaf
