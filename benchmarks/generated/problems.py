"""Random Markov decision processes, each with a flat program, and the exact return of any policy on them."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MOST_STATES = 200
ENDINGS = ("episodic", "never-ending", "fixed length")
REWARDS = ("dense", "sparse", "noisy", "delayed")
DEFAULTS = ("good", "bad", "absent")
HIDDEN_SHARE = 0.25
BRANCHES = 3


@dataclass(frozen=True)
class Problem:
    """The state after the last is the end, from which nothing is earned."""

    ending: str
    reward: str
    default: str
    hidden: bool  # Two states look alike.
    max_steps: int
    limit_is_ending: bool  # It reports its time limit as `terminated`.
    starts: Array  # [state]: chances
    successors: Array  # [state, action, branch]
    chances: Array  # [state, action, branch]
    rewards: Array  # [state, action, branch]
    noise: float  # the standard deviation that is added to each reward
    slips: Array  # [state]: an action that a good default takes in place of the best, or -1
    guesses: Array  # [state]: the action of a bad default

    @property
    def actions(self) -> int:
        return self.successors.shape[1]

    @cached_property
    def observations(self) -> Array:
        """[state]"""
        return np.arange(len(self.starts)) // (1 + self.hidden)

    @property
    def observation_count(self) -> int:
        return int(self.observations[-1]) + 1

    def _backup(self, values: Array) -> Array:
        return (self.chances * (self.rewards + np.append(values, 0)[self.successors])).sum(axis=2)

    def value(self, policy: Array) -> float:
        """The mean return of these chances of each action, by observation."""
        return self.value_by_state(policy[self.observations])

    def value_by_state(self, policy: Array) -> float:
        values = np.zeros(len(self.starts))
        for _ in range(self.max_steps):
            values = (policy * self._backup(values)).sum(axis=1)
        return float(self.starts @ values)

    def _best_q(self, gamma: float) -> Array:
        q = np.zeros(self.successors.shape[:2])
        for _ in range(self.max_steps):
            q = self._backup(gamma * q.max(axis=1))
        return q

    @cached_property
    def best(self) -> float:
        """Of a policy that sees the whole state and the time, which may be more than the program can."""
        return float(self.starts @ self._best_q(1).max(axis=1))

    @cached_property
    def best_actions(self) -> Array:
        """[state]: for a policy that does not see the time. With no discount, dawdling could tie with arriving."""
        return self._best_q(1 - 1e-3).argmax(axis=1)

    @cached_property
    def random(self) -> float:
        return self.value(np.full((self.observation_count, self.actions), 1 / self.actions))

    @cached_property
    def defaults(self) -> Array | None:
        """[observation]"""
        if self.default == "absent":
            return None
        by_state = self.guesses if self.default == "bad" else np.where(self.slips < 0, self.best_actions, self.slips)
        return by_state[:: 1 + self.hidden]

    @property
    def untrained(self) -> float:
        return self.random if self.defaults is None else self.value(np.eye(self.actions)[self.defaults])

    @property
    def program(self) -> str:
        head, default = "", ""
        if self.defaults is not None:
            head, default = f"const Rule = {self.defaults.tolist()}\n", ", default=Rule[Obs()]"
        return f"{head}domain gymnasium()\n\nmachine Top():\n    while True:\n        Act(Choose(Actions(){default}))\n"


def generated(seed: int) -> Problem:
    """One on which the best policy is clearly better than chance, and has no need of a clock."""
    random = np.random.default_rng(seed)
    kinds = [str(random.choice(each)) for each in (ENDINGS, REWARDS, DEFAULTS)]
    hidden = random.random() < HIDDEN_SHARE
    while True:
        problem = _draw(random, *kinds, hidden)
        span = problem.best - problem.random
        clock = problem.best - problem.value_by_state(np.eye(problem.actions)[problem.best_actions])
        if span > 0.2 * np.abs(problem.rewards).max() and clock < 0.01 * span:
            return problem


def _draw(random: np.random.Generator, ending: str, reward: str, default: str, hidden: bool) -> Problem:
    states = 2 * round(np.exp(random.uniform(np.log(3), np.log(MOST_STATES / 2))))
    actions = int(random.integers(2, 6))
    if ending == "fixed length":  # The state tells the time: each step leads from one layer to the next.
        max_steps = int(random.integers(3, min(20, states // 2) + 1))
        width = 2 * (states // (2 * max_steps))
        states = width * (max_steps + 1) if width * (max_steps + 1) <= MOST_STATES else width * max_steps
        max_steps, shape = states // width - 1, (states, actions, BRANCHES)
        onward = (np.arange(states) // width + 1)[:, None, None] * width
        successors, first = np.minimum(onward + random.integers(width, size=shape), states), width
    else:  # Steps lead anywhere, or only to near states, so that some are many steps away.
        max_steps, shape = int(random.choice([200, 500, 1000])), (states, actions, BRANCHES)
        reach = int(random.choice([max(2, states // 10), states]))
        near = np.arange(states)[:, None, None] + random.integers(-reach, reach + 1, shape)
        successors, first = np.abs(states - 1 - np.abs(states - 1 - near)) % states, max(1, states // 10)
    chances = random.dirichlet(np.ones(BRANCHES), shape[:2])
    sure = random.choice([0, 0.7, 1])  # how much of the chance goes to the first branch anyway
    chances = (1 - sure) * chances + sure * np.eye(BRANCHES)[0]

    last = width if ending == "fixed length" else max(2, states // 4)
    goals = random.choice(np.arange(states - last, states), max(1, min(last // 2, random.integers(1, 4))), False)
    rewards = _rewards(random, reward, successors, goals, states)
    if ending == "fixed length":
        rewards[-width:] = 0  # Nothing is done in the last layer.
    if ending == "episodic":
        pits = random.choice(np.arange(first, states), states // 20, False)
        successors = np.where(np.isin(successors, [*goals, *pits]), states, successors)
        rewards -= (reward in ("dense", "noisy")) * 2.0  # Steps mostly cost, or ending would be the worst outcome.
    unit = 10 ** random.uniform(-2, 2)
    slips = np.where(random.random(states) < random.choice([0, 0.05, 0.2]), random.integers(actions, size=states), -1)
    return Problem(
        *(ending, reward, default, hidden, max_steps, bool(random.random() < 1 / 3)),
        starts=(np.arange(states) < first) / first,
        successors=successors,
        chances=chances,
        rewards=unit * rewards,
        noise=unit * random.uniform(0.5, 2) * (reward == "noisy"),
        slips=slips,
        guesses=random.integers(actions, size=states),
    )


def _rewards(random: np.random.Generator, kind: str, successors: Array, goals: Array, states: int) -> Array:
    arrives, by_action = np.isin(successors, goals), (*successors.shape[:2], 1)
    if kind == "sparse":
        return arrives * 1.0
    if kind == "delayed":  # Each step toward the prize costs, and each one away from it pays a little.
        forward = np.sign(successors - np.arange(states)[:, None, None])
        return 10.0 * arrives - forward * random.uniform(0, 0.3, by_action)
    return np.broadcast_to(random.normal(size=by_action), successors.shape).copy()


class Simulator(gymnasium.Env[int, int]):
    def __init__(self, problem: Problem) -> None:
        self.problem, self.end = problem, len(problem.starts)
        self.observation_space = gymnasium.spaces.Discrete(problem.observation_count)
        self.action_space = gymnasium.spaces.Discrete(problem.actions)
        self.seen = [*problem.observations.tolist(), 0]
        self.starts, self.bounds = problem.starts.cumsum()[:-1].tolist(), problem.chances.cumsum(2)[..., :-1].tolist()
        self.successors, self.rewards = problem.successors.tolist(), problem.rewards.tolist()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self.time = bisect(self.starts, self.np_random.random()), 0
        return self.seen[self.state], {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        problem, state = self.problem, self.state
        branch = bisect(self.bounds[state][action], self.np_random.random())
        reward = self.rewards[state][action][branch] + (problem.noise and self.np_random.normal(0, problem.noise))
        self.state, self.time = self.successors[state][action][branch], self.time + 1
        late = self.time == problem.max_steps
        over = self.state == self.end or (late and problem.limit_is_ending)
        return self.seen[self.state], reward, over, late and not over, {}
