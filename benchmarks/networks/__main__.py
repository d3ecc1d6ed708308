"""python -m benchmarks.networks [--seeds N] [--jobs N] [NAME ...]

Each figure is the mean return of what the run ships, with its 95% interval. The landers and the walker need Box2D.
"""

from __future__ import annotations

import tempfile
import time

import click
import numpy as np
from joblib import Parallel, delayed
from scipy import stats

import hamrun
from benchmarks.networks.problems import FIRST_SEED, PROBLEMS


def measure(name: str, seed: int) -> tuple[float, float, float]:
    """The returns before and after, and the CPU seconds of training and selection."""
    problem = PROBLEMS[name]
    with tempfile.TemporaryDirectory() as folder:
        path, began = problem.written(folder), time.process_time()
        run = hamrun.train(path, steps=problem.steps, seed=seed, overrides=problem.overrides, env=problem.env)
        seconds = time.process_time() - began
        before, after = run.evaluate(20, seed=seed, policy="untrained"), run.evaluate(100, seed=seed)
        return before.mean_return / problem.unit, after.mean_return / problem.unit, seconds


@click.command(help=__doc__)
@click.option("--seeds", type=int, help="By default 10, or 3 for the longest runs.")
@click.option("--jobs", default=1)
@click.argument("names", nargs=-1, type=click.Choice(list(PROBLEMS)))
def main(seeds: int | None, jobs: int, names: tuple[str, ...]) -> None:
    print("| Problem | Steps | Goal | Untrained | Trained | Each seed | Time |")
    for name in names or PROBLEMS:
        problem = PROBLEMS[name]
        results = Parallel(jobs)(delayed(measure)(name, FIRST_SEED + seed) for seed in range(seeds or problem.seeds))
        before, after, seconds = np.transpose(results)
        margin = stats.t.ppf(0.975, len(after) - 1) * stats.sem(after)
        goal, each = f"{problem.goal:.4g}" if problem.goal else "", ", ".join(f"{each:.4g}" for each in after)
        figures = f"{before.mean():.4g} | {after.mean():.4g} ± {margin:.2g} | {each} | {np.median(seconds):.0f} s"
        print(f"| {name} | {problem.steps:,} | {goal} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
