"""Small problems on which a learner easily goes wrong, each with the return that it should reach."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import hamrun


@dataclass(frozen=True)
class Pitfall:
    program: str
    steps: int
    least: float  # the mean return that it should reach
    episodes: int = 20  # to measure it on
    options: Mapping[str, object] = field(default_factory=dict)
    learner: str | None = None

    def returns(self, seed: int, select: bool = True) -> tuple[float, float]:
        """Before and after training, on the same episodes."""
        path = Path(__file__).with_name("problems") / f"{self.program}.ham"
        overrides = {f"domain.{name}": value for name, value in self.options.items()}
        run = hamrun.train(path, steps=self.steps, seed=seed, overrides=overrides, learner=self.learner, select=select)
        before, after = (run.evaluate(self.episodes, seed=seed, policy=each) for each in ("untrained", "selected"))
        return before.mean_return, after.mean_return


_SAVINGS = {"kind": "savings", "max_steps": 10}
PITFALLS = {
    "perfect default": Pitfall("guess", 100_000, 1, options={"n": 100}),
    "savings with a default": Pitfall("guess", 30_000, 2, options=_SAVINGS),
    "savings": Pitfall("flat", 30_000, 2, options=_SAVINGS),
    "late prize": Pitfall("flat", 50_000, 11, options={"kind": "late", "n": 150}),
    "hidden button": Pitfall("flat", 50_000, 8.5, 1000, {"kind": "hidden"}),
    "chain": Pitfall("flat", 10_000, 1),
    "river": Pitfall("flat", 100_000, 245, 200, {"kind": "river", "n": 6}),  # The best is 253, give or take chance.
    "lock": Pitfall("flat", 20_000, 1, options={"kind": "lock", "n": 20}),
    "gain": Pitfall("gain", 5_000, -1e-9),
    "list of reals": Pitfall("real-list", 5_000, -1e-9),
    "default that reads": Pitfall("default-reads", 5_000, 0),
    # These two name the learner to keep the planner. benchmarks/networks has them with the network that they would get.
    "inventory": Pitfall("inventory", 200_000, -7_350, 100, learner="decomposed"),
    "dispatch": Pitfall("dispatch", 200_000, -3_600, 40, learner="decomposed"),
    "foraging": Pitfall("foraging", 150_000, 0.95, 500, learner="decomposed"),
}
