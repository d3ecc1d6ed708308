"""The policies that a run can play, by name."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hamlang.errors import HamError, suggestion
from hamrun.storage.record import Record
from runtime import plugins
from runtime.learners.contract import Play
from runtime.saving.snapshot import Snapshot
from runtime.setup import Setup

SELECTED = "selected"
UNTRAINED, GREEDY, CAUTIOUS, EARLIER, TRAINING = "untrained", "greedy", "cautious", "earlier", "training"
POLICIES = {
    UNTRAINED: "the program as written",
    GREEDY: "the best alternative by the learned values",
    CAUTIOUS: "it leaves a default only on clear evidence",
    EARLIER: "greedy, by the values of an earlier snapshot",
    TRAINING: "it explores as it did at the end of training",
}
"""In order of preference: one is selected over those before it only on evidence."""

UNTRAINED_LEARNER, UNTRAINED_OPTIONS = "random", {"learner.defaults": True}
"""The learner that takes a choice's default if it has one, and otherwise picks at random."""


@dataclass(frozen=True)
class FrozenPolicy:
    """What a frozen session needs in order to play it."""

    setup: Setup
    saved: Snapshot | None
    play: Play = Play.GREEDY


def require_policy(name: str) -> None:
    if name not in (names := (SELECTED, *POLICIES)):
        raise HamError(f"there is no policy '{name}'{suggestion(name, names) or '; there are ' + ', '.join(names)}")


def frozen_policy(record: Record, setup: Setup, name: str) -> FrozenPolicy:
    """One of `POLICIES`."""
    if name == UNTRAINED:
        return FrozenPolicy(replace(setup, learner=plugins.find("learner", UNTRAINED_LEARNER)(defaults=True)), None)
    if name == EARLIER:
        if record.earlier is None:
            raise HamError("this run has kept no earlier snapshot to play")
        return FrozenPolicy(setup, Snapshot(record.earlier.learned))
    return FrozenPolicy(
        setup, record.snapshot, {CAUTIOUS: Play.CAUTIOUS, TRAINING: Play.TRAINING}.get(name, Play.GREEDY)
    )
