"""A run while it trains: what is done along the way, and its record at any moment."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from hamrun.playing.player import Player
from hamrun.storage.record import Log, Record
from hamrun.training.evaluations import Evaluations
from hamrun.training.snapshots import Fallbacks, Snapshots
from runtime.setup import Setup


class Course:
    def __init__(self, player: Player, start: Record, setup: Setup) -> None:
        self.player, self.start = player, start
        self.evaluations = Evaluations(start, start.evaluate_every) if start.evaluate_every else None
        may_decline = setup.learner.forgets and player.session.policy.memory is not None
        self._snapshots = Snapshots(start, self._log) if start.select and may_decline else None
        self.fallbacks = Fallbacks(start, self._log) if setup.learner.needs.numbers else None
        player.interludes = [each for each in (self._snapshots, self.fallbacks, self.evaluations) if each]

    @property
    def has_moved(self) -> bool:
        return (self.player.session.steps, self.player.session.episodes) != (self.start.steps, self.start.episodes)

    def so_far(self) -> Record:
        """Some of its snapshot's arrays are the session's own."""
        player, start, session = self.player, self.start, self.player.session
        return replace(
            start,
            steps=int(session.steps),
            train_seconds=start.train_seconds + player.seconds,
            log=self._log(),
            rules=tuple(session.rules(start.rules)),
            evaluations=tuple(self.evaluations.points if self.evaluations else ()),
            notes=tuple(player.notes()),
            inventory=player.folder.inventory(),
            snapshot=session.snapshot(),
            earlier=self._snapshots.kept if self._snapshots else start.earlier,
            selection=None if self.has_moved else start.selection,
        )

    def _log(self) -> Log:
        return np.concatenate([self.start.log, self.player.log()])
