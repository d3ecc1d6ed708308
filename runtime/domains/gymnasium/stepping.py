"""Resetting and stepping a Gymnasium environment. A small one steps in ten microseconds, so every call here counts."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import c_double
from typing import Any

import numpy as np
from gymnasium import Env, wrappers
from numpy import ndarray

from runtime.domains.episode_seeds import next_seed
from runtime.domains.foreign import blame
from runtime.domains.kernel import GOES_ON, TERMINATED, TRUNCATED, Kernel, Port
from runtime.domains.spaces.environment import SpacesEnvironment
from runtime.domains.spaces.observations import MASK
from runtime.domains.spaces.seats import Seating
from runtime.native.fields import real_field


def kernel(environment: SpacesEnvironment) -> Kernel:
    table = Seating(environment, environment.make())
    (seat,), env = table.seats, _without_guards(table.env, environment.max_steps)
    seeded_reset, env_step = _seeded_reset(env), env.step
    row, numbers, flags, shape = seat.row, seat.row.data, seat.mask.data, seat.layout.plain_shape
    plain_actions = seat.controls.discrete and seat.controls.ranges[0].start == 0
    mask, mask_shape = seat.mask, None if seat.layout.has_mask else seat.mask.shape
    arguments, reward, scalar = numbers, c_double(), shape == ()

    def reset(table: Seating, port: Port) -> int:
        nonlocal arguments, reward
        if arguments is numbers:  # Not before now, since resuming replaces a port's arrays.
            arguments, reward = port.action_arguments[0].data, real_field(port, "reward")
        try:
            observation, info = seeded_reset(next_seed(port.random))
        except Exception as exception:
            raise blame(exception, f"resetting {environment.name}") from exception
        seat.show(observation, info)
        return 0

    def step(table: Seating, port: Port) -> int:
        """The usual cases of the seat's methods are written out here, and all others go to those."""
        try:
            usual = plain_actions and flags[action := int(arguments[0])]
            observation, reward.value, terminated, truncated, info = env_step(action if usual else seat.action(port))
            if scalar and type(observation) is int:
                numbers[0] = observation
            elif type(observation) is ndarray and observation.shape == shape:
                row[...] = observation
                if numbers != numbers:  # as it is if one is NaN
                    seat.write(observation)
            else:
                seat.write(observation)
            if seat.masked and type(given := info.get(MASK)) is ndarray and given.shape == mask_shape:
                mask[...] = given
            elif info or seat.masked or shape is None:
                seat.post_mask(observation, info)
        except Exception as exception:
            fault = blame(exception, f"stepping {environment.name}", 0)
            raise fault from fault.__cause__
        return TERMINATED if terminated else TRUNCATED if truncated else GOES_ON

    return table.kernel(reset, step)


def _without_guards(env: Any, max_steps: int) -> Any:
    """Peels off the wrappers of `gymnasium.make`, whose work the engine and the board do already."""
    while type(env) in (wrappers.OrderEnforcing, wrappers.PassiveEnvChecker) or (
        type(env) is wrappers.TimeLimit and env._max_episode_steps >= max_steps
    ):
        env = env.env
    return env


def _seeded_reset(env: Env[Any, Any]) -> Callable[[int], tuple[Any, Any]]:
    """`reset(seed=...)` builds a generator, which costs two steps. Gymnasium's own environments need only a rewind."""
    if not type(env).__module__.startswith(("gymnasium.envs.classic_control", "gymnasium.envs.toy_text")):
        return lambda seed: env.reset(seed=seed)
    bits = np.random.PCG64(0)
    generator, state = np.random.Generator(bits), bits.state

    def reset(seed: int) -> tuple[Any, Any]:
        state["state"]["state"] = seed * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128
        bits.state, env.np_random = state, generator
        return env.reset()

    return reset
