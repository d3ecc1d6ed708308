"""The problems, each with its budget and its goal."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from shutil import copytree
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformObservation, TransformReward

import hamrun

FIRST_SEED = 2000
"""Nothing was tuned on the seeds from here on."""
_FLAT = "machine Top():\n    parallel agent in Effectors():\n        while True:\n            Act(Choose(Actions()))\n"
_PITFALLS = Path(__file__).parents[1] / "pitfalls" / "problems"


@dataclass(frozen=True)
class Problem:
    text: str
    steps: int
    goal: float | None = None
    seeds: int = 10
    unit: float = 1  # A return is divided by it.
    overrides: Mapping[str, object] = field(default_factory=dict)
    env: Callable[[], gymnasium.Env[Any, Any]] | None = None

    def written(self, folder: str) -> Path:
        path = copytree(_PITFALLS, Path(folder, "program")) / "program.ham"
        path.write_text(self.text, encoding="utf-8")
        return path


def _flat(name: str, steps: int, goal: float, seeds: int = 10) -> tuple[str, Problem]:
    return name, Problem(f'domain gymnasium(id="{name}")\n{_FLAT}', steps, goal, seeds)


FLAT = dict(
    [
        _flat("CartPole-v1", 25_000, 500),
        _flat("Acrobot-v1", 50_000, -75),
        _flat("MountainCar-v0", 60_000, -102),
        _flat("Pendulum-v1", 10_000, -155),
        _flat("MountainCarContinuous-v0", 25_000, 93),
        _flat("LunarLander-v3", 200_000, 270),
        _flat("LunarLanderContinuous-v3", 250_000, 270),
        _flat("BipedalWalker-v3", 250_000, 300, seeds=3),
    ]
)


def _rescaled(name: str, seen: float, paid: float) -> gymnasium.Env[Any, Any]:
    env = gymnasium.make(name)
    space = gymnasium.spaces.Box(-np.inf, np.inf, env.observation_space.shape)
    return TransformReward(TransformObservation(env, lambda observation: observation * seen, space), lambda r: r * paid)


RESCALED = {
    f"{name}-{what}": replace(
        FLAT[name], text=f"domain gymnasium()\n{_FLAT}", unit=paid, env=partial(_rescaled, name, seen, paid)
    )
    for name in ("Pendulum-v1", "MountainCar-v0")
    for what, seen, paid in (("observations", 1000, 1), ("rewards", 1, 1000))
}


def _bare_keepaway() -> str:
    """keepaway.ham without its `learner` line and its ranges."""
    text = hamrun.shipped_programs()["keepaway"].read_text("utf-8")
    return re.sub(r"tiles\((.*), low=.*\),", r"\1,", re.sub(r"learner decomposed\(.*?\n\)\n", "", text, flags=re.S))


TEAMS = {
    "simple_spread": Problem(f'domain pettingzoo(env="mpe2.simple_spread_v4", N=2)\n{_FLAT}', 50_000, seeds=3),
    "keepaway": Problem(_bare_keepaway(), 1_260_000, 100),
}

# By penalty and lead time: the optimal cost a day, and the best base-stock level (Zipkin, 2008).
_INVENTORIES = {
    (4, 2): (4.395, 16),
    (4, 3): (4.599, 20),
    (4, 4): (4.729, 25),
    (9, 2): (6.094, 19),
    (9, 3): (6.531, 23),
    (9, 4): (6.836, 28),
}
_COST_A_STEP = -1000  # Episodes last 1,000 steps.


def _inventory(penalty: int, lead: int, default: bool) -> tuple[str, Problem]:
    text, (optimum, level) = (_PITFALLS / "inventory.ham").read_text("utf-8"), _INVENTORIES[penalty, lead]
    overrides = {"domain.penalty": penalty, "domain.lead": lead, "Level": level}
    if default:
        return f"inventory-{penalty}-{lead}", Problem(text, 1_000_000, 1.02 * optimum, 3, _COST_A_STEP, overrides)
    text = re.sub(r", default=.*", "))", text)
    return f"inventory-{penalty}-{lead}-bare", Problem(text, 1_000_000, 1.04 * optimum, 3, _COST_A_STEP, overrides)


OPERATIONS = {
    "dispatch": Problem((_PITFALLS / "dispatch.ham").read_text("utf-8"), 1_000_000, 1.02 * 2.83, 3, _COST_A_STEP),
    **dict(_inventory(*key, default) for default in (True, False) for key in _INVENTORIES),
}

STRUCTURED = {
    name: replace(FLAT[task], text=hamrun.shipped_programs()[name].read_text("utf-8"), steps=FLAT[task].steps // 5)
    for name, task in (
        ("cartpole-ahead", "CartPole-v1"),
        ("mountain-car-fuel", "MountainCarContinuous-v0"),
        ("lander", "LunarLanderContinuous-v3"),
    )
}

PROBLEMS = FLAT | STRUCTURED | RESCALED | TEAMS | OPERATIONS
