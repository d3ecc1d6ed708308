"""Every-visit Monte Carlo control, compiled. It reads the domain's state key, and ignores `given` lines and tiles."""

import math

from runtime.decisions.decision import CHOOSE, DONE, WHOLE_STATE, Decision, leaf_count, leaf_item, may_exit
from runtime.learners.contract import Policy
from runtime.native import Rows, Struct, compiled, entry, reserve
from runtime.native.interner import Interner, intern_pair
from runtime.native.random import uniform


class Value:
    average: float
    count: int


class Visit:
    value: int
    earned_before: float


class Memory(Struct):
    epsilon: float
    numbers: Interner  # a state's key and an option
    values: Rows[Value]
    visits: Rows[Visit]  # this episode's
    visit_count: int
    earned: float


def policy(epsilon: float) -> Policy:
    memory = Memory(epsilon=epsilon, numbers=Interner())
    return Policy(memory, decide, memory)


@entry
def decide(memory: Memory, decision: Decision) -> int:
    if decision.first:
        memory.visit_count, memory.earned = 0, 0.0
    memory.earned += decision.reward
    if decision.moment == CHOOSE:
        for runner in range(decision.runner_count):
            _pick(memory, decision, runner)
    elif not decision.frozen:
        for at in range(memory.visit_count):
            value = memory.values[memory.visits[at].value]
            value.count += 1
            value.average += (memory.earned - memory.visits[at].earned_before - value.average) / value.count
    return DONE


@compiled
def _pick(memory: Memory, decision: Decision, runner: int) -> None:
    exploring = not decision.frozen and uniform(decision.random) < memory.epsilon
    best, picked = -math.inf, 0
    for leaf in range(leaf_count(decision, runner)):
        item = leaf_item(decision, runner, leaf)
        number = intern_pair(memory.numbers, decision.parts[WHOLE_STATE].key, item.option)
        reserve(memory, "values", number + 1)
        score = uniform(decision.random) if exploring else memory.values[number].average
        if score > best and (may_exit(decision, runner) or not item.exits):
            best, picked, decision.runners[runner].pick = score, number, leaf
    reserve(memory, "visits", memory.visit_count + 1)
    visit = memory.visits[memory.visit_count]
    visit.value, visit.earned_before = picked, memory.earned
    memory.visit_count += 1
