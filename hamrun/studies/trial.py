"""One run of a study. It carries its program and its domain's files, so a worker needs no disk in common."""

from __future__ import annotations

import hashlib
import json
import threading
import traceback
from collections.abc import Mapping
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property

import numpy as np

from hamlang.errors import HamError
from hamrun.analysis.curves import Curve, curve_of, frozen_curve
from hamrun.formatting.wording import listed
from hamrun.playing.player import Player, open_player
from hamrun.playing.selection import selection_of
from hamrun.storage.record import LOG_ROW, Log, Record, versions
from hamrun.studies.code import CodeDigests
from hamrun.studies.registration import Registration
from hamrun.training.course import Course
from runtime.episodes import TRUNCATED
from runtime.files.inventory import Inventory
from runtime.setup import Budget, Settings, Setup

_PACKING_STEPS = 1_000
_ONE_AT_A_TIME = threading.Lock()
"""A cluster's worker may have threads. They would gain nothing, and would share a domain's modules."""


@dataclass(frozen=True)
class Result:
    curve: Curve
    inventory: Inventory | None  # Which files a domain reads is known only once it has run.


Outcome = Result | str
"""Or else why the run failed."""


@dataclass(frozen=True)
class Recipe:
    """All that a result depends on, but for the seed."""

    sources: Mapping[str, str]
    settings: Settings
    budget: Budget
    points: int
    evaluate_every: int | None
    evaluate_episodes: int
    select: bool
    versions: Mapping[str, str]
    code: dict[str, str]  # a digest of each package
    registration: Registration | None
    inventory: Inventory | None  # what setting the domain up has read
    place: str | None  # of a domain that may have files: the program's folder, from the experiment's

    @cached_property
    def fingerprint(self) -> str:
        """It leaves out the domain's files, which each result lists for itself."""
        fields = asdict(replace(self, registration=None, inventory=None))
        fields["registration"] = self.registration and self.registration.fingerprint
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:20]

    def start(self, seed: int) -> Record:
        return Record(
            sources=self.sources,
            settings=self.settings,
            seed=seed,
            budget=self.budget,
            evaluate_every=self.evaluate_every,
            evaluate_episodes=self.evaluate_episodes,
            select=self.select,
            inventory=self.inventory,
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
    with suppress(HamError), open_player(recipe.start(0).set_up(), 0, None, frozen=False):
        pass


def packed(recipe: Recipe) -> Recipe:
    """For another machine: also with the files that the domain reads when it begins an episode.

    Only playing calls a program's helpers, so one that has any plays the start of an episode too.
    """
    if not recipe.inventory:
        return recipe
    from runtime.domains.driver import Driver  # loads numba
    from runtime.learners.random import Random
    from runtime.native.random import Stream
    from runtime.session import Session

    setup = recipe.start(0).set_up()
    is_observed = bool(setup.checked.observer_sensors)
    with suppress(HamError), setup.folder, closing((driver := Driver(setup.environment, Stream(), is_observed)).kernel):
        driver.reset()
        if setup.checked.vocabulary.helpers:
            session = Session(setup.checked, setup.environment, Random(), 0, frozen=True, driver=driver)
            session.host.output_line = lambda line: None
            session.run(1, _PACKING_STEPS)
    read = setup.folder.inventory()
    return replace(recipe, inventory=read and replace(read, absent=[], since=None))


def attempt(trial: Trial) -> Outcome:
    try:
        with _ONE_AT_A_TIME:
            return _learn(trial.recipe, trial.seed)
    except HamError as fault:
        return "\n".join([str(fault), *getattr(fault, "__notes__", ())])
    except (Exception, SystemExit) as error:
        return traceback.format_exception_only(error)[-1].strip()


def _learn(recipe: Recipe, seed: int) -> Result:
    for name, wanted in recipe.versions.items():
        if versions()[name] != wanted:
            raise HamError(f"the worker has {name} {versions()[name]}, but the study was started with {wanted}")
    _require_code(tuple(recipe.code.items()))
    if recipe.registration:
        recipe.registration.install()
    start = recipe.start(seed)
    setup = start.set_up()
    curve = _curve(recipe, start, setup)
    if changes := setup.folder.conflicts():
        raise HamError(f"{listed(changes)} since the study began")
    read = setup.folder.inventory()
    return Result(curve, read and Inventory.from_json(read.as_json(), kept={}))


@cache
def _require_code(digests: tuple[tuple[str, str], ...]) -> None:
    CodeDigests().require(dict(digests))


def _curve(recipe: Recipe, start: Record, setup: Setup) -> Curve:
    with open_player(setup, start.seed, None, frozen=False) as player:
        course = Course(player, start, setup)
        evaluations = course.evaluations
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
        steps = int(player.session.steps)
        trained = course.so_far() if start.select else None
        trained = trained and replace(trained, snapshot=deepcopy(trained.snapshot))  # The session may learn on.
        log = player.log() if evaluations else _with_last_episode(player)
    player.stop.honour()
    if evaluations:
        curve = frozen_curve(evaluations.points, setup.environment.step_seconds)
        curve = replace(curve, truncated=evaluations.last_truncated)
    elif len(log):
        by_steps = steps if steps == recipe.budget.steps else None
        curve = curve_of(log, recipe.points, by_steps, setup.environment.step_seconds)
    else:
        raise HamError(f"no episode ended in {steps:,} steps, so there is no curve")
    if trained is None:
        return curve
    selection = selection_of(trained)
    return replace(curve, selected=selection.policy, after=selection.after.mean_return if selection.after else None)


def _with_last_episode(player: Player) -> Log:
    """The episode that a total of steps cuts off may be a long failure. It is played on, for up to as many again."""
    session, log = player.session, player.log()
    if not (len(log) and session.unfinished[0]):
        return log
    for _ in player.slices(Budget(session.episodes + 1, 2 * session.steps)):
        pass
    steps, reward = session.unfinished
    return np.append(log, np.array((steps, reward, TRUNCATED), LOG_ROW)) if steps else player.log()
