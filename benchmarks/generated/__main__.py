"""python -m benchmarks.generated [--first SEED] [--count N] [--learner NAME] [--jobs N]

The defaults were tuned on seeds below 1,000.
"""

from __future__ import annotations

from collections.abc import Sequence

import click
from joblib import Parallel, delayed

from benchmarks.generated.judging import Result, judge
from benchmarks.generated.problems import DEFAULTS, ENDINGS, REWARDS


def _row(label: str, results: Sequence[Result]) -> str:
    seen = [each for each in results if not each.problem.hidden]
    worse, near = sum(each.is_worse for each in results), sum(each.is_near for each in seen)
    return f"| {label} | {worse} of {len(results)} | {near} of {len(seen)} |"


@click.command()
@click.option("--first", default=1000)
@click.option("--count", default=200)
@click.option("--learner")
@click.option("--jobs", default=1)
def main(first: int, count: int, learner: str | None, jobs: int) -> None:
    results = Parallel(jobs)(delayed(judge)(seed, learner) for seed in range(first, first + count))
    for each in results:
        own = each.problem
        if each.is_worse or not (each.is_near or own.hidden):
            kinds = f"{own.ending}, {own.reward}, {own.default} default, {len(own.starts)} states"
            print(f"seed {each.seed} ({kinds}{', hidden' * own.hidden}): {each.before:.3f} to {each.after:.3f}")
    print("\n| Problems | Ended worse | Fully observed, and ended near the best |\n|---|---|---|")
    print(_row("all", results))
    for name, kinds in ("ending", ENDINGS), ("reward", REWARDS), ("default", DEFAULTS):
        for kind in kinds:
            print(_row(f"{name}: {kind}", [each for each in results if getattr(each.problem, name) == kind]))


if __name__ == "__main__":
    main()
