"""Exact transitions from the table that toy-text environments publish: `P` and `initial_state_distrib`."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers

from hamlang.errors import HamError
from hamlang.values import Value
from hamlang.vocabulary import Sensor
from runtime.domains.exact import JointAction, Outcome, Transitions
from runtime.domains.foreign import DomainError, blaming
from runtime.domains.global_generators import fixed_chance
from runtime.domains.rewards import read_ending, read_reward
from runtime.domains.spaces.environment import SpacesEnvironment
from runtime.domains.spaces.observations import MASK
from runtime.domains.spaces.results import checked

_HARMLESS = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker, wrappers.RecordEpisodeStatistics)
_PROBING_STEPS = 20


class Table(Transitions[int]):
    def __init__(self, environment: SpacesEnvironment, env: Any) -> None:
        self._name, self._controls = environment.name, environment.agents[0].controls
        (self._act,) = environment.vocabulary.actions
        self._inner: Any = env.unwrapped
        if obstacle := _obstacle(env):
            raise HamError(f"{self._name} has no exact transitions: {obstacle}")
        self.state_count = len(self._inner.P)
        with fixed_chance(), blaming(self._name):
            self._masks = environment.has_mask_method or self._gives_masks(env)
        if self._masks and not callable(getattr(self._inner, MASK, None)):
            raise HamError(
                f"cannot know the action mask of each state: {self._name} gives masks, but has no method {MASK}(state)"
            )

    def _gives_masks(self, env: gymnasium.Env[Any, Any]) -> bool:
        """Only playing tells."""
        actions, (_, info) = self._controls.ranges[0], checked(env.reset(seed=0), env, "reset")
        for step in range(_PROBING_STEPS):
            if MASK in (info or ()):
                break
            *_, terminated, truncated, info = checked(env.step(actions[step % len(actions)]), env, "step")
            if (terminated or truncated) and MASK not in (info or ()):
                _, info = env.reset()
        return MASK in (info or ())

    def starts(self) -> list[tuple[float, int]]:
        return [(float(chance), state) for state, chance in enumerate(self._inner.initial_state_distrib) if chance]

    def outcomes(self, state: int, actions: JointAction) -> list[Outcome[int]]:
        action = actions[0][1][0] if actions else self._allowed(state)[0]
        with blaming(f"reading P[{state}][{action}] of {self._name}"):
            return [
                Outcome(
                    float(chance), _state(after), read_reward(reward), read_ending(terminated, reward, "terminated")
                )
                for chance, after, reward, terminated in self._inner.P[state][action]
            ]

    def sense(self, state: int, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Value:
        return state if sensor.name == "Obs" else self._allowed(state)

    def actions(self, state: int) -> list[JointAction]:
        return [{0: (self._act, (action,))} for action in self._allowed(state)]

    def _allowed(self, state: int) -> tuple[Value, ...]:
        with blaming(MASK):
            mask = self._inner.action_mask(state) if self._masks else np.ones(self._controls.mask_size)
        return self._controls.listing(self._controls.flags(mask))


def _state(number: Any) -> int:
    if number != int(number):
        raise DomainError(f"the table P leads to the state {number}, but the observation space holds integers")
    return int(number)


def _obstacle(env: Any) -> str | None:
    inner = env.unwrapped
    if missing := [name for name in ("P", "initial_state_distrib") if not hasattr(inner, name)]:
        return f"it does not publish {' and '.join(missing)}, as the toy-text environments do"
    while env is not inner:
        if type(env) not in _HARMLESS:
            return f"its table P knows nothing of the wrapper {type(env).__name__}"
        env = env.env
    if not all(isinstance(space, spaces.Discrete) for space in (inner.observation_space, inner.action_space)):
        return "a table needs Discrete observations and actions"
    return "its table P leaves out the fickle passenger" if getattr(inner, "fickle_passenger", False) else None
