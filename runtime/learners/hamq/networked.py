"""`hamq` and `hamq-int` with a network."""

from __future__ import annotations

from runtime.learners.actor import Actor
from runtime.learners.contract import Policy, Problem
from runtime.learners.neural.opening import acting_parts, policy_of
from runtime.learners.valuing import WithAnyValues


def policy(options: WithAnyValues, problem: Problem, independent: bool) -> Policy:
    actor = Actor(**acting_parts(options, problem, independent), independent=independent)
    return policy_of(actor.policy(), actor.queries, options, problem, apart=independent)
