"""Picking a joint leaf from its values: defaults, ties, and exploring at each choice along the way."""

from __future__ import annotations

import math

from runtime.decisions.decision import Decision, ancestor, leaf_item, may_exit
from runtime.native import Reals, compiled, inlined
from runtime.native.random import below, uniform
from runtime.values.joint import JointValues, leaf_of, visits_of

BARRED = -math.inf


@inlined
def adjust(values: JointValues, decision: Decision) -> None:
    """Turns the values that were read into those that are compared."""
    if values.plans[values.plan].has_default:
        _anchor_untried(values)
    if decision.grouped:
        _bar_spinning(values, decision)


@inlined
def default_worth(values: JointValues, q: Reals, first: int, end: int) -> tuple[int, float]:
    """Among these joint leaves: the fewest departures from the defaults, and the highest `q` with that few."""
    cells = values.plans[values.plan].cells
    fewest, anchor = values.cells[cells + first].departures, BARRED
    for leaf in range(first, end):
        departures = values.cells[cells + leaf].departures
        if departures < fewest or (departures == fewest and q[leaf] > anchor):
            fewest, anchor = departures, q[leaf]
    return fewest, anchor


@inlined
def is_unproven(departures: int, fewest: int, visits: int) -> bool:
    """An alternative that passes over a default cannot be preferred to it until it has been tried."""
    return departures > fewest and not visits


@compiled
def _anchor_untried(values: JointValues) -> None:
    """An unproven alternative is worth what the default is, and so loses the tie."""
    plan = values.plans[values.plan]
    fewest, anchor = default_worth(values, values.q, 0, plan.leaves)
    for leaf in range(plan.leaves):
        if is_unproven(values.cells[plan.cells + leaf].departures, fewest, visits_of(values, leaf)):
            values.q[leaf] = anchor


@compiled
def _bar_spinning(values: JointValues, decision: Decision) -> None:
    for joint_leaf in range(values.plans[values.plan].leaves):
        set_picks(values, decision, joint_leaf)
        for runner in range(values.first, values.end):
            if leaf_item(decision, runner, decision.runners[runner].pick).exits and not may_exit(decision, runner):
                values.q[joint_leaf] = BARRED


@inlined
def set_picks(values: JointValues, decision: Decision, joint_leaf: int) -> None:
    for runner in range(values.first, values.end):
        decision.runners[runner].pick = leaf_of(values, decision, joint_leaf, runner)


@inlined
def highest(values: JointValues) -> float:
    q, best = values.q, BARRED
    for leaf in range(values.plans[values.plan].leaves):
        best = q[leaf] if q[leaf] > best else best
    return best


@inlined
def greedy(values: JointValues, decision: Decision, best: float) -> int:
    """A joint leaf with the highest value, `best`. Ties go to the defaults, and then break at random."""
    plan, q = values.plans[values.plan], values.q
    pick = ties = fewest = 0
    for leaf in range(plan.leaves):
        if q[leaf] == best:
            departures = values.cells[plan.cells + leaf].departures
            if not ties or departures < fewest:
                pick, ties, fewest = leaf, 1, departures
            elif departures == fewest:
                ties += 1
                pick = leaf if below(decision.random, ties) == 0 else pick
    return pick


@inlined
def epsilon_greedy(values: JointValues, decision: Decision, best: float, epsilon: float) -> int:
    """As if each choice of the chain were made in its turn: at random with chance `epsilon`, and else greedily."""
    pick = greedy(values, decision, best)
    for depth in range(1, values.plans[values.plan].depth + 1):
        if epsilon and uniform(decision.random) < epsilon:
            pick = _explore(values, decision, pick, depth)
    return pick


@inlined
def random_child(decision: Decision, item: int) -> int:
    """One of the alternatives below an item, or the item itself if it is a leaf."""
    child, end, children = item + 1, decision.items[item].end, 0
    while child < end:
        children += 1
        item = child if below(decision.random, children) == 0 else item
        child = decision.items[child].end
    return item


@compiled
def _explore(values: JointValues, decision: Decision, pick: int, depth: int) -> int:
    """Keeps the chain above `depth`, goes to a random alternative there, and takes the best leaf below that."""
    leaves, items, kept = values.plans[values.plan].leaves, decision.items, values.q[pick]
    for runner in range(values.first, values.end):
        at = random_child(decision, ancestor(decision, runner, leaf_of(values, decision, pick, runner), depth - 1))
        for joint_leaf in range(leaves):
            if not items[at].first_leaf <= leaf_of(values, decision, joint_leaf, runner) < items[at].leaf_end:
                values.q[joint_leaf] = BARRED
    best = highest(values)
    if best == BARRED:  # Every thread drew an exit. The chain stays as it was.
        values.q[pick] = best = kept
    return greedy(values, decision, best)
