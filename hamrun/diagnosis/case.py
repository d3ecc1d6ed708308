"""A run under examination. Each probe is played once, and only if some cause asks for it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from hamrun.diagnosis.crossovers import Crossover, crossovers
from hamrun.diagnosis.samples import Probe
from hamrun.storage.record import Log, Record
from runtime.episodes import TRUNCATED

MOST_STEPS, SHARE = 5_000, 10
_EXPLORING_SHARE = 0.6
_FEWEST_EPISODES = 4  # An exploring probe starts afresh at least so often, so that no one episode is all of it.
_LEAST_PATIENCE = 20


def most_steps(record: Record) -> int:
    """The bound on the steps that a diagnosis takes."""
    return min(MOST_STEPS, record.steps // SHARE)


class Case:
    def __init__(self, record: Record) -> None:
        self.record, self.setup = record, record.set_up()
        steps = 0 if self.setup.environment.exclusive else most_steps(record)
        self._exploring_steps = int(_EXPLORING_SHARE * steps)
        self._frozen_steps = steps - self._exploring_steps

    @property
    def joint(self) -> bool:
        """Whether a team has one Q, which sees all that its threads do."""
        apart = self.setup.learner.needs.levels or self.setup.settings.options.get("learner.team") == "independent"
        return self.setup.environment.effectors > 1 and not apart

    @property
    def has_network(self) -> bool:
        return self.setup.learner.needs.numbers

    @property
    def wants_tiles(self) -> bool:
        """Whether a further real should go in tiles, as it should for whoever has asked for those or for a learner."""
        return not self.has_network and (not self.record.settings.reason or bool(self.setup.checked.tilings))

    @cached_property
    def late(self) -> Log:
        """The episodes of the second half of training."""
        ends = np.cumsum(self.record.log["steps"])
        return self.record.log[ends > self.record.steps / 2]

    @cached_property
    def patience(self) -> int | None:
        """The steps after which an episode is overdue, if those of training tell."""
        lengths = self.late["steps"][self.late["ending"] != TRUNCATED]
        if not len(lengths):
            return None
        return min(max(2 * int(np.quantile(lengths, 0.95)), _LEAST_PATIENCE), self.setup.environment.max_steps)

    @cached_property
    def exploring(self) -> Probe:
        """The learned policy, with some of its picks made at random."""
        return self._play(self._exploring_steps, self._exploring_steps // _FEWEST_EPISODES, explores=True)

    @cached_property
    def frozen(self) -> Probe:
        """The learned policy, in episodes that are cut off once they are overdue."""
        return self._play(self._frozen_steps, self.patience or 0, explores=False)

    @cached_property
    def crossovers(self) -> list[Crossover]:
        return crossovers(self.exploring)

    def _play(self, steps: int, longest: int, explores: bool) -> Probe:
        if not (steps and longest):
            return Probe()
        from hamrun.diagnosis.probing import play  # loads numba

        return play(self.setup, self.record, self.joint, steps, longest, explores)
