"""Exploring by keeping a random pick for some choices (Dabney and others, 2021), which gets further than dithering."""

from __future__ import annotations

import math

from runtime.decisions.decision import Decision, menu_of
from runtime.learners.exploration import random_child
from runtime.native import inlined
from runtime.native.random import uniform

_FIRST_CHOICES = 2_000
"""The share of choices that explore falls from 1 toward `epsilon`, by a factor of e in so many."""
_LATER_CHOICES = 20_000
"""Over about so many, whims get shorter, and that share falls on below `epsilon`."""
_LONGEST_AT_FIRST, _LONGEST_LATER = 100, 10


class Whim:
    place: int  # of the choice that it is for
    leaf: int
    left: int


@inlined
def explore(whim: Whim, decision: Decision, runner: int, place: int, epsilon: float, choices: int) -> None:
    """A whim lasts for n choices or more with chance 1 / n."""
    menu = menu_of(decision, runner)
    if decision.first or whim.place != place or whim.leaf >= menu.leaf_count or decision.grouped:
        whim.left = 0
    share = min(1.0, math.exp(-choices / _FIRST_CHOICES) + epsilon / math.sqrt(1 + choices / _LATER_CHOICES))
    longest = _LONGEST_LATER + (_LONGEST_AT_FIRST - _LONGEST_LATER) * math.exp(-choices / _LATER_CHOICES)
    if whim.left <= 0 and epsilon and uniform(decision.random) < share / (share + math.log(longest) * (1 - share)):
        item = menu.root
        for _ in range(menu.depth):
            item = random_child(decision, decision.random, item, False, not decision.grouped)
        whim.place, whim.leaf = place, decision.items[item].first_leaf
        whim.left = int(1 / max(uniform(decision.random), 1 / longest))
    if whim.left > 0:
        decision.runners[runner].pick, whim.left = whim.leaf, whim.left - 1
