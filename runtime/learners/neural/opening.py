"""Putting a network under an actor."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from hamlang.machine.stacks import Stack
from hamlang.values import Value
from runtime.learners.contract import Policy, Problem
from runtime.learners.schedules import Schedule
from runtime.learners.valuing import WithAnyValues
from runtime.values.network.function import Network
from runtime.values.queries import Queries


def acting_parts(options: WithAnyValues, problem: Problem) -> dict[str, Any]:
    """An actor's `q` and `epsilon`. In training it is greedy, and `learner` explores from its picks."""
    assert options.hidden
    network = Network(options.hidden, problem.seed, problem.frozen)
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
    if problem.frozen:
        return playing
    from runtime.learners.neural.learner import training  # Frozen play need not compile it.

    return training(playing, queries, problem.environment.effectors, options.epsilon, apart, options.gamma is None)
