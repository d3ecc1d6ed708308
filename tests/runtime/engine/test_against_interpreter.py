"""The engine and the plain interpreter offer the same choices, and then act, print and fail alike."""

import random
from collections import Counter, defaultdict, deque

import pytest

import hamlang
from hamlang import limits
from hamlang.errors import HamError
from hamlang.machine.lowering import lower
from hamlang.machine.stacks import identity
from hamlang.machine.team import Team
from runtime.cache.positions import Position
from runtime.decisions.decision import Status, leaf_count, leaf_item, may_exit
from runtime.domains.driver import Driver
from runtime.domains.kernel import GOES_ON
from runtime.engine import host
from runtime.learners.contract import Learner, Needs, Policy, ShortCircuit
from runtime.native import Struct
from runtime.native.random import Stream
from runtime.session import Session
from tests.runtime.engine.generated_programs import Generator, Scramble

EPISODES = 4
PROGRAMS = 30


class Recorder(Learner):
    """Picks at random, and notes for each effector what every choice of its chain offered, and which it took."""

    def __init__(self, short_circuit):
        self.short_circuit, self.random = short_circuit, random.Random(0)
        self.choices = defaultdict(deque)

    @property
    def needs(self):
        return Needs(self.short_circuit, bootstraps=False)

    def open(self, problem):
        return Policy(Struct(), self.act)

    def act(self, state, decision):
        items = decision.items
        for index in range(decision.runner_count):
            leaves = range(leaf_count(decision, index))
            allowed = [
                leaf for leaf in leaves if may_exit(decision, index) or not leaf_item(decision, index, leaf).exits
            ]
            decision.runners[index].pick = pick = self.random.choice(allowed)
            item, chain = leaf_item(decision, index, pick), []
            while item.depth:
                above = items[item.parent]
                numbers = [
                    each.alternative for each in items[item.parent + 1 : above.end] if each.parent == item.parent
                ]
                offered = [self.host.alternative(number)[1] for number in numbers]
                item, chain = above, [(offered, numbers.index(item.alternative)), *chain]
            self.choices[decision.runners[index].effector] += chain
        return Status.DONE


def on_the_engine(checked, effectors, learner):
    domain = Scramble(effectors)
    session = Session(checked, domain, learner, seed=0)
    learner.host = session.host
    session.host.output_line = lambda line: domain.trace.append(("print", line))
    session.engine.heap_limit = 0
    try:
        session.run(EPISODES, None)
    except HamError as fault:
        domain.trace.append(("fault", str(fault)))
    session.rules()
    return domain.trace


def at(choice, position):
    return choice.member.event.terms[0][position]


def on_the_interpreter(checked, effectors, recorded):
    domain = Scramble(effectors)
    driver, codes = Driver(domain, Stream()), lower(checked)
    try:
        for _ in range(EPISODES):
            driver.reset()
            team = Team(codes, effectors, driver.sense, lambda line: domain.trace.append(("print", line)))
            for step in range(1, domain.max_steps + 1):
                while choices := team.choices():
                    picks = []
                    for choice in choices:
                        offered, taken = recorded[choice.member.thread.owned[0]].popleft()
                        listed = [at(choice, each) if isinstance(each, Position) else each for each in offered]
                        assert identity(tuple(listed)) == identity(tuple(each.value for each in choice.alternatives))
                        picks.append(choice.alternatives[taken])
                    assert team.permits(choices, picks)
                    team.decide(choices, picks)
                if team.returned or driver.step(team.actions())[1] != GOES_ON or step == domain.max_steps:
                    break
                team.stepped()
    except HamError as fault:
        domain.trace.append(("fault", str(fault)))
    return domain.trace


def checked_programs(effectors, count):
    for seed in range(100 * count):
        text = Generator(seed, effectors).program()
        try:
            yield text, hamlang.check(hamlang.parse({"generated.ham": text}), Scramble.vocabulary)
        except HamError:
            continue
        if not (count := count - 1):
            return


@pytest.mark.parametrize("short_circuit", list(ShortCircuit), ids=lambda mode: mode.name)
@pytest.mark.parametrize("effectors", [1, 3])
def test_generated_programs_run_alike(effectors, short_circuit, monkeypatch):
    monkeypatch.setattr(limits, "LOOP_TURNS", 60)
    monkeypatch.setattr(host, "SMALLEST_HEAP", 0)
    seen = Counter()
    for text, checked in checked_programs(effectors, PROGRAMS):
        learner = Recorder(short_circuit)
        engine_trace = on_the_engine(checked, effectors, learner)
        seen["choice"] += sum(map(len, learner.choices.values()))
        assert engine_trace == on_the_interpreter(checked, effectors, learner.choices), text
        seen.update(kind for kind, _ in engine_trace)
    assert min(seen["step"], seen["choice"]) > 5 * PROGRAMS
    assert min(seen["print"], seen["fault"]) > PROGRAMS // 10


REALS = """
domain scramble()
machine Top():
    parallel e in Effectors():
        while True:
            x = Choose(low=-1, high=Level() + 1, default=Guess())
            if x > -0.9:
                a, b = Choose(low=[Level(), 0], high=Both(), default=Level())
                print(x, a, b)
                Go(int(10 * x + a * b) + Choose(0, 1))
machine Guess(): return 3 * Level()
machine Both(): return HIGH
"""


@pytest.mark.parametrize("short_circuit", list(ShortCircuit), ids=lambda mode: mode.name)
@pytest.mark.parametrize("effectors", [1, 2])
@pytest.mark.parametrize("high", ["[2, Digit()]", "2", "[1, 1]", "[2, 2, 2]", "Word()"])
def test_choices_of_reals_run_alike(high, effectors, short_circuit):
    text = REALS.replace("HIGH", high)
    checked, learner = hamlang.check(hamlang.parse({"reals.ham": text}), Scramble.vocabulary), Recorder(short_circuit)
    trace = on_the_engine(checked, effectors, learner)
    assert trace == on_the_interpreter(checked, effectors, learner.choices)
    faults = {"[1, 1]": "is above 'high', 1", "[2, 2, 2]": "gives 2 reals", "Word()": "'high' must be a number"}
    assert faults[high] in trace[-1][1] if high in faults else trace[-1][0] == "step"
