"""One decision of the decomposed learner: weigh, maximise, learn, explore."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from runtime.decisions import decision as moments
from runtime.decisions.decision import DIVERGED, DONE, TABLE_FULL, Decision, ancestor, leaf_item, may_exit
from runtime.domains.contract import Environment
from runtime.learners.contract import Policy
from runtime.learners.decomposed import Decomposed, coordination, factors, update
from runtime.learners.decomposed.coordination import EVERY_FACTOR, Graph, local_sum, pick_best
from runtime.learners.decomposed.estimates import estimates
from runtime.learners.decomposed.planning.model import Model, Planner
from runtime.learners.decomposed.planning.policy import note_pick, plan
from runtime.learners.decomposed.slicing import cut
from runtime.learners.decomposed.state import Memory, State
from runtime.learners.picking import random_child
from runtime.learners.rates import Rates, epsilon_in
from runtime.native import call, compiled, entry, inlined
from runtime.native.random import uniform
from runtime.values.averages import Averages
from runtime.values.joint import Columns, JointValues
from runtime.values.table import Table, is_full
from runtime.values.traces import Traces


def policy(options: Decomposed, environment: Environment) -> Policy:
    team, plans = np.zeros(environment.effectors), options.may_plan and environment.effectors == 1
    memory = Memory(
        table=Table(),
        columns=Columns(),
        traces=Traces(len(team)),
        agents=team,
        firsts=team,
        initials=team.copy(),
        averages=Averages(wanted=options.averaging),
        model=Model(plans),
    )
    state = State(
        rates=Rates(options),
        memory=memory,
        values=JointValues(memory.table, memory.columns),
        graph=Graph(widest=coordination.WIDEST),
        planner=Planner(options.backups, options.curiosity, options.patience),
        share=options.share,
        neighbours=("named", "all", "none").index(options.neighbours),
        weigh=factors.weigh.address,
        maximise=coordination.maximise.address,
        learn=update.learn.address,
        await_outcome=update.await_outcome.address,
        plan=plan.address if plans else 0,
    )
    state.values.slices.ranked = environment.ranks_effectors
    return Policy(
        state,
        decide,
        memory,
        estimates=estimates,
        meet_option=partial(cut, state.values.slices),
        freeze=memory.averages.freezer(memory.table),
    )


@entry
def decide(state: State, decision: Decision) -> int:
    memory, rates, choosing = state.memory, state.rates, decision.moment <= moments.LAST_CHOICE
    if state.plan and memory.model.in_use and not decision.frozen:
        answer = _decide_by_model(state, decision)
        if memory.model.in_use:
            return answer
    if decision.first:
        memory.agent_count = 0
        memory.traces.counts[:] = 0
    if choosing:
        answer = _pick_greedily(state, decision)
        if answer != DONE:
            return answer
    if not (rates.sarsa and choosing) and memory.agent_count:
        if not call(state.learn, state, decision):
            return DIVERGED
        if choosing and decision.runner_count == 1:  # The update may have changed what is best here.
            _pick_greedily(state, decision)
    if not choosing or decision.frozen:
        return DONE
    explored = _explore(state, decision)
    if not call(state.learn, state, decision):
        return DIVERGED
    if explored and not rates.sarsa:
        memory.traces.counts[:] = 0
    if decision.moment == moments.CHOOSE:
        call(state.await_outcome, state, decision)
    return TABLE_FULL if is_full(memory.table) else DONE


@inlined
def _decide_by_model(state: State, decision: Decision) -> int:
    answer = call(state.weigh, state, decision) if decision.moment <= moments.LAST_CHOICE else DONE
    if answer == DONE:
        answer = call(state.plan, state, decision)
    if answer == DONE and decision.moment == moments.CHOOSE and state.memory.model.in_use:
        _hand_over(state, decision)
        _explore(state, decision)
        note_pick(state, decision)
    return TABLE_FULL if is_full(state.memory.table) else answer


@compiled
def _pick_greedily(state: State, decision: Decision) -> int:
    answer = call(state.weigh, state, decision)
    if answer == DONE:
        call(state.maximise, state.graph, decision.random)
        _hand_over(state, decision)
    return answer


@compiled
def _explore(state: State, decision: Decision) -> bool:
    """Each thread, at each choice of its chain, goes a random way with chance epsilon, and then does its best."""
    graph, epsilon, explored = state.graph, epsilon_in(state.rates, decision.episode), False
    for runner in range(decision.runner_count):
        before = graph.variables[runner].pick
        for depth in range(decision.menus[decision.runners[runner].menu].depth):
            if epsilon and uniform(decision.random) < epsilon:
                item = decision.items[
                    random_child(decision, ancestor(decision, runner, graph.variables[runner].pick, depth))
                ]
                pick_best(
                    graph, decision.random, runner, EVERY_FACTOR, decision.runner_count, item.first_leaf, item.leaf_end
                )
        explored |= graph.variables[runner].pick != before
    if explored:
        _hand_over(state, decision)
    return explored


@compiled
def _hand_over(state: State, decision: Decision) -> None:
    """Gives the runners the graph's picks. If a group would all exit, the member that loses least by it stays."""
    graph = state.graph
    for runner in range(decision.runner_count):
        decision.runners[runner].pick = graph.variables[runner].pick
    for runner in range(decision.runner_count - 1 if decision.grouped else -1, -1, -1):
        if leaf_item(decision, runner, decision.runners[runner].pick).exits and not may_exit(decision, runner):
            least, member, leaf = math.inf, 0, 0
            for other in range(decision.runner_count):
                variable, held = graph.variables[other], local_sum(graph, other, EVERY_FACTOR, decision.runner_count)
                for each in range(
                    variable.count if decision.runners[other].group == decision.runners[runner].group else 0
                ):
                    variable.pick = each
                    loss = held - local_sum(graph, other, EVERY_FACTOR, decision.runner_count)
                    if loss < least and not leaf_item(decision, other, each).exits:
                        least, member, leaf = loss, other, each
                variable.pick = decision.runners[other].pick
            decision.runners[member].pick = graph.variables[member].pick = leaf
