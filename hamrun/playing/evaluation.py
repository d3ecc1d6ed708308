"""Playing a program with its choices frozen."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import hamlang
from hamrun.playing.changes import require_transferable
from hamrun.playing.interrupts import StopRequest
from hamrun.playing.player import open_player
from hamrun.playing.truncation import truncation_notes
from hamrun.storage.reader import as_record, is_program
from hamrun.storage.record import Log, Record, count_endings
from runtime import plugins
from runtime.saving.snapshot import Snapshot
from runtime.setup import Budget, Setup, require_count, set_up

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
    log, played_notes = play_frozen(setup, saved, seed, Budget(episodes), progress)
    return evaluation_of(log, [*notes, *played_notes])


def frozen_setup(record: Record, overrides: Mapping[str, object] | None) -> tuple[Setup, list[str]]:
    """What to play a run's values in, and a note on each way in which that differs from training."""
    if overrides and record.inventory and record.inventory.working:
        # The domain's relative paths lead where they did in training, but the user's lead from here.
        paths = {key: value for key, value in overrides.items() if isinstance(value, str) and os.path.isfile(value)}
        overrides = {**overrides, **{key: os.path.abspath(path) for key, path in paths.items() if "." in key}}
    trained = record.set_up()
    unread = {f"learner.{option}" for option in trained.learner.learning_only} & trained.settings.options.keys()
    notes = [f"{key} has no effect on frozen play" for key in overrides or () if key in unread]
    if not (overrides := {key: value for key, value in (overrides or {}).items() if key not in unread}):
        return trained, notes
    setup = record.set_up(overrides)
    return setup, notes + require_transferable(trained, setup)


def untrained(setup: Setup) -> Setup:
    return replace(setup, learner=plugins.find("learner", UNTRAINED)(defaults=True))


def play_frozen(
    setup: Setup, saved: Snapshot | None, seed: int, budget: Budget, progress: bool, stop: StopRequest | None = None
) -> tuple[Log, list[str]]:
    """The episodes that ended, and the session's notes."""
    with open_player(setup, seed, saved, frozen=True, stop=stop) as player:
        for _ in player.slices(budget, "evaluating" if progress else None):
            pass
        log, notes = player.log(), player.notes()
    player.stop.honour()
    return log, notes


def evaluation_of(log: Log, notes: Iterable[str]) -> Evaluation:
    return Evaluation(
        episodes=len(log),
        mean_return=float(log["reward"].mean()),
        standard_error=float(log["reward"].std(ddof=1)) / math.sqrt(len(log)) if len(log) > 1 else None,
        mean_steps=float(log["steps"].mean()),
        truncated=count_endings(log, "truncated"),
        returned=count_endings(log, "returned"),
        notes=(*notes, *truncation_notes(log)),
    )
