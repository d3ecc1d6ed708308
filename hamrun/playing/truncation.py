"""How far a mean return rests on episodes that the step limit cut off, and so on that limit."""

from __future__ import annotations

import numpy as np

from hamrun.storage.record import Log
from runtime.episodes import TRUNCATED

MUCH = 0.2
"""The share from which a report speaks up."""


def truncated_share(log: Log) -> float:
    """Their share of the episodes or, if it is more, of the returns' total size. One endless episode can be most."""
    truncated, sizes = log["ending"] == TRUNCATED, np.abs(log["reward"])
    return float(max(truncated.mean(), sizes[truncated].sum() / (sizes.sum() or 1)))


def truncation_notes(log: Log) -> list[str]:
    """Where all were truncated, the count that every report gives says it all."""
    others, share = log[log["ending"] != TRUNCATED], truncated_share(log)
    if share < MUCH or not len(others):
        return []
    return [
        f"truncated episodes make up {share:.0%} of the mean return, which therefore depends on the step limit; "
        f"the others average {others['reward'].mean():.5g}"
    ]
