"""Freezing the learner every so many episodes, to see what it has learned by then."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from hamlang.errors import HamError
from hamrun.playing.evaluation import evaluation_of, play_frozen
from hamrun.playing.interrupts import Interrupted, StopRequest
from hamrun.playing.truncation import truncated_share
from hamrun.storage.record import CurvePoint, Record
from runtime.setup import Budget

if TYPE_CHECKING:
    from runtime.session import Session


class Evaluations:
    """Each is played by a session of its own, so training draws the same random numbers as it would without them."""

    unit = "episodes"

    def __init__(self, start: Record, every: int) -> None:
        self.points = list(start.evaluations)
        self.last_truncated = 0.0  # the latest one's truncated share
        self._start, self._setup, self._every = start, start.set_up(), every
        if reason := self._setup.environment.exclusive:
            advice = "train in stages with --resume, and run `hamrun eval` between them"
            raise HamError(f"--evaluate-every needs a second copy of the domain, but {reason}; {advice}")
        # One that was interrupted is still due.
        earliest = max(start.episodes, self.points[-1].episode + 1 if self.points else 1)
        self.due = -(-earliest // every) * every

    def __call__(self, session: Session, stop: StopRequest) -> None:
        with suppress(Interrupted):  # Training shares the request, and stops in its turn.
            budget = Budget(self._start.evaluate_episodes)
            log, notes = play_frozen(self._setup, session.snapshot(), self._start.seed, budget, False, stop)
            found, self.last_truncated = evaluation_of(log, notes), truncated_share(log)
            measures = (found.episodes, found.mean_return, found.standard_error, found.mean_steps, found.truncated)
            self.points.append(CurvePoint(session.episodes, session.steps, *measures))
            self.due = (session.episodes // self._every + 1) * self._every
