"""One run of a study. It carries its program's text, so a worker needs none of the user's files."""

from __future__ import annotations

import hashlib
import json
import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from hamlang.errors import HamError
from hamrun.curves import Curve, curve_of, frozen_curve
from hamrun.playing import open_player
from hamrun.protocol import Evaluations
from hamrun.record import Record, versions
from runtime.domains.foreign import importing_from
from runtime.setup import Budget, Settings

Outcome = Curve | str
"""Or else why the run failed."""

_ONE_AT_A_TIME = threading.Lock()
"""A cluster's worker may have threads. They would gain nothing, and setting a run up changes `sys.path`."""


@dataclass(frozen=True)
class Recipe:
    """All that a result depends on, but for the seed."""

    sources: Mapping[str, str]
    settings: Settings
    budget: Budget
    points: int
    evaluate_every: int | None
    evaluate_episodes: int
    versions: Mapping[str, str]
    folder: str  # the program's, for the modules that a Python domain imports

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self) | {"folder": None}, sort_keys=True).encode()).hexdigest()[:20]

    def start(self, seed: int) -> Record:
        return Record(
            sources=self.sources,
            settings=self.settings,
            seed=seed,
            budget=self.budget,
            evaluate_every=self.evaluate_every,
            evaluate_episodes=self.evaluate_episodes,
        )


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    seed: int

    @property
    def name(self) -> str:
        return f"{self.recipe.fingerprint}-{self.seed}"


def compile_for(recipe: Recipe) -> None:
    """Fills the cache of machine code. A fault is left for the runs to report."""
    with (
        suppress(HamError),
        importing_from(Path(recipe.folder)),
        open_player(recipe.start(0).set_up(), 0, None, frozen=False),
    ):
        pass


def attempt(trial: Trial) -> Outcome:
    try:
        with _ONE_AT_A_TIME, importing_from(Path(trial.recipe.folder)):
            return _learn(trial.recipe, trial.seed)
    except HamError as fault:
        return str(fault)
    except (Exception, SystemExit) as error:
        return traceback.format_exception_only(error)[-1].strip()


def _learn(recipe: Recipe, seed: int) -> Curve:
    for name, wanted in recipe.versions.items():
        if versions()[name] != wanted:
            raise HamError(f"the worker has {name} {versions()[name]}, but the study was started with {wanted}")
    start = recipe.start(seed)
    setup = start.set_up()
    with open_player(setup, seed, None, frozen=False) as player:
        player.interlude = evaluations = Evaluations(start, start.evaluate_every) if start.evaluate_every else None
        if evaluations:
            evaluations.due = 0  # The curve begins with nothing learned.
        for _ in player.slices(recipe.budget):
            pass
        if (
            evaluations
            and player.stop.signal_number is None
            and evaluations.points[-1].episode < player.session.episodes
        ):
            evaluations(player.session, player.stop)
        log, steps = player.log(), int(player.session.steps)
    player.stop.honour()
    if evaluations:
        return frozen_curve(evaluations.points, setup.environment.step_seconds)
    if not len(log):
        raise HamError(f"no episode ended in {steps:,} steps, so there is no curve")
    by_steps = steps if steps == recipe.budget.steps else None
    return curve_of(log, recipe.points, by_steps, setup.environment.step_seconds)
