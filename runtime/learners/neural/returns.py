"""Drawing a batch of n-step returns from the replay."""

from __future__ import annotations

import numpy as np

from runtime.learners.neural.replay import ENDED, OPEN, Replay
from runtime.native import Ints, Reals, Struct, compiled
from runtime.native.random import Stream, below

BATCH = 64
_MOST_CHOICES = 4
"""In one return."""


class Returns(Struct):
    """Each is worth its reward, plus its discount times the value of the choice that it reached."""

    count: int
    taken: Ints  # the choice that it starts from
    reached: Ints  # or ENDED
    rewards: Reals
    discounts: Reals

    def __init__(self) -> None:
        super().__init__(**{name: np.zeros(BATCH) for name in ("taken", "reached", "rewards", "discounts")})


@compiled
def draw(returns: Returns, replay: Replay, random: Stream) -> None:
    """Each return runs on for a few choices, but only through greedy ones. A choice that is still open gives none."""
    choices, returns.count = replay.choices, 0
    for _ in range(BATCH):
        taken = at = below(random, replay.count)
        if choices[taken].next == OPEN:
            continue
        reward, discount = 0.0, 1.0
        for _ in range(_MOST_CHOICES):
            reward, discount = reward + discount * choices[at].reward, discount * choices[at].discount
            earlier, at = at, choices[at].next
            if at in (ENDED, earlier) or choices[at].next == OPEN or not choices[at].greedy:
                break
        place = returns.count
        returns.taken[place], returns.reached[place] = taken, at
        returns.rewards[place], returns.discounts[place] = reward, discount
        returns.count += 1
