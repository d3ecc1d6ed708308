"""Keeping the values as they were when training went best, in case it then goes worse."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING

from hamrun.playing.interrupts import StopRequest
from hamrun.playing.selection.evidence import training_range
from hamrun.storage.record import Earlier, Log, Record

if TYPE_CHECKING:
    from runtime.session import Session

FIRST = 4_096
_FIRST_FALLBACK, _FALLBACKS_A_DOUBLING = 128, 4


class Snapshots:
    """It looks at each power of two of the steps, so a run that is stopped and resumed keeps the same one."""

    unit = "steps"

    def __init__(self, start: Record, log: Callable[[], Log]) -> None:
        self.kept, self._log = start.earlier, log
        self.due = self._first_from(start.steps)

    def __call__(self, session: Session, stop: StopRequest) -> None:
        steps, log = int(session.steps), self._log()
        if self.kept is None or training_range(log, steps)[0] >= training_range(log, self.kept.steps)[0]:
            self.kept = Earlier(steps, deepcopy(session.learned()))
        self.due = self._first_from(self.due + 1)

    @staticmethod
    def _first_from(steps: int) -> int:
        return max(FIRST, 1 << (steps - 1).bit_length())


class Fallbacks(Snapshots):
    """For a network that may diverge. Its weights are cheap to copy, so this looks sooner and more often."""

    def __init__(self, start: Record, log: Callable[[], Log]) -> None:
        super().__init__(start, log)
        self.kept = Earlier(start.steps, deepcopy(start.snapshot.learned)) if start.snapshot else None

    @staticmethod
    def _first_from(steps: int) -> int:
        steps = max(steps, _FIRST_FALLBACK)
        stride = (1 << (steps.bit_length() - 1)) // _FALLBACKS_A_DOUBLING
        return -(-steps // stride) * stride
