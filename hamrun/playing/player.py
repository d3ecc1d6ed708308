"""The loop that training and evaluation share: a session, advanced in short slices toward a budget."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

import numpy as np
from tqdm import tqdm

from hamlang.errors import HamError
from hamrun.playing.interrupts import StopRequest, handling_stop_signals
from hamrun.storage.record import LOG_ROW, Log
from runtime.files.folder import Folder
from runtime.saving.snapshot import Snapshot
from runtime.setup import Budget, Setup

if TYPE_CHECKING:
    from runtime.session import Session

EMPTY_EPISODES = 100_000
"""Episodes in a row without a step, after which a budget of steps is taken to be out of reach."""


class Interlude(Protocol):
    """Something to do at a count of episodes, in time that is not counted as the session's."""

    due: int

    def __call__(self, session: Session, stop: StopRequest) -> None: ...


class Player:
    """Keeps the log and the time of a session, and stops it between slices when a signal asks."""

    def __init__(self, session: Session, folder: Folder, stop: StopRequest) -> None:
        self.session, self.folder, self.stop = session, folder, stop
        self.seconds = 0.0
        self.interlude: Interlude | None = None
        self._logs = [np.empty(0, LOG_ROW)]

    def log(self) -> Log:
        """The episodes that this player has finished."""
        self._take_log()
        self._logs = [np.concatenate(self._logs)]
        return self._logs[0]

    def notes(self) -> list[str]:
        return [*self.session.notes(), *self.folder.notes()]

    def slices(self, budget: Budget, progress: str | None = None) -> Iterator[Log]:
        """Yields the new episodes of each slice but the last. With a `progress` label, a terminal shows a bar."""
        session = self.session
        unit = "steps" if budget.steps else "episodes"
        with tqdm(
            desc=progress,
            total=getattr(budget, unit),
            initial=getattr(session, unit),
            unit=f" {unit}",
            unit_scale=True,
            leave=False,
            disable=None if progress else True,
        ) as bar:
            steps, episodes_at_last_step = session.steps, session.episodes
            while self.stop.signal_number is None and not self._advance(budget):
                if len(latest := self._take_log()):
                    bar.set_postfix_str(f"return {latest['reward'].mean():.4g}", refresh=False)
                bar.update(getattr(session, unit) - bar.n)
                if session.steps > steps:
                    steps, episodes_at_last_step = session.steps, session.episodes
                elif budget.episodes is None and session.episodes - episodes_at_last_step > EMPTY_EPISODES:
                    raise HamError("Top keeps returning before any action, so the total of steps cannot be reached")
                yield latest

    def _advance(self, budget: Budget) -> bool:
        start, interlude = time.perf_counter(), self.interlude
        episodes = min(budget.episodes or interlude.due, interlude.due) if interlude else budget.episodes
        try:
            with self.folder:
                reached = self.session.advance(episodes, budget.steps)
        finally:
            self.seconds += time.perf_counter() - start
        if reached and interlude and self.session.episodes >= interlude.due:
            interlude(self.session, self.stop)
            return False
        return reached

    def _take_log(self) -> Log:
        taken = self.session.take_log()
        rows = np.empty(len(taken), LOG_ROW)
        for column in ("steps", "reward", "ending"):
            rows[column] = taken[column]
        if len(rows):
            self._logs.append(rows)
        return rows


@contextmanager
def open_player(
    setup: Setup, seed: int, saved: Snapshot | None, frozen: bool, stop: StopRequest | None = None
) -> Iterator[Player]:
    from runtime.session import Session  # loads numba, which reading a run must not

    stop = stop or StopRequest()
    with setup.folder:
        session = Session(setup.checked, setup.environment, setup.learner, seed, saved=saved, frozen=frozen)
    with handling_stop_signals(stop):
        try:
            yield Player(session, setup.folder, stop)
        finally:
            with setup.folder:
                session.close()
