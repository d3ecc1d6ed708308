"""What is left of a run whose network has diverged."""

from __future__ import annotations

from dataclasses import replace

from hamrun.storage.record import Earlier, Record
from runtime.learners.contract import Diverged
from runtime.saving.snapshot import Snapshot

_HUGE = 1e20
"""A return that can carry the values past their limit with no fault of the learner's."""


def salvaged(record: Record, best: Earlier) -> Record:
    """The run as far as it got, but with its `best` values. It has no checkpoint, and so resumes from those."""
    totals = {**best.learned.index["totals"], "episodes": record.episodes, "steps": record.steps}
    learned = replace(best.learned, index={**best.learned.index, "totals": totals})
    note = f"its values diverged at step {record.steps:,}, so it keeps its best ones, from step {best.steps:,}"
    return replace(record, snapshot=Snapshot(learned), notes=(*record.notes, note))


def with_cause(fault: Diverged, returns: list[float]) -> Diverged:
    """The engine cannot tell a learner that runs away from a domain that does."""
    largest = max(returns, key=abs, default=0.0)
    if abs(largest) < _HUGE:
        return fault
    cause = f"an episode's rewards came to {largest:.3g}, so look for a simulation that blows up, or scale them down"
    return Diverged(f"the learned values have diverged: {cause}")
