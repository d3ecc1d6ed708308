"""How far the models are off on transitions that they have not seen, as in the paper's Table 1."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from runtime.domains.foresight import StateRule
from runtime.learners.mbpi.model import Floats, Integers, Transitions
from runtime.learners.mbpi.models import Fitted

# The sums. The squared errors of the rule's parts follow them.
TESTED, ENDED, REWARD, MISSED_ENDS, FALSE_ENDS, ARRIVALS, WRONG_POINTS, REALS, SQUARES, SNAPSHOTS, SUMS = range(11)


def measure(fitted: Fitted, fresh: Transitions, rule: StateRule | None, random: np.random.Generator) -> Floats:
    sums = np.zeros(SUMS + len(rule.parts if rule else ()))
    made, starts = fitted.starts(fresh.starts.keys, fresh.starts.features, fresh.starts.snapshots)
    if not len(made):
        return sums
    fresh, chances = fresh[made], fitted.termination(starts)
    sums[TESTED], sums[ENDED] = len(fresh), fresh.ended.sum()
    sums[REWARD] = np.square(fitted.reward(starts) - fresh.rewards).sum()
    sums[MISSED_ENDS], sums[FALSE_ENDS] = (1 - chances[fresh.ended]).sum(), chances[~fresh.ended].sum()

    going = (fresh.arrivals.choice_points >= 0) & fitted.can_go_on(starts)
    if going.any():
        true, predicted = fresh.arrivals[going], fitted.arrivals(starts[going], random)
        sums[ARRIVALS], sums[WRONG_POINTS] = len(true), (true.choice_points != predicted.choice_points).sum()
        alike = true.layouts == predicted.layouts
        gaps = predicted.reals[alike] - true.reals[alike, : predicted.reals.shape[1]]
        sums[REALS], sums[SQUARES] = gaps.size, np.square(gaps).sum()
        if rule and np.isfinite(predicted.snapshots).all():
            sums[SNAPSHOTS] = len(true)
            sums[SUMS:] = np.square(rule.errors(starts.snapshots[going], predicted.snapshots, true.snapshots)).sum(
                axis=0
            )
    return sums


def report(counts: Integers, sums: Floats, parts: tuple[str, ...], labels: Mapping[int, str]) -> list[dict[str, Any]]:
    """A row for each choice, the most frequent first. Leaves that read alike, as in two callers, share one."""
    totals: defaultdict[str, Any] = defaultdict(float)
    for leaf, label in sorted(labels.items()):
        totals[label] += np.append(counts[leaf], sums[leaf])
    rows = [_row(label, int(total[0]), total[1:].tolist(), parts) for label, total in totals.items()]
    return sorted(rows, key=lambda row: -row["recorded"])


def _row(label: str, recorded: int, sums: list[float], parts: tuple[str, ...]) -> dict[str, Any]:
    def mean(total: int, count: float) -> float | None:
        return sums[total] / count if count else None

    def root(total: int, count: float) -> float | None:
        return math.sqrt(sums[total] / count) if count else None

    return {
        "choice": label,
        "recorded": recorded,
        "tested": int(sums[TESTED]),
        **{part: root(SUMS + at, sums[SNAPSHOTS]) for at, part in enumerate(parts)},
        "features": root(SQUARES, sums[REALS]),
        "discrete": mean(WRONG_POINTS, sums[ARRIVALS]),
        "terminal": mean(MISSED_ENDS, sums[ENDED]),
        "non-terminal": mean(FALSE_ENDS, sums[TESTED] - sums[ENDED]),
        "reward": root(REWARD, sums[TESTED]),
    }
