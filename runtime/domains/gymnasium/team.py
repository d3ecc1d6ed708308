"""Resetting and stepping a Gymnasium environment whose observations and actions have a part for each agent."""

from __future__ import annotations

from dataclasses import replace
from operator import or_
from typing import Any

from runtime.domains.episode_seeds import next_seed
from runtime.domains.foreign import RAISED, blame, blaming
from runtime.domains.gymnasium.stepping import without_guards
from runtime.domains.kernel import GOES_ON, TERMINATED, TRUNCATED, Kernel, Port
from runtime.domains.rewards import BOOLEANS, has_one_each, read_ending, read_shares
from runtime.domains.spaces.environment import SpacesEnvironment
from runtime.domains.spaces.results import checked
from runtime.domains.spaces.seats import Seating
from runtime.domains.spaces.wrappers import mask_method


def team_kernel(environment: SpacesEnvironment) -> Kernel:
    table = Seating(environment, environment.make())
    env, method, count = without_guards(table.env, environment.max_steps), mask_method(table.env), len(table.seats)

    def reset(table: Seating, port: Port) -> int:
        with blaming(f"resetting {environment.name}"):
            observations, info = checked(env.reset(seed=next_seed(port.random)), env, "reset")
            table.show_tuple(observations, info, table.masks_in_order(method) if method else None)
        return 0

    def step(table: Seating, port: Port) -> int:
        try:
            result = env.step(tuple(table.joint_action(port).values()))
            observations, reward, terminated, truncated, info = checked(result, env, "step")
            shares = read_shares(reward, count)
            ended, cut_off = (
                _flags(terminated, reward, count, "terminated"),
                _flags(truncated, reward, count, "truncated"),
            )
            table.show_tuple(observations, info, table.masks_in_order(method) if method and not all(ended) else None)
        except RAISED as exception:
            fault = blame(exception, f"stepping {environment.name}", 0)
            raise fault from fault.__cause__
        port.shares[:], port.reward = shares, sum(shares)
        return TERMINATED if all(ended) else TRUNCATED if all(map(or_, ended, cut_off)) else GOES_ON

    return replace(table.kernel(reset, step), may_draw_globally=True)


def _flags(flag: Any, reward: object, count: int, what: str) -> list[bool]:
    """One for each agent."""
    if type(flag) not in BOOLEANS and has_one_each(flag, count):
        return [read_ending(each, reward, what) for each in flag]
    return [read_ending(flag, reward, what)] * count
