"""Putting a torch module under an actor."""

from __future__ import annotations

import ctypes
import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hamlang.errors import HamError
from runtime import limits
from runtime.decisions.decision import Decision, has_menus
from runtime.domains.kernel import Kernel
from runtime.learners.contract import Policy, Problem
from runtime.learners.neural.learner import State
from runtime.learners.neural.torch.update import ModuleTrainer
from runtime.modules.blueprint import Blueprint
from runtime.modules.isolation import CPU, one_thread, usable_device
from runtime.native.random import Stream
from runtime.values.queries import Queries
from runtime.values.torch.function import ModuleNetwork


def module_network(blueprint: Blueprint, device_name: str | None, problem: Problem, apart: bool) -> ModuleNetwork:
    """Frozen play is on the CPU, so that a run plays anywhere."""
    try:
        device = CPU if problem.frozen else usable_device(device_name or "cpu")
    except HamError as fault:
        raise fault.at(blueprint.device_place) from None
    seats = 1 if apart else problem.environment.effectors
    return ModuleNetwork(blueprint, seats, problem.seed, problem.frozen, device)


def with_module(playing: Policy, queries: Queries, training: Callable[..., Policy] | None) -> Policy:
    """`training` makes the network's own learner, given the `update` for it to call. Frozen play has none."""
    network = playing.q
    assert isinstance(network, ModuleNetwork)

    def attach(kernel: Kernel) -> None:
        assert kernel.observation
        network.connect(queries, kernel.observation)

    policy = _learning(network, training) if training else playing
    return replace(policy, act=network.guarded(policy.act), attach=attach, running=one_thread)


def _learning(network: ModuleNetwork, training: Callable[..., Policy]) -> Policy:
    random: Stream

    def update(_trainer: int, _random: int, rate: float) -> float:
        return trainer.update(random, rate)

    def learn(state: State, decision: Decision) -> int:
        nonlocal random
        random = decision.random
        if has_menus(decision):
            _pack_observations(network, state, decision)
        assert policy.learn
        return policy.learn(state, decision)

    policy = training(update=network.callback(update, ctypes.c_double, ctypes.c_int64, ctypes.c_int64, ctypes.c_double))
    state = policy.state
    assert isinstance(state, State)
    state.pending.replay.most_bytes = limits.MODULE_REPLAY_BYTES
    size = network.seats * network.record.itemsize
    state.observations.packed = np.zeros((len(state.observations.sizes), size + size // 8 + 64), np.uint8)
    trainer = ModuleTrainer(network, state.pending)
    return replace(policy, learn=network.guarded(learn), pending=trainer)


def _pack_observations(network: ModuleNetwork, state: State, decision: Decision) -> None:
    """For the replay. Noise would come out a little longer than it went in, which `packed` has room for."""
    runners, present = np.asarray(decision.runners)[: decision.runner_count], state.observations
    for agent in runners["effector"][runners["choosing"]].tolist() if state.apart else [0]:
        packed = np.frombuffer(zlib.compress(network.observed(agent).tobytes(), level=1), np.uint8)
        present.packed[agent, : len(packed)], present.sizes[agent] = packed, len(packed)
