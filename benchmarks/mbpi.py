"""The figures of docs/mbpi.md. Each learning result is a mean over 25 seeds, with its 95% interval.

python benchmarks/mbpi.py [methods] [errors] [taxi] [concurrent] [speed] [library]

`library` needs scikit-learn, which hamrun does not.
"""

from __future__ import annotations

import sys
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import hamrun
from runtime.session import Session

SEEDS = range(1001, 1026)
_STUDENT_T = 2.064  # for a 95% interval from 25 seeds
PROGRAMS = hamrun.shipped_programs()
TAXI_OPTIMUM = 3.954575

METHODS: dict[str, dict[str, Any]] = {
    "MBPI-1": {},
    "MBPI-2": {"overrides": {"learner.depth": 2}},
    "replay": {"learner": "replay"},
    "online": {"learner": "hamq"},
    "hand-coded": {"learner": "mbpi-hand-coded"},
}


def interval(values: Sequence[float], digits: int = 2) -> str:
    return f"{np.mean(values):.{digits}f} ± {_STUDENT_T * np.std(values, ddof=1) / len(values) ** 0.5:.{digits}f}"


def curve(label: str, program: str, every: int, played: int, **settings: Any) -> dict[int, float]:
    """Prints the frozen return at each evaluation, and returns its means."""
    protocol = {"evaluate_every": every, "evaluate_episodes": played}
    runs = [
        hamrun.train(PROGRAMS[program], seed=seed, select=False, **protocol, **settings).evaluations for seed in SEEDS
    ]
    returns = {points[0].episode: [point.mean_return for point in points] for points in zip(*runs, strict=True)}
    print(label, *(f"{episode}: {interval(values)}" for episode, values in returns.items()), sep=" | ", flush=True)
    return {episode: float(np.mean(values)) for episode, values in returns.items()}


def untrained(program: str) -> None:
    returns = [hamrun.evaluate(PROGRAMS[program], 200, seed=seed).mean_return for seed in SEEDS]
    print(f"random on {program}: {interval(returns)}", flush=True)


def methods() -> None:
    untrained("keepaway-mbpi")
    for label, settings in METHODS.items():
        curve(label, "keepaway-mbpi", 50, 20, **settings)
    curve("online", "keepaway-mbpi", 1500, 100, episodes=4500, learner="hamq")


def errors() -> None:
    """As in the paper's Table 1: a model from 50 episodes of random play, tested on 1,000 more."""
    reports = []
    for seed in SEEDS:
        run = hamrun.train(PROGRAMS["keepaway-mbpi"], episodes=50, seed=seed, overrides={"learner.updates": 0})
        setup = run.set_up()
        assert run.snapshot
        run.snapshot.learned.arrays["batches"]["due"] = 10**9  # No further batch: the first model meets all the rest.
        with Session(setup.checked, setup.environment, setup.learner, seed, saved=run.snapshot) as session:
            session.run(1050, None)
            reports.append({row["choice"]: row for row in session.snapshot().learned.index["model_report"]})
    for choice in ("ball=Hold()", "ball=Pass(1)", "ball=Pass(2)"):
        columns = ("K1", "K2", "K3", "T1", "T2", "ball", "terminal", "non-terminal", "reward")
        cells = (f"{name}: {interval([report[choice][name] for report in reports], 3)}" for name in columns)
        print(choice, *cells, sep=" | ", flush=True)


def taxi() -> None:
    for learner, episodes in (("hamq-int", 80_000), ("mbpi", 8000)):
        returns = curve(learner, "taxi", 1000, 2000, learner=learner, episodes=episodes, overrides={"learner.gamma": 1})
        needed = next((episode for episode, value in returns.items() if value >= TAXI_OPTIMUM - 1), None)
        print(f"{learner} is first within 1 of the optimum after {needed} episodes", flush=True)


def concurrent() -> None:
    untrained("keepaway")
    curve("mbpi", "keepaway", 300, 200, learner="mbpi", episodes=300)


def cpu_seconds(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.process_time()
    work(*arguments, **keywords)
    return time.process_time() - start


def speed() -> None:
    programs = [PROGRAMS[name] for name in ("keepaway-mbpi", "keepaway-authors")]
    for program in programs:
        hamrun.train(program, episodes=1, select=False)  # Loads the machine code.
    seconds = np.array(
        [[cpu_seconds(hamrun.train, program, seed=seed, select=False) for program in programs] for seed in SEEDS[:3]]
    )
    for ours, authors in seconds:
        print(f"mbpi: {ours:.1f} s | authors: {authors:.1f} s | ratio: {ours / authors:.2f}", flush=True)


def library() -> None:
    """What the termination networks of one run would cost: 9 batches, 3 choices, and 200,000 cases for each."""
    from sklearn.neural_network import MLPClassifier

    from runtime.learners.mbpi.backprop import Network

    random, cases = np.random.default_rng(0), 20_000
    inputs, keys = random.normal(size=(cases, 13)), np.zeros(cases, int)
    ended, scale = inputs[:, 0] > 0, 9 * 3 * 200_000 / cases
    network = Network.over(random.uniform(-0.3, 0.3, 5 * 15 + 1), 13, 5)
    for _ in range(2):  # The first loads the machine code.
        ours = cpu_seconds(network.train, inputs, keys, ended.astype(float), np.arange(cases), 1e-4, True)
    print(f"ours, one case at a time: {ours * scale:.2f} s")
    warnings.simplefilter("ignore")  # that one pass has not converged
    for size in (1, 32, 200):
        theirs = MLPClassifier((5,), activation="tanh", solver="sgd", batch_size=size, max_iter=1, momentum=0)
        print(f"scikit-learn, {size} at a time: {cpu_seconds(theirs.fit, inputs, ended) * scale:.1f} s", flush=True)


if __name__ == "__main__":
    figures = {figure.__name__: figure for figure in (methods, errors, taxi, concurrent, speed, library)}
    for name in sys.argv[1:] or [name for name in figures if name != "library"]:
        figures[name]()
