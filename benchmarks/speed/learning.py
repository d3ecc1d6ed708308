"""Whole calls of `hamrun.train`, beside the authors' code, plain Python, and each other."""

from __future__ import annotations

import random
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium

import hamrun
from benchmarks.speed.measuring import Bench
from benchmarks.speed.table import Row, figure
from runtime import plugins

TAXI_EPISODES = 50_000
BASELINE = "hamq-int"
STEPS = {"taxi.ham": 500_000, "keepaway.ham": 50_000}

Play = Callable[[], float]
"""Returns the steps that it took."""


def plain_python(episodes: int = 2_000) -> int:
    """Q-learning on Gymnasium's Taxi, written the usual way."""
    env, rng, steps = gymnasium.make("Taxi-v4", is_rainy=True, max_episode_steps=128), random.Random(0), 0
    q = [[0.0] * 6 for _ in range(500)]
    for episode in range(episodes):
        (state, _), over = env.reset(seed=None if episode else 0), False
        while not over:
            row = q[state]
            action = rng.randrange(6) if rng.random() < 0.01 else row.index(max(row))
            state, reward, terminated, truncated, _ = env.step(action)
            row[action] += 0.125 * (float(reward) + (0 if terminated else max(q[state])) - row[action])
            over, steps = terminated or truncated, steps + 1
    return steps


def training(program: str, learner: str = BASELINE, **budget: Any) -> Play:
    """With the machine code loaded, no batch of planning ever due, and no steps but those of training."""
    overrides = {"learner.batch": 10**9} if hasattr(plugins.find("learner", learner), "batch") else {}
    train = partial(hamrun.train, program, learner=learner, overrides=overrides, select=False)
    train(steps=10)
    return lambda: train(**budget).steps


def evaluating(program: str, steps: int) -> Play:
    run = hamrun.train(program, learner=BASELINE, steps=steps, select=False)
    episodes = round(steps / run.evaluate(20).mean_steps)
    return lambda: episodes * run.evaluate(episodes).mean_steps


def race(bench: Bench, *plays: Play) -> tuple[list[float], list[float]]:
    """The seconds of each, and its steps a second."""
    steps = {}
    seconds = bench.seconds(*(lambda play=play: steps.update({play: play()}) for play in plays))
    return seconds, [steps[play] / time for play, time in zip(plays, seconds, strict=True)]


def against(what: str, ours: float, theirs: float, least: float) -> Row:
    return Row(what, f"{figure(ours)} and {figure(theirs)} steps/s", ours / theirs, least=least)


def taxi(bench: Bench) -> Iterator[Row]:
    ours = training("taxi-authors.ham", episodes=TAXI_EPISODES)
    if bench.authors:
        command = [bench.authors, "--HAMQ-INT", "--train", "--trials", "1", "--episodes", str(TAXI_EPISODES)]
        own, theirs = bench.seconds(ours, partial(subprocess.run, command, check=True, capture_output=True))
        what = f"`taxi-authors.ham`, {TAXI_EPISODES:,} episodes, against the authors' C++"
        yield Row(what, f"{figure(own)} and {figure(theirs)} s", theirs / own, least=20)
    yield against("`taxi-authors.ham` against plain Python", *race(bench, ours, plain_python)[1], least=50)


def keepaway(bench: Bench) -> Iterator[Row]:
    seconds, (ours, plain) = race(bench, training("keepaway-authors.ham"), plain_python)
    yield Row("`keepaway-authors.ham`, 35 hours", f"{figure(ours)} steps/s", seconds[0], most=10, unit="s")
    yield against("`keepaway-authors.ham` against plain Python", ours, plain, least=1.3)
    if bench.real_server:
        yield against("`keepaway-authors.ham` against the authors' on the real server", ours, bench.real_server, 300)


def learners(bench: Bench) -> Iterator[Row]:
    others = sorted(set(plugins.installed("learner")) - {BASELINE})
    microseconds = []  # [program][learner]
    for program, steps in STEPS.items():
        plays = [training(program, learner, steps=steps) for learner in (BASELINE, *others)]
        microseconds.append([1e6 / rate for rate in race(bench, *plays, evaluating(program, steps))[1]])
    baseline, *rest = zip(*microseconds, strict=True)

    def spelled(costs: tuple[float, ...]) -> str:
        return f"{' and '.join(map(figure, costs))} µs"

    yield Row(f"A step of `{BASELINE}`, on `{'` and on `'.join(STEPS)}`", spelled(baseline), 1)
    for name, costs in zip([*others, "eval"], rest, strict=True):
        worst = max(cost / usual for cost, usual in zip(costs, baseline, strict=True))
        yield Row(f"A step of `{name}`, against that", spelled(costs), worst, most=5)
