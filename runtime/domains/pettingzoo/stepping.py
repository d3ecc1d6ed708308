"""Resetting and stepping a parallel environment, whose agents may come and go."""

from __future__ import annotations

import inspect
import math
from collections.abc import Hashable, Mapping, Set
from functools import cache
from typing import Any

from runtime.domains.episode_seeds import next_seed
from runtime.domains.foreign import RAISED, DomainError, blame, blaming
from runtime.domains.kernel import GOES_ON, TERMINATED, TRUNCATED, Port
from runtime.domains.rewards import BOOLEANS, PLAIN_REWARDS, read_ending, read_reward
from runtime.domains.spaces.environment import SpacesEnvironment
from runtime.domains.spaces.results import checked
from runtime.domains.spaces.seats import AskMask, Seating, masks_by_agent
from runtime.domains.spaces.wrappers import mask_method

ByAgent = Mapping[Hashable, Any]

_NOBODY: Set[Hashable] = frozenset()


class Episode(Seating):
    """An agent is active while `env.agents` lists it and it has not finished. One that has finished may come back."""

    def __init__(self, environment: SpacesEnvironment) -> None:
        super().__init__(environment, environment.make())
        self._finished: set[Hashable] = set()
        self._listed: set[Hashable] = set()
        self._masks = method = mask_method(self.env)
        parameters = inspect.signature(method).parameters.values() if method else ()
        self._masks_take_agent = any(each.kind < each.VAR_POSITIONAL for each in parameters)

    def reset(self, port: Port) -> int:
        self._finished.clear()
        self.clear()
        with blaming(f"resetting {self.environment.name}"):
            self._show(*checked(self.env.reset(seed=next_seed(port.random)), self.env, "reset", team=True))
        return 0

    def step(self, port: Port) -> int:
        effector = self.active[0].effector if self.active else 0
        try:
            result = checked(self.env.step(self.joint_action(port)), self.env, "step", team=True)
            observations, rewards, terminations, truncations, infos = result
            terminated, truncated = (
                _ended(terminations, rewards, "termination"),
                _ended(truncations, rewards, "truncation"),
            )
            ended, repeating = terminated | truncated, _NOBODY
            if self._finished:
                self._finished -= self._back(terminations, truncations) - ended
                # An environment may go on reporting the last step of an agent that has finished.
                repeating = self._finished & ended.union(self.env.agents)
            shares = self._shares(rewards, repeating)
            cut_off = bool(truncated - terminated - self._finished)
            self._finished |= ended
            self._show(observations, infos)
        except RAISED as exception:
            fault = blame(exception, f"stepping {self.environment.name}", effector)
            raise fault from fault.__cause__
        port.shares[:], port.reward = shares, sum(shares)
        return GOES_ON if self.active else TRUNCATED if cut_off else TERMINATED

    def _back(self, terminations: ByAgent, truncations: ByAgent) -> set[Hashable]:
        """Those that are listed anew, or are listed and reported on."""
        return {
            name for name in self.env.agents if name not in self._listed or name in terminations or name in truncations
        }

    def _shares(self, rewards: ByAgent, ignored: Set[Hashable]) -> list[float]:
        shares = [0.0] * len(self.seats)
        for name, reward in rewards.items():
            if name in ignored:
                continue
            share = float(reward) if type(reward) in PLAIN_REWARDS else read_reward(reward, f"{name}'s reward")
            if (effector := self.effector_of.get(name)) is not None:
                shares[effector] = share
            elif share:
                raise DomainError(f"the agent {name!r} got a reward, but possible_agents does not list it")
            if not math.isfinite(share):
                raise DomainError(f"{name} got a reward of {share}", effector=effector)
        return shares

    def _show(self, observations: ByAgent, infos: Any) -> None:
        listed = self.env.agents
        self._listed = set(listed)
        self.show_team(observations, infos, [name for name in listed if name not in self._finished], self._ask())

    def _ask(self) -> AskMask | None:
        """The method takes an agent, or else gives a dict of all."""
        if self._masks is None or self._masks_take_agent:
            return self._masks
        return masks_by_agent(cache(self._masks))


def _ended(flags: ByAgent, rewards: ByAgent, kind: str) -> set[Hashable]:
    return {
        name
        for name, flag in flags.items()
        if (flag if type(flag) in BOOLEANS else read_ending(flag, rewards.get(name), f"{name}'s {kind}"))
    }
