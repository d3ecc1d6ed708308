"""What a probe's choices show: how many are new to a table, and whether a network could generalise among them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_NEIGHBOURS = 5
_FEWEST_COMPARED = 250


@dataclass
class Visit:
    """One pick of an alternative in a state."""

    labels: Hashable  # the alternative, and all of the state that is no number
    readings: tuple[float, ...]  # the numbers of the `given` lines
    variables: tuple[float, ...]  # those of m
    first: bool  # in its episode
    reward: float = 0.0  # for each step until the next choice

    @property
    def numbers(self) -> tuple[float, ...]:
        return self.readings + self.variables

    @property
    def entry(self) -> Hashable:
        """What a table would keep its value under."""
        return self.labels, self.numbers


def has_fractions(visits: Sequence[Visit]) -> bool:
    return any(not number.is_integer() for visit in visits for number in visit.readings)


def novelty(visits: Sequence[Visit]) -> float:
    """The share of the later half that no earlier visit has the entry of."""
    half = len(visits) // 2
    entries = [visit.entry for visit in visits]
    return (len(set(entries)) - len(set(entries[:half]))) / max(len(visits) - half, 1)


def is_noisy(visits: Sequence[Visit]) -> bool:
    """Whether one entry has led to two rewards, or to two readings within an episode."""
    outcomes: dict[Hashable, Hashable] = {}
    for visit, following in pairwise(visits):
        outcome = visit.reward, following.readings
        if not following.first and outcomes.setdefault(visit.entry, outcome) != outcome:
            return True
    return False


def smoothness(visits: Sequence[Visit]) -> float:
    """How far an entry's reward goes with those of the nearest others that have its labels, from about 0 to 1.

    It is a covariance of ranks, as a share of the variance that they have with no ties. So it is near 0 where the
    numbers only name states, and also where rewards are sparse.
    """
    groups: defaultdict[Hashable, defaultdict[tuple[float, ...], list[float]]] = defaultdict(lambda: defaultdict(list))
    for visit in visits[:-1]:  # The last has no reward yet.
        groups[visit.labels][visit.numbers].append(visit.reward)
    total, count = 0.0, 0
    for group in groups.values():
        count += len(group)
        ranks = _centred_ranks([sum(rewards) / len(rewards) for rewards in group.values()])
        if len(group) > 2 * _NEIGHBOURS and ranks.any():
            total += ranks @ ranks[_nearest(np.array(list(group)))].mean(axis=1)
    return 3 * total / count if count >= _FEWEST_COMPARED else 0.0


def _centred_ranks(rewards: list[float]) -> NDArray[np.float64]:
    """From -1 to 1, so that neither a group's mean nor a few large rewards count. Rounding errors make no rank."""
    rounded = np.array(rewards, np.float32)
    ordered = np.sort(rounded)
    return (np.searchsorted(ordered, rounded, "left") + np.searchsorted(ordered, rounded, "right")) / len(rewards) - 1.0


def _nearest(points: NDArray[np.float64]) -> NDArray[np.int64]:
    """Each point's neighbours, with every axis scaled by its deviation, as a network's inputs are."""
    from scipy.spatial import KDTree  # Most probes end without it.

    deviations = points.std(axis=0)
    points = points / np.where(deviations, deviations, 1)
    return np.asarray(KDTree(points).query(points, _NEIGHBOURS + 1)[1])[:, 1:]
