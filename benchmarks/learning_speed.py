"""Learning speed, in CPU time and from one run, beside plain Python and the authors' C++.

    python benchmarks/learning_speed.py [--authors PATH]

PATH is a binary built from the repository aijunbai/taxi with `-O3 -march=native`.
"""

from __future__ import annotations

import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import gymnasium

import hamrun

PROGRAMS = Path(__file__).parents[1] / "programs"
TAXI_EPISODES = 50_000
REAL_SERVER = 390
"""Steps a second of the authors' keepaway learner on rcssserver, measured apart from this run."""


def plain_python(episodes: int = 5_000) -> tuple[int, float]:
    """Q-learning on Gymnasium's Taxi, written the usual way. Like each case here, it gives steps and seconds."""
    env, rng, steps = gymnasium.make("Taxi-v4", is_rainy=True, max_episode_steps=128), random.Random(0), 0
    q = [[0.0] * 6 for _ in range(500)]
    start = time.process_time()
    for episode in range(episodes):
        (state, _), over = env.reset(seed=None if episode else 0), False
        while not over:
            row = q[state]
            action = rng.randrange(6) if rng.random() < 0.01 else row.index(max(row))
            state, reward, terminated, truncated, _ = env.step(action)
            row[action] += 0.125 * (float(reward) + (0 if terminated else max(q[state])) - row[action])
            over, steps = terminated or truncated, steps + 1
    return steps, time.process_time() - start


def authors(binary: Path) -> float:
    """Seconds for the same episodes of HAMQ-INT."""
    command = [binary.resolve(), "--HAMQ-INT", "--train", "--trials", "1", "--episodes", str(TAXI_EPISODES)]
    with tempfile.TemporaryDirectory() as folder:  # It writes graphs where it runs.
        before = os.times()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def training(program: str, learner: str | None = None, **keywords: Any) -> tuple[int, float]:
    """A whole call of `hamrun.train`, set-up included, once the machine code has been loaded."""
    hamrun.train(PROGRAMS / program, learner=learner, steps=10)
    start = time.process_time()
    run = hamrun.train(PROGRAMS / program, learner=learner, **keywords)
    return run.steps, time.process_time() - start


def team(workers: int) -> tuple[int, float]:
    """A step here is one worker's."""
    steps, seconds = training("gather.ham", steps=4_000_000 // workers, overrides={"domain.workers": workers})
    return steps * workers, seconds


CASES: dict[str, Callable[[], tuple[int, float]]] = {
    "plain Python Q-learning": plain_python,
    "taxi-authors.ham": partial(training, "taxi-authors.ham", episodes=TAXI_EPISODES),
    **{
        f"taxi.ham, {learner}": partial(training, "taxi.ham", learner, steps=1_000_000)
        for learner in ("hamq-int", "hamq", "random", "decomposed", "maxq-0", "maxq-q")
    },
    "keepaway-authors.ham": partial(training, "keepaway-authors.ham"),
    "keepaway.ham": partial(training, "keepaway.ham"),
    "gather.ham, 4 workers": partial(team, 4),
    "gather.ham, 40 workers": partial(team, 40),
}


@click.command()
@click.option("--authors", "binary", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--repeats", default=3, show_default=True, help="The quickest of so many counts.")
def main(binary: Path | None, repeats: int) -> None:
    seconds, rates = {}, {}
    for name, case in CASES.items():
        steps, seconds[name] = min((case() for _ in range(repeats)), key=lambda result: result[1])
        rates[name] = steps / seconds[name]
        ratio = rates[name] / rates["plain Python Q-learning"]
        print(f"{name:26} {seconds[name]:6.2f} s {rates[name]:11,.0f} steps/s {ratio:6.1f} x plain Python", flush=True)
    print(f"keepaway-authors.ham is {rates['keepaway-authors.ham'] / REAL_SERVER:.0f} x the real server's learner")
    print(f"a worker's step costs {rates['gather.ham, 4 workers'] / rates['gather.ham, 40 workers']:.2f} x at 40")
    if binary:
        theirs = min(authors(binary) for _ in range(repeats))
        print(f"taxi-authors.ham is {theirs / seconds['taxi-authors.ham']:.1f} x the authors' C++ ({theirs:.2f} s)")


if __name__ == "__main__":
    main()
