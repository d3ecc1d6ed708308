"""python -m benchmarks.networks.race [--seeds N] [NAME ...]

The CPU time that hamrun and Stable-Baselines3 take to reach the same return, on one core, start-up aside.
It needs the packages stable-baselines3 and Box2D. docs/speed.md has the method.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import click
import gymnasium
import torch
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env

import hamrun
from benchmarks.networks.problems import FIRST_SEED, FLAT
from benchmarks.speed.measuring import cpu_seconds

CHECKS, EPISODES, PATIENCE = 25, 20, 60
Curve = list[tuple[float, float]]
"""The effort so far, and the return then."""


def _dqn(
    rate: float, batch: int, replay: int, starts: int, gamma: float, target: int, *schedule: Any
) -> dict[str, Any]:
    names = ("train_freq", "gradient_steps", "exploration_fraction", "exploration_final_eps")
    return {
        "learning_rate": rate,
        "batch_size": batch,
        "buffer_size": replay,
        "learning_starts": starts,
        "gamma": gamma,
        "target_update_interval": target,
        "policy_kwargs": {"net_arch": [256, 256]},
        **dict(zip(names, schedule, strict=True)),
    }


# The method, steps, environments and settings of RL Baselines3 Zoo, at its commit 22e3ff2.
ZOO = {
    "CartPole-v1": (DQN, 50_000, 1, _dqn(2.3e-3, 64, 100_000, 1000, 0.99, 10, 256, 128, 0.16, 0.04)),
    "Acrobot-v1": (DQN, 100_000, 1, _dqn(6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1)),
    "MountainCar-v0": (DQN, 120_000, 1, _dqn(4e-3, 128, 10_000, 1000, 0.98, 600, 16, 8, 0.2, 0.07)),
    "Pendulum-v1": (SAC, 20_000, 1, {"learning_rate": 1e-3}),
    "LunarLander-v3": (
        PPO,
        1_000_000,
        16,
        {"n_steps": 1024, "batch_size": 64, "gae_lambda": 0.98, "gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01},
    ),
}


def mean_return(name: str, seed: int, act: Callable[[Any], Any], reset: Callable[[], object] = tuple) -> float:
    """Both sides play these same episodes."""
    env, total = gymnasium.make(name), 0.0
    for episode in range(EPISODES):
        reset()
        observation, over = env.reset(seed=seed * EPISODES + episode)[0], False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total, over = total + float(reward), terminated or truncated
    return total / EPISODES


class Watch(BaseCallback):
    """Keeps the curve of a Stable-Baselines3 run, with its clock stopped, and ends the run at the goal or the limit."""

    def __init__(self, name: str, seed: int, every: int, limit: float) -> None:
        super().__init__()
        self.name, self.seed, self.every, self.limit = name, seed, every, limit
        self.curve: Curve = []
        self.spent = self.began = 0.0

    def _on_training_start(self) -> None:
        self.began = time.process_time()

    def _on_step(self) -> bool:
        if self.num_timesteps < self.every * (len(self.curve) + 1):
            return True
        self.spent += time.process_time() - self.began
        reached = mean_return(self.name, self.seed, lambda seen: self.model.predict(seen, deterministic=True)[0])
        self.curve.append((self.spent, reached))
        self.began = time.process_time()
        return reached < FLAT[self.name].goal and self.spent < self.limit


def our_curve(name: str, seed: int, program: Path) -> Curve:
    """By steps, up to twice the goal's budget. A run that is resumed is the same as one that never stopped."""
    problem, curve = FLAT[name], []
    for steps in range(problem.steps // CHECKS, 2 * problem.steps + 1, problem.steps // CHECKS):
        run = hamrun.train(
            program, steps=steps, seed=seed, select=False, out=program.parent / "run", resume=bool(curve)
        )
        controller = run.controller()
        curve.append((steps, mean_return(name, seed, controller.act, controller.reset)))
        if curve[-1][1] >= problem.goal:
            break
    return curve


def effort(curve: Curve, mark: float) -> float | None:
    return next((spent for spent, reached in curve if reached >= mark), None)


def race(name: str, seed: int) -> tuple[float, float | None, float]:
    """The mark, and the seconds to it of hamrun, if it got there, and of Stable-Baselines3."""
    (method, steps, environments, settings), goal = ZOO[name], FLAT[name].goal
    with tempfile.TemporaryDirectory() as folder:
        program = FLAT[name].written(folder)
        curve = our_curve(name, seed, program)

        def seconds(steps: float) -> float:
            whole, start_up = (
                cpu_seconds(lambda count=count: hamrun.train(program, steps=count, seed=seed, select=False))
                for count in (int(steps), 1)
            )
            return whole - start_up

        longest = seconds(curve[-1][0])
        watch = Watch(name, seed, steps // CHECKS, PATIENCE * longest)
        method("MlpPolicy", make_vec_env(name, environments), seed=seed, device="cpu", **settings).learn(steps, watch)
        mark = min(goal, watch.curve[-1][1])
        needed = effort(curve, mark)
        return mark, needed and (longest if needed == curve[-1][0] else seconds(needed)), effort(watch.curve, mark)


@click.command(help=__doc__)
@click.option("--seeds", default=3)
@click.argument("names", nargs=-1, type=click.Choice(list(ZOO)))
def main(seeds: int, names: tuple[str, ...]) -> None:
    torch.set_num_threads(1)
    for name in names or ZOO:
        ratios = []
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            mark, ours, theirs = race(name, seed)
            ratios += [theirs / ours] if ours else []
            took = f"{ours:.2f} s" if ours else "not reached"
            print(f"| {name} | {seed} | {mark:.1f} | {took} | {theirs:.1f} s |", flush=True)
        if ratios:
            print(f"{name}: {geometric_mean(ratios):.1f} times as fast, on {len(ratios)} of {seeds} seeds", flush=True)


if __name__ == "__main__":
    main()
