"""Playing a program with its choices frozen."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import hamlang
from hamlang.errors import HamError
from hamrun.playing.changes import require_transferable
from hamrun.playing.interrupts import StopRequest
from hamrun.playing.player import open_player
from hamrun.playing.policies import (
    GREEDY,
    SELECTED,
    UNTRAINED,
    UNTRAINED_LEARNER,
    UNTRAINED_OPTIONS,
    FrozenPolicy,
    frozen_policy,
    require_policy,
)
from hamrun.playing.selection import policy_name
from hamrun.playing.selection.evidence import estimate_of
from hamrun.playing.truncation import truncation_notes
from hamrun.storage.reader import as_record, is_program
from hamrun.storage.record import Log, Record, count_endings
from runtime.learners.contract import Play
from runtime.saving.snapshot import Snapshot
from runtime.setup import Budget, Setup, require_count, set_up

EPISODES = 100


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    mean_return: float
    standard_error: float | None  # of that mean; one episode gives none
    mean_steps: float
    truncated: int  # episodes that the step limit cut off
    returned: int  # episodes that ended because Top returned
    notes: tuple[str, ...]
    policy: str = field(default=GREEDY, compare=False)  # the one that was played


def evaluate(
    subject: str | Path | Record,
    episodes: int = EPISODES,
    *,
    seed: int = 0,
    overrides: Mapping[str, object] | None = None,
    policy: str = SELECTED,
    progress: bool = False,
) -> Evaluation:
    """Plays one of a run's policies. Given a program, plays its defaults, and chooses at random where it has none."""
    require_count("episodes", episodes)
    require_count("seed", seed, least=0)
    if isinstance(subject, Record) or not is_program(Path(subject)):
        record = as_record(subject)
        setup, notes = frozen_setup(record, overrides)
        name = policy_name(record, policy, progress)
        played = frozen_policy(record, setup, name)
    else:
        require_policy(policy)
        if policy not in (SELECTED, UNTRAINED):
            raise HamError(f"{subject}: a program has learned nothing, so it has no {policy} policy; give a run folder")
        setup = set_up(hamlang.load(Path(subject)), UNTRAINED_LEARNER, overrides, UNTRAINED_OPTIONS)
        name, played, notes = UNTRAINED, FrozenPolicy(setup, None), []
    log, played_notes = play_frozen(played.setup, played.saved, seed, Budget(episodes), progress, play=played.play)
    return evaluation_of(log, [*notes, *played_notes], name)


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


def play_frozen(
    setup: Setup,
    saved: Snapshot | None,
    seed: int,
    budget: Budget,
    progress: bool,
    stop: StopRequest | None = None,
    play: Play = Play.GREEDY,
) -> tuple[Log, list[str]]:
    """The episodes that ended, and the session's notes."""
    with open_player(setup, seed, saved, frozen=True, stop=stop, play=play) as player:
        for _ in player.slices(budget, "evaluating" if progress else None):
            pass
        log, notes = player.log(), player.notes()
    player.stop.honour()
    return log, notes


def evaluation_of(log: Log, notes: Iterable[str], policy: str = GREEDY) -> Evaluation:
    estimate = estimate_of(log)
    assert estimate
    return Evaluation(
        **vars(estimate),
        mean_steps=float(log["steps"].mean()),
        returned=count_endings(log, "returned"),
        policy=policy,
        notes=(*notes, *truncation_notes(log)),
    )
