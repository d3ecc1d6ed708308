"""How many steps selection may take. It depends on counts alone, so that the same run always selects alike."""

from __future__ import annotations

from dataclasses import dataclass

from hamrun.storage.record import Record

SHARE = 5
"""Selection takes a step for each so many of training."""
FEWEST = 2
"""The episodes that give a standard error."""
WHOLE_EPISODES = 3 * FEWEST
"""The least that will do: two policies to compare, and the winner to measure."""
_EARLIEST_CUT = 10_000
"""An episode is played whole up to here, however short the training was. Only a longer one may be endless."""


@dataclass(frozen=True)
class Allowance:
    steps: int  # Once each part has its fewest episodes, no more are begun that are likely to pass this.
    horizon: int  # An episode is cut off here, and counts with the return that it has.
    cuts_short: bool  # whether that is sooner than the domain would
    usual: int  # the length of an episode, late in training
    longest: int  # that of any in training

    @property
    def limit(self) -> int:
        """It is never passed."""
        return max(self.steps, WHOLE_EPISODES * self.horizon)

    def room(self, spent: int, longest: int) -> int:
        """How many more episodes may be begun, if each turns out as long as the longest so far."""
        likely = (max(self.steps, WHOLE_EPISODES * longest) - spent) // max(longest, 1)
        return max(min(likely, (self.limit - spent) // self.horizon), 0)


def allowance_of(record: Record, max_steps: int) -> Allowance:
    lengths = record.log["steps"]
    unfinished = record.steps - int(lengths.sum())
    longest = min(max_steps, int(lengths.max(initial=min(unfinished, _EARLIEST_CUT))))
    steps = max(record.steps // SHARE, WHOLE_EPISODES * longest)
    horizon = min(max_steps, max(steps // WHOLE_EPISODES, _EARLIEST_CUT))
    usual = max(round(lengths[len(lengths) // 2 :].mean()), 1) if len(lengths) else horizon
    return Allowance(steps, horizon, horizon < max_steps, usual, longest)
