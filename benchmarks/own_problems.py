"""What structure buys: each example beside random choice and the flat one-choice program, under the default
learner and under HAMQ-INT as it was published.

    python benchmarks/own_problems.py [NAME ...]

Each figure is the mean frozen return over the seeds, with its 95% interval. Problems with no example are run flat.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import hamrun

SEEDS = range(100, 110)
TEXTBOOK = {"learner.gamma": 1, "learner.averaging": False}
"""With `hamq-int` and no selection, the algorithm as it was published."""
ACT = "while True:\n        Act(Choose(Actions()))"
SPREAD = (
    "given tiles(Obs(0), Obs(1), low=-2, high=2, bins=4), "
    + ", ".join(f"tiles(Obs({at}), Obs({at + 1}), low=-2, high=2, bins=8)" for at in (4, 6))
    + "\n    parallel agent in Effectors():\n        while True:\n            Act(Choose(Actions()))"
)
LIFT = Path(hamrun.shipped_programs()["lift"]).with_suffix(".py").as_posix()
# The flat program's domain and body, the steps of training, and the episodes of evaluation.
PROBLEMS = {
    "frozen-lake": ('gymnasium(id="FrozenLake8x8-v1")', ACT, 50_000, 200),
    "acrobot": ('gymnasium(id="Acrobot-v1")', ACT, 50_000, 20),
    "spread": (
        'pettingzoo(env="mpe2.simple_spread_v4", N=2)\nlearner hamq-int(team="independent")',
        SPREAD,
        15_000,
        100,
    ),
    "lift": (f'"{LIFT}"()', "while True:\n        Choose(Move(1), Move(-1), Move(0), Open())", 100_000, 100),
    "Blackjack-v1": ('gymnasium(id="Blackjack-v1")', ACT, 100_000, 4_000),
    "CliffWalking-v1": ('gymnasium(id="CliffWalking-v1", max_steps=200)', ACT, 100_000, 10),
}


def report(label, returns):
    margin = stats.t.ppf(0.975, len(returns) - 1) * stats.sem(returns)
    print(f"  {label:18} {np.mean(returns):9.4g} ± {margin:.2g}", flush=True)


def main():
    for name in sys.argv[1:] or PROBLEMS:
        domain, body, steps, episodes = PROBLEMS[name]
        print(f"{name}, {steps:,} steps")
        with tempfile.TemporaryDirectory() as folder:
            flat = Path(folder, "flat.ham")
            flat.write_text(f"domain {domain}\nmachine Top():\n    {body}\n", encoding="utf-8")
            for label, program in ("flat", flat), ("example", hamrun.shipped_programs().get(name)):
                if program:
                    report(
                        f"{label}, at random", [hamrun.evaluate(program, episodes, seed=s).mean_return for s in SEEDS]
                    )
                    for method, learner, overrides in ("textbook", "hamq-int", TEXTBOOK), ("defaults", None, {}):
                        train = partial(hamrun.train, program, learner=learner, overrides=overrides, steps=steps)
                        train = partial(train, select=not learner)
                        returns = [train(seed=seed).evaluate(episodes, seed=seed).mean_return for seed in SEEDS]
                        report(f"{label}, {method}", returns)


if __name__ == "__main__":
    main()
