"""The loop that training and evaluation share: a session, advanced in short slices toward a budget."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn, Protocol

import numpy as np
from tqdm import tqdm

from hamlang.errors import HamError
from hamrun.playing.interrupts import StopRequest, handling_stop_signals
from hamrun.storage.record import LOG_ROW, Log
from runtime.files.folder import Folder
from runtime.learners.contract import Play
from runtime.saving.snapshot import Snapshot
from runtime.setup import Budget, Setup

if TYPE_CHECKING:
    from runtime.session import Session

EMPTY_EPISODES = 100_000
"""Episodes in a row without a step, after which a budget of steps is taken to be out of reach."""


class Interlude(Protocol):
    """Something to do at a count of episodes or steps, in time that is not counted as the session's."""

    unit: str
    due: int

    def __call__(self, session: Session, stop: StopRequest) -> None: ...


class Player:
    """Keeps the log and the time of a session, and stops it between slices when a signal asks."""

    def __init__(self, session: Session, folder: Folder, stop: StopRequest) -> None:
        self.session, self.folder, self.stop = session, folder, stop
        self.seconds = 0.0
        self.interludes: list[Interlude] = []
        self._logs = [np.empty(0, LOG_ROW)]
        self._latest: list[Log] = []  # what `slices` has yet to yield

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
        with progress_bar(progress, unit, getattr(budget, unit), getattr(session, unit)) as bar:
            steps, episodes_at_last_step = session.steps, session.episodes
            while self.stop.signal_number is None and not self._advance(budget):
                self._take_log()
                latest, self._latest = np.concatenate([np.empty(0, LOG_ROW), *self._latest]), []
                if len(latest):
                    bar.set_postfix_str(f"return {latest['reward'].mean():.4g}", refresh=False)
                bar.update(getattr(session, unit) - bar.n)
                if session.steps > steps:
                    steps, episodes_at_last_step = session.steps, session.episodes
                elif budget.episodes is None and session.episodes - episodes_at_last_step > EMPTY_EPISODES:
                    raise HamError("Top keeps returning before any action, so the total of steps cannot be reached")
                yield latest

    def _advance(self, budget: Budget) -> bool:
        start, totals = time.perf_counter(), dict(vars(budget))
        for interlude in self.interludes:
            totals[interlude.unit] = min(totals[interlude.unit] or interlude.due, interlude.due)
        try:
            with self.folder:
                reached = self.session.advance(totals["episodes"], totals["steps"])
        finally:
            self.seconds += time.perf_counter() - start
        due = [interlude for interlude in self.interludes if reached and self._is_due(interlude)]
        for interlude in due:
            interlude(self.session, self.stop)
        return reached and not due

    def _is_due(self, interlude: Interlude) -> bool:
        """A total of steps stops just before the next step. One of episodes may stop at that count, but sooner."""
        is_there = interlude.unit == "episodes" or self.session.in_episode
        return is_there and getattr(self.session, interlude.unit) >= interlude.due

    def _take_log(self) -> None:
        taken = self.session.take_log()
        rows = np.empty(len(taken), LOG_ROW)
        for column in ("steps", "reward", "ending"):
            rows[column] = taken[column]
        if len(rows):
            self._logs.append(rows)
            self._latest.append(rows)


def progress_bar(label: str | None, unit: str, total: int | None, initial: int = 0) -> tqdm[NoReturn]:
    """It shows only with a label, and in a terminal."""
    disable = None if label else True
    return tqdm(
        desc=label, total=total, initial=initial, unit=f" {unit}", unit_scale=True, leave=False, disable=disable
    )


@contextmanager
def open_player(
    setup: Setup,
    seed: int,
    saved: Snapshot | None,
    frozen: bool,
    stop: StopRequest | None = None,
    play: Play = Play.GREEDY,
) -> Iterator[Player]:
    from runtime.session import Session  # loads numba, which reading a run must not

    stop = stop or StopRequest()
    with setup.folder:
        session = Session(setup.checked, setup.environment, setup.learner, seed, saved=saved, frozen=frozen, play=play)
    with handling_stop_signals(stop):
        try:
            yield Player(session, setup.folder, stop)
        finally:
            with setup.folder:
                session.close()
