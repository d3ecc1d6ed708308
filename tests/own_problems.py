"""Small environments that behave as awkwardly as real ones do, and a short way to write a program for them."""

from pathlib import Path
from textwrap import dedent, indent

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

FLAT = "while True:\n    Act(Choose(Actions()))"
FLAT_TEAM = "parallel agent in Effectors():\n    while True:\n        Act(Choose(Actions()))"


def program(folder, body, domain="gymnasium()"):
    """The body of Top begins on line 3."""
    path = Path(folder, "main.ham")
    path.write_text(f"domain {domain}\nmachine Top():\n{indent(dedent(body).strip(), '    ')}\n", encoding="utf-8")
    return path


class Scripted(gymnasium.Env):
    """Shows its observations in turn, ends after the last, and keeps the actions that it gets."""

    def __init__(self, observation_space=None, observations=(0, 1), action_space=None, info=None, pay=lambda a: 0.0):
        self.observation_space = spaces.Discrete(5) if observation_space is None else observation_space
        self.action_space = spaces.Discrete(3) if action_space is None else action_space
        self.observations, self.info, self.pay, self.received = observations, info or {}, pay, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.observations[0], dict(self.info)

    def step(self, action):
        self.received.append(action)
        self.time += 1
        over = self.time + 1 == len(self.observations)
        return self.observations[self.time], self.pay(action), over, False, dict(self.info)


class Shifts(ParallelEnv):
    """Agent a finishes at step 2, c joins after step 3, and all end at step 5. Action 1 pays 1, and finishing 10."""

    metadata = {"name": "shifts"}  # noqa: RUF012

    def __init__(self, stays_listed=False, declared="abc", cut_off=False, mask=None):
        self.possible_agents, self.stays_listed, self.cut_off, self.mask = list(declared), stays_listed, cut_off, mask
        self.received = []

    def observation_space(self, agent):
        return spaces.Discrete(6)

    def action_space(self, agent):
        return spaces.Discrete(3 if agent == "b" else 2)

    def reset(self, seed=None, options=None):
        self.time, self.agents = 0, ["a", "b"]
        return dict.fromkeys(self.agents, 0), self._infos(self.agents)

    def step(self, actions):
        self.received.append(dict(actions))
        self.time += 1
        listed = self.agents + ["c"] * (self.time == 3)
        ended = {agent: self.time == 5 or (agent == "a" and self.time >= 2) for agent in listed}
        rewards = {agent: (actions.get(agent) == 1) + 10.0 * ended[agent] for agent in listed}
        self.agents = [agent for agent in listed if self.stays_listed or not ended[agent]]
        never = dict.fromkeys(listed, False)
        ends = (never, ended) if self.cut_off else (ended, never)
        return dict.fromkeys(listed, self.time), rewards, *ends, self._infos(listed)

    def _infos(self, agents):
        return {each: {"action_mask": np.array(self.mask)} if each == "b" and self.mask else {} for each in agents}


parallel_env = Shifts
