"""Training on a generated problem as a user would, and the exact worth of what that ships."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import hamrun
from benchmarks.generated.problems import Array, Problem, Simulator, generated

STEPS = 50_000
WORSE = 0.02
NEAR = 0.05
_GLANCE, _DRAWS = 12, 400


@dataclass(frozen=True)
class Result:
    """Returns as shares of the span from random play, at 0, to the best, at 1."""

    seed: int
    problem: Problem
    before: float
    after: float

    @property
    def is_worse(self) -> bool:
        return self.after < self.before - WORSE

    @property
    def is_near(self) -> bool:
        return self.after >= 1 - NEAR


def judge(seed: int, learner: str | None = None, overrides: Mapping[str, object] | None = None) -> Result:
    problem = generated(seed)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "flat.ham")
        path.write_text(problem.program, encoding="utf-8")
        env = partial(Simulator, problem)
        run = hamrun.train(path, env=env, steps=STEPS, seed=seed, learner=learner, overrides=overrides)
        returns = problem.untrained, problem.value(_policy(run, problem))
    return Result(seed, problem, *((each - problem.random) / (problem.best - problem.random) for each in returns))


def _policy(run: hamrun.Run, problem: Problem) -> Array:
    """What its controller does at each observation. Where a glance shows that to vary, the chances are sampled."""
    controller, observations = run.controller(), range(problem.observation_count)

    def sample(observation: int, draws: int) -> Array:
        return np.bincount([controller.act(observation) for _ in range(draws)], minlength=problem.actions) / draws

    explores = run.selected == "training"  # A glance would miss that.
    glances = [sample(each, _GLANCE) for each in observations]
    return np.array([sample(at, _DRAWS) if explores or seen.max() < 1 else seen for at, seen in enumerate(glances)])
