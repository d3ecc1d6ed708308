"""Resetting and stepping a Gymnasium environment. A small one steps in ten microseconds, so every call here counts."""

from __future__ import annotations

from ctypes import c_double
from dataclasses import replace
from typing import Any

from gymnasium import wrappers
from numpy import ndarray

from runtime.domains.episode_seeds import next_seed
from runtime.domains.foreign import RAISED, blame
from runtime.domains.gymnasium.seeding import seeded_reset
from runtime.domains.kernel import GOES_ON, TERMINATED, TRUNCATED, Kernel, Port
from runtime.domains.rewards import BOOLEANS, PLAIN_REWARDS, read_ending, read_reward
from runtime.domains.spaces.environment import SpacesEnvironment
from runtime.domains.spaces.observations import MASK
from runtime.domains.spaces.results import checked
from runtime.domains.spaces.seats import Seating
from runtime.domains.spaces.wrappers import mask_method
from runtime.native.fields import real_field


def kernel(environment: SpacesEnvironment) -> Kernel:
    table = Seating(environment, environment.make())
    (seat,), env = table.seats, without_guards(table.env, environment.max_steps)
    env_reset, env_step, method = seeded_reset(env), env.step, mask_method(table.env)
    ask = (lambda agent: method()) if method else None
    shape, whole = seat.layout.plain_shape, seat.layout.number_kind is int
    row = seat.row.integers if whole else seat.row.reals
    numbers, flags, scalar = row.data, seat.mask.data, shape == ()
    plain_actions = seat.by_number and seat.controls.ranges[0].start == 0
    mask, mask_shape = seat.mask, None if seat.layout.has_mask else seat.mask.shape
    arguments, reward, may_be_masked = numbers, c_double(), seat.layout.has_mask or ask is not None

    def reset(table: Seating, port: Port) -> int:
        nonlocal arguments, reward
        if arguments is numbers:  # Not before now, since resuming replaces a port's arrays.
            arguments, reward = port.action_arguments[0].data, real_field(port, "reward")
        try:
            observation, info = checked(env_reset(next_seed(port.random)), env, "reset")
            seat.show(observation, info, ask)
        except RAISED as exception:
            fault = blame(exception, f"resetting {environment.name}")
            raise fault from fault.__cause__
        return 0

    def step(table: Seating, port: Port) -> int:
        """The usual cases of the seat's methods and of the checks are written out here, and all others go to those."""
        try:
            usual = plain_actions and flags[action := int(arguments[0])]
            result = env_step(action if usual else seat.action(port))
            try:
                observation, paid, terminated, truncated, info = result
            except (TypeError, ValueError):
                observation, paid, terminated, truncated, info = checked(result, env, "step")
            if type(info) is not dict:
                checked(result, env, "step")
            seat.observation, seat.info = observation, info
            reward.value = paid if type(paid) in PLAIN_REWARDS else read_reward(paid)
            if terminated is False and truncated is False:
                outcome = GOES_ON
            else:
                if type(terminated) not in BOOLEANS or type(truncated) not in BOOLEANS:
                    terminated = read_ending(terminated, paid, "terminated")
                    truncated = read_ending(truncated, paid, "truncated")
                outcome = TERMINATED if terminated else TRUNCATED if truncated else GOES_ON
            if scalar and type(observation) is int:
                try:
                    numbers[0] = observation
                except ValueError:  # It is too large.
                    seat.write(observation)
            elif (
                type(observation) is ndarray
                and observation.shape == shape
                and (not whole or observation.dtype.kind in "iub")
            ):
                row[...] = observation
                if numbers != numbers:  # as it is if one is NaN
                    seat.write(observation)
            else:
                seat.write(observation)
            if (
                seat.masked
                and info
                and type(given := info.get(MASK)) is ndarray
                and given.shape == mask_shape
                and given.itemsize == 1
            ):
                mask[...] = given
            elif info or seat.masked or may_be_masked:
                seat.post_mask(observation, info, None if terminated else ask)
        except RAISED as exception:
            fault = blame(exception, f"stepping {environment.name}", 0)
            raise fault from fault.__cause__
        return outcome

    # Gymnasium's own environments draw from `np_random` alone.
    return replace(table.kernel(reset, step), may_draw_globally=not type(env).__module__.startswith("gymnasium.envs."))


def without_guards(env: Any, max_steps: int) -> Any:
    """Peels off the wrappers of `gymnasium.make`, whose work the engine and the board do already."""
    while type(env) in (wrappers.OrderEnforcing, wrappers.PassiveEnvChecker) or (
        type(env) is wrappers.TimeLimit and env._max_episode_steps >= max_steps
    ):
        env = env.env
    return env
