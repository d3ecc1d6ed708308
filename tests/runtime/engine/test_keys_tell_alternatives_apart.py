"""Two ways through a program share a learned value only if they come to the same numbers."""

import random
from collections import defaultdict

import pytest

import hamlang
from hamlang import limits
from hamlang.machine.abstraction import own_frames
from hamlang.machine.stacks import identity, state_key
from runtime.decisions.decision import leaf_item
from runtime.learners.contract import ShortCircuit
from runtime.session import Session
from tests.runtime.engine.generated_programs import Scramble
from tests.runtime.engine.test_against_interpreter import Recorder, on_the_engine, on_the_interpreter

PROGRAMS = 30
HELPERS = """domain scramble()
machine Scale(v, k):
 return v * k
machine Perhaps(v):
 if Choose(True, False): v = v * 1.7
 return v
machine Either():
 if Choose(True, False): return Level()
 return Level() ** 3
machine Among(xs):
 return Choose(xs)
machine End(x, y):
 given
 last = Choose(0, 1, name="last")
 print(x, y, last)
 Go(last)
"""


class Still(Scramble):
    """Always in one state, so that a program's numbers follow from its choices alone."""

    def reset(self, state, port):
        self.state, state.value = state, 1_073
        return 0

    def step(self, state, port):
        super().step(state, port)
        state.value = 1_073
        return 0


class Shaper:
    """Programs that shape two sensed reals by up to three choices, and then make a last one."""

    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def program(self):
        body = "".join(f" {self.statement()}\n" for _ in range(self.pick([1, 2, 3])))
        end = self.pick(["End(x, y)", "End(x, 0)", "End(x - 3 * y, 0)", "Choose(End(x, y), End(y, x))"])
        return f"{HELPERS}machine Top():\n x, y = Level(), Level() + 2\n{body} {end}\n"

    def number(self):
        return self.pick(
            ["Choose(2, 3)", "Choose([2, 3])", "Choose(Some())", "(Digit() + Choose(1, 2))", "Choose(.5, 3)"]
        )

    def real(self):
        v, w, k = self.pick("xy"), self.pick(["x", "y", "Level()"]), self.number()
        forms = [f"{v} * {k}", f"{w} * {k} + {v}", f"Scale({v}, {k})", f"Perhaps({v})", f"Either() + {v}"]
        forms += [f"Choose({v}, 2 * {w})", f"Choose([{v}, 2 * {w}, 1])", f"Among([{v}, 2 * {w}] + [Level() / 3])"]
        return self.pick(
            [*forms, f"({v} if {k} > 2 else {w} / 7)", f"[{v}, 2 * {w}][Choose(0, 1)]", f"Among([{v}, 5.5])"]
        )

    def statement(self):
        v, w = self.pick(["xy", "yx"])
        return self.pick(
            [
                *[f"{v} = {self.real()}"] * 5,
                f"{v}, {w} = {self.real()}, {v}",
                f"{v} = {self.real()}; Rest()",
                f"{v} = Perhaps({v}) + 3 * Perhaps({v})",
                f"if {self.number()} > 2: {v} = {v} * 3",
                f"if Choose(True, False): {v}, {w} = {w}, {v}",
                f"if Choose(True, False): {v} = Level() / 3\n else: {w} = Level() / 3",
                f"for _ in range({self.number()} > 2, 3): {v} = {v} * 1.5",
                f"for _ in range(2): {v} = 3 * {v} + Level() * {self.number()}",
                f"for _ in range(2): {v} = 3 * {v} + Level() * Choose(1, 2); Rest()",
                f"for p in [{w}, 2 * {w}, 3 * {w}]:\n  if Choose(True, False): {v} = p",
                f"for k in [2, 3, 4]:\n  {v} = k * Level()\n  if Choose(True, False): break",
                f"n = 0\n while n < 2 and Choose(True, False): {v} = {v} * 2 + 1; n += 1",
            ]
        )


class KeyNoter(Recorder):
    """Notes the key of the last choice, as the learner that shares the most would have it."""

    def act(self, state, decision):
        status = super().act(state, decision)
        stack, alternative = self.host.alternative(leaf_item(decision, 0, decision.runners[0].pick).alternative)
        self.key = state_key(own_frames(stack)), identity(alternative)
        return status


def outcomes_by_key(checked, short_circuit):
    learner, outcomes = KeyNoter(short_circuit), defaultdict(set)
    session = Session(checked, Still(), learner, seed=0)
    learner.host = session.host
    session.host.output_line = lambda line: outcomes[learner.key].add(line)
    session.run(120, None)
    session.rules()
    return outcomes


def shapers():
    for seed in range(PROGRAMS):
        text = Shaper(seed).program()
        yield text, hamlang.check(hamlang.parse({"generated.ham": text}), Scramble.vocabulary)


@pytest.mark.parametrize("short_circuit", [ShortCircuit.NEVER, ShortCircuit.ALWAYS], ids=lambda mode: mode.name)
def test_one_key_never_stands_for_two_outcomes(short_circuit, monkeypatch):
    monkeypatch.setattr(limits, "RECIPE_STEPS", 100)
    keys = 0
    for text, checked in shapers():
        outcomes = outcomes_by_key(checked, short_circuit)
        assert max(map(len, outcomes.values())) == 1, text
        keys += len(outcomes)
    assert keys > 10 * PROGRAMS


@pytest.mark.parametrize("short_circuit", [ShortCircuit.NEVER, ShortCircuit.ALWAYS], ids=lambda mode: mode.name)
def test_recipes_change_nothing_that_a_program_does(short_circuit):
    for text, checked in shapers():
        learner = Recorder(short_circuit)
        assert on_the_engine(checked, 1, learner) == on_the_interpreter(checked, 1, learner.choices), text
