"""Training through the Gymnasium adapter, beside the bare environment and a hand-written Q-learning loop.

    python benchmarks/gymnasium_adapter.py

The three take turns in short bursts of CPU time, and each ratio is the median over the rounds. The bare environment
replays the actions of a training run, so that its episodes are as long, and is reset without a seed when they end.
"""

import random
import statistics
import time
from itertools import islice

import gymnasium
import numpy as np

import hamlang
from runtime.session import Session
from runtime.setup import set_up

ROUNDS, BURST = 100, 2_000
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


def session(name, env=None):
    text = f'domain gymnasium(id="{name}")\nmachine Top():\n {GIVEN[name]}\n while True:\n  Act(Choose(Actions()))\n'
    setup = set_up(hamlang.parse({"flat.ham": text}), env=env)
    return Session(setup.checked, setup.environment, setup.learner, seed=0)


def adapter(name):
    with session(name) as training:
        while True:
            yield training.run(None, training.steps + BURST)


def bare(name):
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


def hand_written(name):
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


def seconds(loop):
    start = time.process_time()
    next(loop)
    return time.process_time() - start


def main():
    for name in GIVEN:
        loops = {"bare": bare(name), "hamrun": adapter(name), "hand-written": hand_written(name)}
        _, *rounds = [{label: seconds(loop) for label, loop in loops.items()} for _ in range(ROUNDS + 1)]
        for label in loops:
            speed = BURST / statistics.median(times[label] for times in rounds)
            share = statistics.median(times["bare"] / times[label] for times in rounds)
            print(f"{name:12} {label:13} {speed:8,.0f} steps/s  {share:4.0%} of bare")


if __name__ == "__main__":
    main()
