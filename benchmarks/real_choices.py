"""Reals that are chosen once an episode: tuned by the optimiser, and picked from a grid by the learner.

    python benchmarks/real_choices.py [NAME ...]

Each figure is a mean over the seeds, with its 95% interval. For the pendulum it is the frozen return. For a bowl it is
the squared distance from the best point, which is the return that is lost, less its noise.
"""

import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np
from scipy import stats

import hamrun

SEEDS = range(1000, 1010)
BOWL = """
import hamrun
import numpy as np

class Bowl(hamrun.Domain):
    def __init__(self, noise: float = 0.0):
        self.noise = noise

    def reset(self, rng):
        self.rng = rng

    @hamrun.action
    def Try(self, point):
        # Noise that depends on the point too, so that candidates cannot share it.
        own = np.random.default_rng([self.rng.integers(2**32), hash(point) % 2**32])
        distance = np.sum((np.array(point) - np.linspace(0.23, 0.81, len(point))) ** 2)
        return float(self.noise * own.normal() - distance), True
"""
# The reals, and the standard deviation of the noise.
BOWLS = {"bowl-1": (1, 0), "bowl-1-noisy": (1, 0.1), "bowl-5": (5, 0), "bowl-5-noisy": (5, 0.1)}


def on_a_grid(text):
    """Inside an `if`, no choice is tuned. The bare `given` lets the learner pool all start states, as tuning does."""
    head, body = text.split("machine Top():\n")
    top, _, rest = body.partition("\n\n")
    return f"{head}machine Top():\n    given\n    if True:\n{textwrap.indent(top, '    ')}\n\n{rest}"


def report(label, figures):
    margin = stats.t.ppf(0.975, len(figures) - 1) * stats.sem(figures)
    print(f"  {label:24} {np.mean(figures):10.4g} ± {margin:.3g}", flush=True)


def compare(folder, text, budgets, measure):
    for method, source in ("tuned", text), ("grid", on_a_grid(text)):
        program = Path(folder, f"{method}.ham")
        program.write_text(source, encoding="utf-8")
        for episodes in budgets:
            runs = (hamrun.train(program, episodes=episodes, seed=seed, select=False) for seed in SEEDS)
            report(f"{method}, {episodes:,} episodes", [measure(run) for run in runs])


def main():
    for name in sys.argv[1:] or [*BOWLS, "pendulum"]:
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            if name == "pendulum":
                program = hamrun.shipped_programs()["pendulum-gains"]
                report("untrained", [hamrun.evaluate(program, 100, seed=seed).mean_return for seed in SEEDS])
                text = program.read_text(encoding="utf-8")
                compare(folder, text, (50, 200, 500), lambda run: run.evaluate(100, seed=run.seed).mean_return)
                continue
            reals, noise = BOWLS[name]
            Path(folder, "bowl.py").write_text(BOWL, encoding="utf-8")
            text = f'domain "bowl.py"(noise={noise})\nmachine Top():\n    Try(Choose(low={[0] * reals}, high=1))\n'
            compare(folder, text, (300, 3000), lambda run: -run.evaluate(1, overrides={"domain.noise": 0}).mean_return)


if __name__ == "__main__":
    main()
