"""Putting a network under an actor."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from hamlang.machine.stacks import Stack
from hamlang.values import Value
from runtime.learners.contract import Policy, Problem
from runtime.learners.schedules import Schedule
from runtime.learners.valuing import WithAnyValues
from runtime.values.network.function import Network
from runtime.values.queries import Queries


def acting_parts(options: WithAnyValues, problem: Problem, apart: bool) -> dict[str, Any]:
    """An actor's `q` and `epsilon`. In training it is greedy, and `learner` explores from its picks."""
    network: Network
    if options.blueprint:
        from runtime.learners.neural.torch.opening import module_network

        network = module_network(options.blueprint, options.device, problem, apart)
    else:
        assert options.hidden, "a torch module must be found by `set_up` first"
        network = Network(options.hidden, problem.seed, problem.frozen, apart)
    return {"q": network, "epsilon": Schedule(options.epsilon if problem.frozen else 0)}


def policy_of(playing: Policy, queries: Queries, options: WithAnyValues, problem: Problem, apart: bool) -> Policy:
    """From the actor's own. With `apart`, each thread has a query and a reward of its own."""
    network, meet_too = playing.q, playing.meet_alternative
    assert isinstance(network, Network)

    def meet(stack: Stack, alternative: Value) -> None:
        network.encoding.alternatives.add(stack, alternative)
        if meet_too:
            meet_too(stack, alternative)

    playing = replace(playing, meet_alternative=meet)
    if problem.frozen and not options.blueprint:
        return playing
    from runtime.learners.neural.learner import training  # Frozen play need not compile it.

    effectors = problem.environment.effectors
    learning = partial(training, playing, queries, effectors, options.epsilon, apart, options.gamma is None)
    if not options.blueprint:
        return learning()
    from runtime.learners.neural.torch.opening import with_module

    return with_module(playing, queries, None if problem.frozen else learning)
