"""Keepaway as a PettingZoo parallel environment: in each cycle, each keeper picks a skill."""

from __future__ import annotations

import copy
import secrets
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from hamlang.errors import HamError
from keepaway import names
from keepaway.flat.holder import benchmark
from runtime.choices.encoding import read_action, state_encoder
from runtime.choices.environment import require_copyable
from runtime.domains.driver import Driver
from runtime.domains.kernel import GOES_ON, TERMINATED
from runtime.native.random import Stream

_OWN_SENSORS = (names.BALL_KICKABLE, names.FASTEST_TO_BALL, names.MY_RANK)

Observations = dict[str, NDArray[np.float32]]
Infos = dict[str, dict[str, Any]]


class Keepers(ParallelEnv):  # type: ignore[misc]
    """Actions: 0 holds, n passes to teammate n, and the last two intercept and get open. Keepers share each reward."""

    metadata = {"name": "keepaway_v0", "render_modes": []}  # noqa: RUF012

    def __init__(self, render_mode: None = None, **options: Any) -> None:
        self.render_mode, self._game = render_mode, benchmark(options).set_up().environment
        self._keepers, skills = self._game.effectors, self._game.vocabulary.actions
        self._skills = [
            (skills[names.HOLD], ()),
            *((skills[names.KICK_TO], (teammate, names.FAST)) for teammate in range(1, self._keepers)),
            (skills[names.INTERCEPT], ()),
            (skills[names.GET_OPEN], ()),
        ]
        self.possible_agents = [f"keeper_{number}" for number in range(self._keepers)]
        self.agents: list[str] = []
        shape = (self._open() + len(_OWN_SENSORS),)
        self.observation_spaces = {agent: spaces.Box(0, np.inf, shape) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(len(self._skills)) for agent in self.possible_agents}
        self.max_cycles, self._steps = self._game.max_steps, 0
        self.np_random: np.random.Generator | None = None  # for wrappers, such as SuperSuit's frame_skip

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[np.int64]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        if seed is not None or self.np_random is None:  # Not before now, or copies of a new one would all play alike.
            self._driver.rewind(secrets.randbits(63) if seed is None else seed)
            self.np_random = np.random.default_rng(seed)
        self._driver.reset()
        self.agents, self._steps = list(self.possible_agents), 0
        return self._observe()

    def step(
        self, actions: dict[str, int]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """A keeper that is given no action stays where it is."""
        if not self.agents:
            raise ResetNeeded("the episode is over or has not begun: call reset()")
        joint = {}
        for agent, action in actions.items():
            if agent not in self.agents or (number := read_action(action, len(self._skills))) is None:
                raise HamError(
                    f"{agent!r} cannot take the action {action}: the keepers have 0 to {len(self._skills) - 1}"
                )
            joint[self.agents.index(agent)] = self._skills[number]
        reward, outcome = self._driver.step(joint)
        self._steps += 1
        terminated = outcome == TERMINATED
        over = outcome != GOES_ON or self._steps >= self.max_cycles
        (observations, infos), agents = self._observe(), self.agents
        self.agents = [] if over else agents
        rewards = dict.fromkeys(agents, reward / self._keepers)
        return (
            observations,
            rewards,
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, over and not terminated),
            infos,
        )

    def close(self) -> None:
        self._driver.kernel.close()

    def __getstate__(self) -> dict[str, Any]:
        require_copyable(self._game)
        return vars(self) | {"_driver": self._driver.bookmark(), "_features": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._open()
        self._driver.go_to(state["_driver"])

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def _open(self) -> int:
        """Returns the number of features."""
        self._driver = Driver(self._game, Stream())
        size, self._features = state_encoder(self._game, self._driver)
        return size

    def _observe(self) -> tuple[Observations, Infos]:
        driver, sensors = self._driver, self._game.vocabulary.sensors
        driver.kernel.observe(driver.kernel.state, driver.port)
        features, observations, infos = self._features(0), {}, {}
        for keeper, agent in enumerate(self.possible_agents):
            own: list[Any] = [driver.sense(sensors[number], keeper, ()) for number in _OWN_SENSORS]
            observations[agent] = np.append(features, own).astype(np.float32)
            infos[agent] = {"action_mask": np.array([own[0]] * self._keepers + [not own[0]] * 2, np.int8)}
        return observations, infos
