"""Training through the Gymnasium adapter, beside the bare environment and a hand-written Q-learning loop.

The three take turns in short bursts of CPU time, and each ratio is the median over the rounds. The bare environment
replays the actions of a training run, so that its episodes are as long, and is reset without a seed when they end.
"""

from __future__ import annotations

import random
import statistics
from collections.abc import Iterator
from functools import partial
from itertools import islice

import gymnasium
import numpy as np

import hamlang
from benchmarks.speed.measuring import Bench, cpu_seconds
from benchmarks.speed.table import Row, figure
from runtime.session import Session
from runtime.setup import set_up

ROUNDS, BURST = 50, 2_000
CART_POLE_LIMITS = [2.4, 3, 0.21, 3.5]
GIVEN = {
    "Taxi-v4": "",
    "CartPole-v1": f"given tiles(Obs(0), Obs(1), Obs(2), Obs(3), low={[-x for x in CART_POLE_LIMITS]}, "
    f"high={CART_POLE_LIMITS}, bins=4)",
}


class Recorder(gymnasium.Wrapper):
    """Keeps each step's action, and whether it ended the episode."""

    def __init__(self, env):
        super().__init__(env)
        self.steps = []

    def step(self, action):
        result = self.env.step(action)
        self.steps.append((action, result[2] or result[3]))
        return result


def session(name: str, env: object = None) -> Session:
    text = f'domain gymnasium(id="{name}")\nmachine Top():\n {GIVEN[name]}\n while True:\n  Act(Choose(Actions()))\n'
    setup = set_up(hamlang.parse({"flat.ham": text}), "hamq-int", env=env)
    return Session(setup.checked, setup.environment, setup.learner, seed=0)


def adapter(name: str) -> Iterator[object]:
    with session(name) as training:
        while True:
            yield training.run(None, training.steps + BURST)


def bare(name: str) -> Iterator[object]:
    recorder = Recorder(gymnasium.make(name))
    with session(name, recorder) as training:
        training.run(None, (ROUNDS + 1) * BURST)
    env, steps = gymnasium.make(name), iter(recorder.steps)
    env.reset(seed=0)
    while True:
        for action, ended in islice(steps, BURST):
            _, _, terminated, _, _ = env.step(action)
            if ended:
                env.reset()
            elif terminated:  # Its own start differs from the recorded one. Only the cost of stepping matters here.
                env.unwrapped.steps_beyond_terminated = None
        yield


def hand_written(name: str) -> Iterator[object]:
    """The loop of the tutorials: a NumPy row of values for each state, with real values cut into bins."""
    env, table = gymnasium.make(name), {}
    scale, actions = 4 / np.array(CART_POLE_LIMITS), int(env.action_space.n)

    def row(observation):
        key = observation if isinstance(observation, int) else (observation * scale).astype(int).tobytes()
        if key not in table:
            table[key] = np.zeros(actions)
        return table[key]

    q = row(env.reset(seed=0)[0])
    while True:
        for _ in range(BURST):
            action = random.randrange(actions) if random.random() < 0.01 else int(q.argmax())
            observation, reward, terminated, truncated, _ = env.step(action)
            after = row(observation)
            q[action] += 0.125 * (reward + (0 if terminated else after.max()) - q[action])
            q = row(env.reset()[0]) if terminated or truncated else after
        yield


def rows(bench: Bench) -> Iterator[Row]:
    for name in GIVEN:
        loops = [bare(name), adapter(name), hand_written(name)]
        _, *rounds = [[cpu_seconds(partial(next, loop)) for loop in loops] for _ in range(ROUNDS + 1)]
        alone, ours, theirs = (figure(BURST / statistics.median(times)) for times in zip(*rounds, strict=True))
        measured = f"{ours} and {theirs} steps/s; {alone} with no learner"
        ratio = statistics.median(by_hand / through for _, through, by_hand in rounds)
        yield Row(f"Gymnasium's `{name}`, against a hand-written loop", measured, ratio)
