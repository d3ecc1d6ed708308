"""The values behind a decision, for those who want to look."""

from __future__ import annotations

from runtime.decisions.decision import Decision, leaf_count
from runtime.learners.contract import Estimate
from runtime.learners.hamq.update import State, agent_for
from runtime.learners.picking import adjust
from runtime.native import entry
from runtime.values.joint import JointValues, prepare, read_all, visits_of


def estimates(state: State, decision: Decision, runner: int) -> list[Estimate]:
    return joint_estimates(state.values, decision, agent_for(state, decision, runner), runner, state.rates.initial_q)


def joint_estimates(
    values: JointValues, decision: Decision, who: tuple[int, int, int], runner: int, initial_q: float
) -> list[Estimate]:
    """`who` is the agent, and the range of runners that it picks for."""
    agent, first, end = who
    picks = {each: int(decision.runners[each].pick) for each in range(first, end)}
    _weigh(values, decision, agent, first, end)
    for each, pick in picks.items():  # Weighing tries picks out.
        decision.runners[each].pick = pick

    def joint_leaf(leaf: int) -> int:
        number = 0
        for each in reversed(picks):
            number = number * leaf_count(decision, each) + (leaf if each == runner else picks[each])
        return number

    leaves = map(joint_leaf, range(leaf_count(decision, runner)))
    return [Estimate(initial_q + float(values.q[leaf]), int(visits_of(values, leaf))) for leaf in leaves]


@entry
def _weigh(values: JointValues, decision: Decision, agent: int, first: int, end: int) -> int:
    prepare(values, decision, agent, first, end)
    read_all(values, decision)
    adjust(values, decision)
    return 0
