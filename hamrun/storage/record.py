"""All that is known of a run, as plain data. Training makes it, a run folder stores it, and the commands read it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import hamlang
from runtime.cache.rules import Rule
from runtime.domains.contract import Environment
from runtime.episodes import ENDINGS
from runtime.files.inventory import Inventory
from runtime.saving.snapshot import Saved, Snapshot
from runtime.setup import Budget, Settings, Setup, domain_alone, set_up

Log = NDArray[np.void]
"""One row for each finished episode. Its `ending` is an index into `ENDINGS`."""
LOG_ROW = np.dtype([("steps", np.int64), ("reward", np.float64), ("ending", np.int8)])

EVALUATE_EPISODES = 200


class CurvePoint(NamedTuple):
    """A frozen evaluation in the course of training."""

    episode: int  # how many had been learned from
    step: int
    episodes: int  # how many it played
    mean_return: float
    standard_error: float | None
    mean_steps: float
    truncated: int


@dataclass(frozen=True)
class Estimate:
    """A policy's mean return."""

    mean_return: float
    standard_error: float | None  # One episode gives none.
    episodes: int
    truncated: int  # those that were cut off, which count with the return that they had


@dataclass(frozen=True)
class Selection:
    """The policy that a run ships, and how it compares with the untrained program."""

    policy: str
    steps: int  # spent on finding out
    before: Estimate | None  # None if no episode came to an end
    after: Estimate | None  # on episodes that played no part in selecting
    helped: bool  # whether it was clearly ahead of the untrained program
    raced: dict[str, float]  # each candidate's mean return in the race
    notes: tuple[str, ...] = ()


class Earlier(NamedTuple):
    """What had been learned after so many steps."""

    steps: int
    learned: Saved


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    sources: Mapping[str, str] = field(repr=False)  # the main file first
    settings: Settings = field(repr=False)
    seed: int
    budget: Budget
    evaluate_every: int | None = None
    evaluate_episodes: int = EVALUATE_EPISODES
    select: bool = False  # whether it ships the policy that measures best, or else the greedy one
    steps: int = 0  # those of an unfinished episode included
    train_seconds: float = 0.0
    log: Log = field(default_factory=lambda: np.empty(0, LOG_ROW), repr=False)
    rules: tuple[Rule, ...] = field(default=(), repr=False)
    evaluations: tuple[CurvePoint, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()
    snapshot: Snapshot | None = field(default=None, repr=False)  # None until training has begun
    earlier: Earlier | None = field(default=None, repr=False)
    selection: Selection | None = field(default=None, repr=False)  # None until training is complete, or unless `select`
    inventory: Inventory | None = field(default=None, repr=False)  # the files that the domain has read
    env: object = field(default=None, repr=False)  # an environment from Python, which no run folder keeps

    @property
    def program(self) -> str:
        """The main file's name."""
        return next(iter(self.sources))

    @property
    def episodes(self) -> int:
        return len(self.log)

    def set_up(self, overrides: Mapping[str, object] | None = None, learner: str | None = None) -> Setup:
        """The program as it was trained, but for what is given here."""
        saved = self.settings
        overrides = {**saved.overrides, **(overrides or {})}
        program = hamlang.parse(self.sources)
        return set_up(program, learner or saved.learner, overrides, saved.options, self.env, self.inventory, self.seed)

    def domain_alone(self) -> Environment:
        """As it was trained, with none of the program's helpers executed."""
        return domain_alone(hamlang.parse(self.sources), self.settings, self.inventory, self.seed)


def count_endings(log: Log, ending: str) -> int:
    return int(np.count_nonzero(log["ending"] == ENDINGS.index(ending)))


@cache
def versions() -> dict[str, str]:
    """Of the packages that a result depends on."""
    return {name: version(name) for name in ("hamrun", "numba", "numpy")}
