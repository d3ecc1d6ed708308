"""Playing a program with its choices frozen."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import hamlang
from hamrun.changes import require_transferable
from hamrun.interrupts import StopRequest
from hamrun.playing import open_player
from hamrun.record import Record, count_endings
from hamrun.storage.reader import as_record, is_program
from runtime import plugins
from runtime.setup import Budget, Setup, require_count, set_up
from runtime.snapshot import Snapshot

EPISODES = 100
UNTRAINED, UNTRAINED_OPTIONS = "random", {"learner.defaults": True}
"""The learner that takes a choice's default if it has one, and otherwise picks at random."""


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    mean_return: float
    standard_error: float | None  # of that mean; one episode gives none
    mean_steps: float
    truncated: int  # episodes that the step limit cut off
    returned: int  # episodes that ended because Top returned
    notes: tuple[str, ...]


def evaluate(
    subject: str | Path | Record,
    episodes: int = EPISODES,
    *,
    seed: int = 0,
    overrides: Mapping[str, object] | None = None,
    progress: bool = False,
) -> Evaluation:
    """Plays a run's learned choices. Given a program, plays its defaults, and chooses at random where it has none."""
    require_count("episodes", episodes)
    require_count("seed", seed, least=0)
    if isinstance(subject, Record) or not is_program(Path(subject)):
        record = as_record(subject)
        (setup, notes), saved = frozen_setup(record, overrides), record.snapshot
    else:
        setup = set_up(hamlang.load(Path(subject)), UNTRAINED, overrides, UNTRAINED_OPTIONS)
        saved, notes = None, []
    evaluation = play_frozen(setup, saved, seed, Budget(episodes), progress)
    assert evaluation  # a budget of episodes alone always ends one
    return replace(evaluation, notes=(*notes, *evaluation.notes))


def frozen_setup(record: Record, overrides: Mapping[str, object] | None) -> tuple[Setup, list[str]]:
    """What to play a run's values in, and a note on each way in which that differs from training."""
    setup = record.set_up(overrides)
    return setup, require_transferable(record.set_up(), setup) if overrides else []


def untrained(setup: Setup) -> Setup:
    return replace(setup, learner=plugins.find("learner", UNTRAINED)(defaults=True))


def before_and_after(record: Record, progress: bool = False) -> tuple[Evaluation | None, Evaluation | None]:
    """A quick look at what training bought, on a small share of its steps. None where no episode ended in those."""
    budget = Budget(EPISODES, steps=max(record.steps // 20, 2_000))
    trained = record.set_up()
    return (
        play_frozen(untrained(trained), None, record.seed, budget, progress),
        play_frozen(trained, record.snapshot, record.seed, budget, progress),
    )


def play_frozen(
    setup: Setup, saved: Snapshot | None, seed: int, budget: Budget, progress: bool, stop: StopRequest | None = None
) -> Evaluation | None:
    with open_player(setup, seed, saved, frozen=True, stop=stop) as player:
        for _ in player.slices(budget, "evaluating" if progress else None):
            pass
        log, notes = player.log(), player.session.notes()
    player.stop.honour()
    if not len(log):
        return None
    return Evaluation(
        episodes=len(log),
        mean_return=float(log["reward"].mean()),
        standard_error=float(log["reward"].std(ddof=1)) / math.sqrt(len(log)) if len(log) > 1 else None,
        mean_steps=float(log["steps"].mean()),
        truncated=count_endings(log, "truncated"),
        returned=count_endings(log, "returned"),
        notes=tuple(notes),
    )
