"""One copy of the domain, in which a run's policies take turns to play the same episodes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NoReturn

import numpy as np
from tqdm import tqdm

from hamlang.errors import HamError
from hamrun.playing.interrupts import StopRequest, handling_stop_signals
from hamrun.playing.player import progress_bar
from hamrun.playing.policies import CAUTIOUS, GREEDY, TRAINING, FrozenPolicy, frozen_policy
from hamrun.storage.record import LOG_ROW, Log, Record
from runtime.episodes import TRUNCATED
from runtime.setup import Setup

if TYPE_CHECKING:
    from runtime.domains.driver import Driver
    from runtime.session import Session

MOST_EPISODES = 2_000
"""Episodes are numbered up to this."""
_SLICE_SECONDS = 0.05
_OWN_STREAM = 2  # A session's are 0 and 1.


class Arena:
    """An episode's number decides its chance, so two policies meet the same luck until they act differently."""

    def __init__(self, record: Record, setup: Setup, driver: Driver, stop: StopRequest, bar: tqdm[NoReturn]) -> None:
        self.steps = 0
        self.faults: dict[str, HamError] = {}  # A policy that meets one plays no more.
        self._record, self._setup, self._driver, self._stop, self._bar = record, setup, driver, stop, bar
        words = np.random.SeedSequence([record.seed, _OWN_STREAM]).generate_state(2 * MOST_EPISODES, np.uint64)
        self._seeds: list[list[int]] = words.view(np.int64).reshape(-1, 2).tolist()
        self._played: dict[str, dict[int, tuple[int, float, int]]] = defaultdict(dict)
        self._sessions: dict[str, Session] = {}
        self._policies: dict[str, FrozenPolicy] = {}
        # The slices are there only to hear a signal, and change no result.
        self._work = 1 + int(_SLICE_SECONDS * record.steps / max(record.train_seconds, _SLICE_SECONDS))

    @property
    def next_episode(self) -> int:
        """The number of the first that no policy has played."""
        return max((next(reversed(played)) + 1 for played in self._played.values() if played), default=0)

    def play(self, name: str, episode: int, horizon: int) -> int:
        """Returns the steps that it took."""
        from runtime.engine.loop import Stop

        session = self._session(name)
        self._driver.port.random.state, session.engine.decision.random.state = self._seeds[episode]
        ended, start = session.episodes + 1, session.steps
        try:
            self._stop.honour()
            while session.run(ended, start + horizon, self._work) != Stop.TOTAL_REACHED:
                self._stop.honour()
        except HamError as fault:
            self.faults[name] = fault
        else:
            is_whole = session.episodes == ended
            self._played[name][episode] = session.take_last() if is_whole else (*session.unfinished, TRUNCATED)
            session.drop_episode()
        steps = int(session.steps - start)
        self.steps += steps
        self._bar.update(steps)
        return steps

    def has_played(self, name: str, episode: int) -> bool:
        return episode in self._played[name]

    def log(self, name: str, first: int = 0) -> Log:
        """The policy's episodes, from that number on."""
        return np.array([row for episode, row in self._played[name].items() if episode >= first], LOG_ROW)

    def leads(self, name: str, other: str) -> list[float]:
        """By how much it did better, in each episode that both have played."""
        own, others = self._played[name], self._played[other]
        return [_lead(row[1], others[episode][1]) for episode, row in own.items() if episode in others]

    def notes(self) -> list[str]:
        return [
            f"the {name} policy met a fault: {fault.message}; `hamrun eval --policy {name}` may show where"
            for name, fault in self.faults.items()
        ]

    def _session(self, name: str) -> Session:
        """The policies that play by the last values share a session, since values can be large."""
        from runtime.session import Session

        if name not in self._policies:
            self._policies[name] = frozen_policy(self._record, self._setup, name)
        policy, values = self._policies[name], GREEDY if name in (CAUTIOUS, TRAINING) else name
        if values not in self._sessions:
            setup, seed = policy.setup, self._record.seed
            self._sessions[values] = Session(
                setup.checked,
                setup.environment,
                setup.learner,
                seed,
                saved=policy.saved,
                frozen=True,
                driver=self._driver,
            )
        self._sessions[values].play_as(policy.play)
        return self._sessions[values]


def _lead(own: float, other: float) -> float:
    """The same rewards in another order can round differently."""
    return 0.0 if math.isclose(own, other, rel_tol=1e-12) else own - other


@contextmanager
def open_arena(record: Record, setup: Setup, steps: int, progress: str | None) -> Iterator[Arena]:
    """A signal raises `Interrupted` within it."""
    from runtime.domains.driver import Driver  # loads numba, which reading a run must not
    from runtime.native.random import Stream

    stop = StopRequest()
    with (
        setup.folder,
        closing((driver := Driver(setup.environment, Stream(), bool(setup.checked.observer_sensors))).kernel),
        handling_stop_signals(stop),
        progress_bar(progress, "steps", steps) as bar,
    ):
        yield Arena(record, setup, driver, stop, bar)
    stop.honour()
