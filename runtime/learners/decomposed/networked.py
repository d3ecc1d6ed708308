"""`decomposed` with a network. Each thread has a part of Q, which is not cut by subroutine: a network shares anyway."""

from __future__ import annotations

from hamlang.machine.abstraction import abstraction
from hamlang.machine.stacks import Stack, identity, state_key
from hamlang.values import Value
from runtime.learners.contract import Policy, Problem
from runtime.learners.decomposed.acting import GraphActor, act, estimates
from runtime.learners.decomposed.factors import Neighbours
from runtime.learners.neural.opening import acting_parts, policy_of
from runtime.learners.valuing import WithAnyValues
from runtime.values.slices import ABOVE_ALL, EVERY_PART, Kind, Slice


def policy(options: WithAnyValues, problem: Problem, share: bool, neighbours: str) -> Policy:
    apart = problem.environment.effectors > 1
    actor = GraphActor(**acting_parts(options, problem, apart), share=share, neighbours=Neighbours[neighbours.upper()])
    actor.queries.slices.ranked = problem.environment.ranks_effectors

    def meet(stack: Stack, alternative: Value) -> None:
        whole = Slice(Kind.WHOLE, 0, ABOVE_ALL, 0, EVERY_PART, None in abstraction(stack).lines)
        actor.queries.slices.add([(whole, (state_key(stack), identity(alternative)))])

    playing = Policy(actor, act, memory=actor.q, q=actor.q, estimates=estimates, meet_alternative=meet)
    return policy_of(playing, actor.queries, options, problem, apart)
