"""The learning results of docs/learners.md: means over seeds that nothing was tuned on, with 95% intervals.

python benchmarks/learners.py [taxi] [gather] [keepaway]
"""

from __future__ import annotations

from collections.abc import Sequence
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
        yield hamrun.train(PROGRAMS / program, learner=learner, seed=seed, overrides=overrides, **budget)


def frozen(name: str, trained: Any, episodes: int, digits: int = 1) -> None:
    results = [run.evaluate(episodes=episodes, seed=run.seed) for run in trained]
    returns = [result.mean_return for result in results]
    spread = f"from {min(returns):.1f} to {max(returns):.1f}, {sum(result.truncated for result in results)} truncated"
    print(f"{name}: frozen {interval(returns, digits)}, {spread}", flush=True)


def taxi() -> None:
    for program, learner, settings in [
        ("taxi-authors.ham", "hamq-int", {}),
        ("taxi-authors.ham", "hamq-int", {"rules": "ahead"}),
        ("taxi-authors.ham", "hamq", {}),
        ("taxi-maxq.ham", "maxq-q", {}),
        ("taxi-maxq.ham", "maxq-0", {}),
        ("taxi.ham", "hamq-int", {"rules": "seen"}),
        ("taxi.ham", "hamq-int", {}),
        ("taxi-given.ham", "hamq-int", {}),
        ("taxi-given.ham", "decomposed", {}),
    ]:
        sums = [run.log["reward"].sum() for run in runs(program, learner, 50, settings, episodes=4096)]
        regret = TAXI_OPTIMUM * 4096 - np.mean(sums)
        print(f"{program}, {learner} {settings}: sum {interval(sums, 0)}, regret {regret:,.0f}", flush=True)
    decay = {"alpha_halflife": 5_000, "epsilon": 0.1}
    frozen("taxi-given.ham, long", runs("taxi-given.ham", "decomposed", 10, decay, episodes=100_000), 50_000, 2)


def gather() -> None:
    """Each learner has the settings that served it best."""
    joint = {"alpha": 0.3, "epsilon": 0.2, "alpha_halflife": 200_000, "epsilon_halflife": 50_000}
    alone = {"team": "independent", "alpha": 0.2, "epsilon": 0.05, "alpha_halflife": 20_000, "epsilon_halflife": 20_000}
    frozen("decomposed, 1M", runs("gather.ham", "decomposed", 10), 3_000)
    frozen("no neighbours, 1M", runs("gather.ham", "decomposed", 5, {"neighbours": "none"}), 3_000)
    frozen("joint, 1M", runs("gather.ham", "hamq-int", 5, joint), 3_000)
    frozen("joint, 5M", runs("gather.ham", "hamq-int", 5, joint, steps=5_000_000), 3_000)
    frozen("independent, 5M", runs("gather.ham", "hamq-int", 5, alone, steps=5_000_000), 3_000)
    pair = {"domain.workers": 2}
    two = (hamrun.train(PROGRAMS / "gather.ham", seed=FIRST_SEED + seed, overrides=pair) for seed in range(5))
    frozen(
        f"2 workers, best {hamrun.solve(PROGRAMS / 'gather.ham', overrides=pair).optimal_return:.2f}", two, 20_000, 2
    )


def keepaway() -> None:
    frozen("keepaway.ham, decomposed", runs("keepaway.ham", "decomposed", 10), 500)
    best_found = {"alpha": 0.125, "gamma": 1, "initial_q": 10, "epsilon": 0.01, "epsilon_halflife": None}
    frozen("keepaway.ham, hamq-int", runs("keepaway.ham", "hamq-int", 10, best_found), 500)


STUDIES = {"taxi": taxi, "gather": gather, "keepaway": keepaway}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(STUDIES)))
def main(names: tuple[str, ...]) -> None:
    for name in names or STUDIES:
        STUDIES[name]()


if __name__ == "__main__":
    main()
