"""Resetting and stepping a parallel environment, whose agents may come and go."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from runtime.domains.episode_seeds import next_seed
from runtime.domains.foreign import DomainError, blaming
from runtime.domains.kernel import GOES_ON, TERMINATED, TRUNCATED, Port
from runtime.domains.spaces.environment import SpacesEnvironment
from runtime.domains.spaces.seats import Seating


class Episode(Seating):
    """An agent is active from when `env.agents` lists it until it finishes, whether or not it stays listed."""

    def __init__(self, environment: SpacesEnvironment) -> None:
        super().__init__(environment, environment.make())
        self._finished: set[Hashable] = set()

    def reset(self, port: Port) -> int:
        self._finished.clear()
        self.clear()
        with blaming(f"resetting {self.environment.name}"):
            self._show(*self.env.reset(seed=next_seed(port.random)))
        return 0

    def step(self, port: Port) -> int:
        with blaming(f"stepping {self.environment.name}", self.active[0].effector if self.active else 0):
            observations, rewards, terminations, truncations, infos = self.env.step(self.joint_action(port))
            shares = [0.0 if seat.name in self._finished else float(rewards.get(seat.name, 0)) for seat in self.seats]
            cut_off = any(
                truncated and not terminations.get(name) and name not in self._finished
                for name, truncated in truncations.items()
            )
            self._finished.update(name for ends in (terminations, truncations) for name, end in ends.items() if end)
            self._show(observations, infos)
        for seat, share in zip(self.seats, shares, strict=True):
            if not math.isfinite(share):
                raise DomainError(f"{seat.name} got a reward of {share}", effector=seat.effector)
        port.shares[:], port.reward = shares, sum(shares)
        return GOES_ON if self.active else TRUNCATED if cut_off else TERMINATED

    def _show(self, observations: Any, infos: Any) -> None:
        self.show_team(observations, infos, [name for name in self.env.agents if name not in self._finished])
