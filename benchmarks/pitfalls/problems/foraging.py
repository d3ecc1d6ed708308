"""Level-based foraging (the package lbforaging) as a PettingZoo environment. It reports its step limit as an ending."""

import gymnasium
import lbforaging  # noqa: F401
from pettingzoo import ParallelEnv


class parallel_env(ParallelEnv):
    metadata = {"name": "foraging"}  # noqa: RUF012

    def __init__(self, id="Foraging-8x8-2p-2f-coop-v3"):
        self.game = gymnasium.make(id, disable_env_checker=True).unwrapped
        self.possible_agents, self.agents = list(range(len(self.game.action_space))), []

    def observation_space(self, agent):
        return self.game.observation_space[agent]

    def action_space(self, agent):
        return self.game.action_space[agent]

    def reset(self, seed=None, options=None):
        self.agents = self.possible_agents[:]
        return dict(enumerate(self.game.reset(seed=seed)[0])), {agent: {} for agent in self.agents}

    def step(self, actions):
        agents = self.agents
        seen, rewards, ended, cut, _ = self.game.step([actions[agent] for agent in agents])
        self.agents = [] if ended or cut else agents
        flags = (dict.fromkeys(agents, flag) for flag in (ended, cut))
        return dict(enumerate(seen)), dict(enumerate(rewards)), *flags, {agent: {} for agent in agents}
