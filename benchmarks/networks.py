"""Flat programs with no settings and no ranges, which get a network.

    python benchmarks/networks.py [--seeds N] [--jobs N] [NAME ...]

Each figure is the mean return of what the run ships, with its 95% interval. The landers need the package Box2D.
"""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from scipy import stats

import hamrun

FIRST_SEED = 1000
ACT = "while True:\n            Act(Choose(Actions()))"
FLAT = f"machine Top():\n    parallel agent in Effectors():\n        {ACT}\n"
GYMNASIUM_STEPS = {
    "CartPole-v1": 25_000,
    "Acrobot-v1": 50_000,
    "MountainCar-v0": 60_000,
    "Pendulum-v1": 10_000,
    "MountainCarContinuous-v0": 25_000,
    "LunarLander-v3": 200_000,
    "LunarLanderContinuous-v3": 250_000,
}


def _bare_keepaway() -> str:
    """keepaway.ham without its `learner` line and its ranges."""
    text = hamrun.shipped_programs()["keepaway"].read_text("utf-8")
    return re.sub(r"tiles\((.*), low=.*\),", r"\1,", re.sub(r"learner decomposed\(.*?\n\)\n", "", text, flags=re.S))


# The program, and the steps of training.
PROBLEMS = {name: (f'domain gymnasium(id="{name}")\n{FLAT}', steps) for name, steps in GYMNASIUM_STEPS.items()} | {
    "simple_spread": (f'domain pettingzoo(env="mpe2.simple_spread_v4", N=2)\n{FLAT}', 50_000),
    "keepaway": (_bare_keepaway(), 1_260_000),
}


def measure(name: str, seed: int) -> tuple[float, float, float]:
    """The returns before and after, and the seconds of training."""
    text, steps = PROBLEMS[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "flat.ham")
        path.write_text(text, encoding="utf-8")
        run = hamrun.train(path, steps=steps, seed=seed)
        before = run.evaluate(20, seed=seed, policy="untrained")
        return before.mean_return, run.evaluate(100, seed=seed).mean_return, run.train_seconds


@click.command()
@click.option("--seeds", default=10)
@click.option("--jobs", default=1)
@click.argument("names", nargs=-1, type=click.Choice(list(PROBLEMS)))
def main(seeds: int, jobs: int, names: tuple[str, ...]) -> None:
    for name in names or PROBLEMS:
        results = Parallel(jobs)(delayed(measure)(name, FIRST_SEED + seed) for seed in range(seeds))
        before, after, seconds = np.transpose(results)
        margin = stats.t.ppf(0.975, seeds - 1) * stats.sem(after)
        figures = (
            f"{before.mean():.1f} | {after.mean():.1f} ± {margin:.1f} | {after.min():.1f} | {seconds.mean():.0f} s"
        )
        print(f"| {name} | {PROBLEMS[name][1]:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
