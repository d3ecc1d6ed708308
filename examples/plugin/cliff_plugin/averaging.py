"""Every-visit Monte Carlo control, compiled. It reads the domain's state key, and ignores `given` lines and tiles."""

from runtime.decisions.decision import WHOLE_STATE, Decision, Reached, Status, leaf_count, leaf_item, may_exit
from runtime.learners.contract import Policy
from runtime.learners.exploration import consider, none_yet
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
    numbers: Interner  # a state's key and an alternative
    values: Rows[Value]
    visits: Rows[Visit]  # this episode's
    visit_count: int
    earned: float


def policy(epsilon: float) -> Policy:
    memory = Memory(epsilon=epsilon, numbers=Interner())
    return Policy(memory, act, learn, record, memory)


@entry
def act(memory: Memory, decision: Decision) -> int:
    for runner in range(decision.runner_count):
        exploring, best = not decision.frozen and uniform(decision.random) < memory.epsilon, none_yet(0)
        for leaf in range(leaf_count(decision, runner)):
            number = _number_of(memory, decision, runner, leaf)
            if may_exit(decision, runner) or not leaf_item(decision, runner, leaf).exits:
                best = consider(best, leaf, 0.0 if exploring else memory.values[number].average, 0, decision.random)
        decision.runners[runner].pick = best.pick
    return Status.DONE


@entry
def record(memory: Memory, decision: Decision) -> int:
    for runner in range(decision.runner_count):
        reserve(memory, "visits", memory.visit_count + 1)
        visit = memory.visits[memory.visit_count]
        visit.value = _number_of(memory, decision, runner, decision.runners[runner].pick)
        visit.earned_before = memory.earned
        memory.visit_count += 1
    return Status.DONE


@entry
def learn(memory: Memory, decision: Decision) -> int:
    if decision.first:
        memory.visit_count, memory.earned = 0, 0.0
    memory.earned += decision.reward
    for at in range(memory.visit_count if decision.reached == Reached.TERMINAL else 0):
        value = memory.values[memory.visits[at].value]
        value.count += 1
        value.average += (memory.earned - memory.visits[at].earned_before - value.average) / value.count
    return Status.DONE


@compiled
def _number_of(memory: Memory, decision: Decision, runner: int, leaf: int) -> int:
    key, alternative = decision.parts[WHOLE_STATE].key, leaf_item(decision, runner, leaf).alternative
    number = intern_pair(memory.numbers, key, alternative)
    reserve(memory, "values", number + 1)
    return number
