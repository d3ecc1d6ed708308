"""The learning results of docs/learners.md: means over seeds that nothing was tuned on, with 95% intervals.

python benchmarks/learners.py [taxi] [gather] [baselines]
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy import stats

import hamrun

PROGRAMS = Path(__file__).parents[1] / "programs"
FIRST_SEED = 1000
TAXI_OPTIMUM = 3.954575


def interval(samples: Sequence[float], digits: int = 1) -> str:
    half = stats.sem(samples) * stats.t.ppf(0.975, len(samples) - 1)
    return f"{np.mean(samples):,.{digits}f} ± {half:,.{digits}f}"


def runs(program: str, learner: str, seeds: int, settings: dict[str, Any] | None = None, **budget: Any) -> Any:
    overrides = {f"learner.{name}": value for name, value in (settings or {}).items()}
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        yield hamrun.train(PROGRAMS / program, learner=learner, seed=seed, overrides=overrides, select=False, **budget)


def frozen(name: str, trained: Any, episodes: int, digits: int = 1) -> None:
    results = [run.evaluate(episodes=episodes, seed=run.seed) for run in trained]
    returns = [result.mean_return for result in results]
    spread = f"from {min(returns):.1f} to {max(returns):.1f}, {sum(result.truncated for result in results)} truncated"
    print(f"{name}: frozen {interval(returns, digits)}, {spread}", flush=True)


def taxi() -> None:
    for program, rules in product(("taxi-authors.ham", "taxi.ham"), ("seen", "ahead")):
        trained = runs(program, "hamq-int", 50, {"rules": rules, "gamma": 1}, episodes=4096)
        regrets = [TAXI_OPTIMUM * 4096 - run.log["reward"].sum() for run in trained]
        print(f"{program}, rules {rules}: regret {interval(regrets, 0)}", flush=True)
    frozen("taxi-tuned.ham", runs("taxi-tuned.ham", "decomposed", 10), 50_000, 2)


def gather() -> None:
    frozen("decomposed", runs("gather.ham", "decomposed", 10), 3_000)
    frozen("decomposed, as published", runs("gather.ham", "decomposed", 10, {"gamma": 1, "lambda": 0}), 3_000)
    frozen("no neighbours", runs("gather.ham", "decomposed", 5, {"neighbours": "none"}), 3_000)
    pair = {"domain.workers": 2}
    two = (
        hamrun.train(PROGRAMS / "gather.ham", seed=FIRST_SEED + seed, overrides=pair, select=False) for seed in range(5)
    )
    best = hamrun.solve(PROGRAMS / "gather.ham", overrides=pair).optimal_return
    frozen(f"2 workers, best {best:.2f}", two, 20_000, 2)


def baselines() -> None:
    """On gather, each with the settings that served it best."""
    joint = {"alpha": 0.3, "epsilon": 0.2, "alpha_halflife": 200_000, "epsilon_halflife": 50_000}
    alone = {"team": "independent", "alpha": 0.2, "epsilon": 0.05, "alpha_halflife": 20_000, "epsilon_halflife": 20_000}
    for name, settings, steps in ("joint", joint, 10**6), ("joint", joint, 5 * 10**6), ("alone", alone, 5 * 10**6):
        frozen(f"{name}, {steps:,}", runs("gather.ham", "hamq-int", 5, settings | {"gamma": 1}, steps=steps), 3_000)


STUDIES = {"taxi": taxi, "gather": gather, "baselines": baselines}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(STUDIES)))
def main(names: tuple[str, ...]) -> None:
    for name in names or STUDIES:
        STUDIES[name]()


if __name__ == "__main__":
    main()
