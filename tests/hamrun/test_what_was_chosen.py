"""Choices that differ only in a sensed real, or in what a default reads, are learned apart. The best return is 0."""

from pathlib import Path

import numpy as np
import pytest

import hamrun
from hamlang.machine import flow, lowering
from hamlang.machine import instructions as ins
from runtime import limits

AIM = """
import hamrun

class Aim(hamrun.Domain):
    def __init__(self, levels: int = 0):
        self.levels = levels

    def reset(self, rng):
        self.x = 1 + int(rng.integers(self.levels)) / self.levels if self.levels else float(rng.uniform(1, 2))
        self.side, self.offers = int(rng.integers(2)), [float(each) for each in rng.permutation([0.5, 1.5, 2.5])]

    @hamrun.sensor
    def X(self) -> float:
        return self.x

    @hamrun.sensor
    def Side(self) -> int:
        return self.side

    @hamrun.sensor
    def Gains(self) -> list[int]:
        return [1, 2, 3] if self.side else [2, 3, 1]

    @hamrun.sensor
    def Forces(self) -> list[float]:
        return [self.x, 2 * self.x, 3 * self.x]

    @hamrun.sensor
    def Offers(self) -> list[float]:
        return self.offers

    @hamrun.action
    def Wait(self):
        return 0.0, False

    @hamrun.action
    def Push(self, force: float, gear: int):
        return -round(abs(force / self.x - 2), 9) - abs(gear - 1), True

    @hamrun.action
    def Pick(self, side: int):
        return -float(side != self.side), True

    def starts(self):
        return [(0.5 / self.levels, (1 + at / self.levels, side)) for at in range(self.levels) for side in (0, 1)]

    def actions(self, state):
        return [("Pick", state[1])]

    def set_state(self, state):
        (self.x, self.side), self.offers = state, [0.5, 1.5, 2.5]

    def outcomes(self, state, action):
        self.set_state(state)
        return [(1, state, *getattr(self, action[0])(*action[1:]))]
"""
HELPERS = """
machine Go(side):
    given
    given after
    Pick(Choose(0, 1, default=side))

machine Finish(force):
    given
    given after
    Push(force, Choose(0, 1))

machine Force():
    return X() * Choose(1, 2, 3)
"""
GAIN, REAL_LIST, DEFAULT_READS = (
    "Push(X() * Choose(1, 2, 3), Choose(0, 1))",
    "Push(Choose([X(), 2 * X(), 3 * X()]), 1)",
    "Go(Side())",
)
KINDS = {
    "return": "Push(Force(), Choose(0, 1))",
    "parameter": "Finish(X() * Choose(1, 2, 3))",
    "calls": "Choose(Finish(X()), Finish(2 * X()), Finish(3 * X()))",
    "branch": "f = X()\n    if Choose(False, True): f *= 2\n    Finish(f)",
    "action between": "f = Force(); Wait(); Finish(f)",
    "sensed gains": "Finish(X() * Choose(Gains()))",
    "sum": "f = 0\n    for k in [1, 2, 4]: f += k * X() * Choose(0, 1)\n    Finish(f)",
    "sum over actions": "f = 0\n    for k in [2, 1]: f += k * X() * Choose(0, 1); Wait()\n    Finish(f)",
    "turns": "f = X() / 2\n    for _ in range(Choose(1, 2, 3)): f *= 2\n    Finish(f)",
    "list, then choice": "Finish(Choose([X(), 2 * X(), 3 * X()]))",
    "choice, then list": "k = Choose(1, 2, 3); Push(Choose([k * X(), 5 * X()]), 1)",
    "list in a variable": "forces = [X(), 2 * X(), 3 * X()]; Finish(Choose(forces))",
    "list of a sensor": "Finish(Choose(Forces()))",
    "list of variables": "side = Side(); Pick(Choose([side, 1 - side]))",
    "held list of integers": "sides = [Side(), 1 - Side()]; Pick(Choose(sides))",
    "list of pairs": "f, gear = Choose([[X(), 1], [2 * X(), 0], [2 * X(), 1]]); Push(f, gear)",
    "few reals in any order": "Finish((Choose(Offers()) + 0.5) * X())",
}


def write(body, options=""):
    Path("aim.py").write_text(AIM)
    Path("aim.ham").write_text(f'domain "aim.py"({options})\nmachine Top():\n    given\n    {body}\n{HELPERS}')
    return "aim.ham"


def mean_return(run):
    return run.evaluate(50).mean_return


@pytest.mark.parametrize("body", [GAIN, REAL_LIST, DEFAULT_READS])
def test_the_best_is_learned_on_every_seed(body):
    assert [mean_return(hamrun.train(write(body), steps=5000, seed=seed)) for seed in range(10)] == [0] * 10


@pytest.mark.parametrize("learner", [None, "hamq"])
@pytest.mark.parametrize("kind", KINDS)
def test_by_whatever_way_the_choice_reaches_the_real(kind, learner):
    assert mean_return(hamrun.train(write(KINDS[kind]), learner=learner, steps=5000)) == 0


@pytest.mark.parametrize("learner", ["hamq", "hamq-int", "maxq-0", "maxq-q", "replay"])
@pytest.mark.parametrize("body", [GAIN, REAL_LIST, DEFAULT_READS])
def test_by_every_learner(body, learner):
    assert mean_return(hamrun.train(write(body), learner=learner, steps=3000)) == 0


def test_a_written_list_learns_just_as_the_alternatives_do():
    listed, written = (
        hamrun.train(write(body), steps=500).log.tolist()
        for body in (REAL_LIST, "Push(Choose(X(), 2 * X(), 3 * X()), 1)")
    )
    assert listed == written


@pytest.mark.parametrize(
    ("body", "is_safe"),
    [
        *((body, True) for body in (GAIN, REAL_LIST, DEFAULT_READS, KINDS["calls"], KINDS["list, then choice"])),
        ("f = X() * (1 + Side()); Push(Choose(f, 2 * f), 1)", False),
    ],
)
def test_solve_judges_the_keys_that_a_learner_has(body, is_safe):
    """X is 1 or 1.5, so a force of 3 may be right or wrong. Only its recipe or its position tells."""
    solution = hamrun.solve(write(body, "levels=2"))
    assert (solution.optimal_return, not solution.unsafe) == (0, is_safe)


def machine_states(run):
    return len(run.snapshot.learned.index["machine_states"])


@pytest.mark.parametrize(
    ("body", "states"),
    [
        ("f = 2 * X(); Push(f, Choose(0, 1) * Choose(1, 1))", 3),
        ("if Choose(0, 1, 2): f = X(); Finish(f)", 2),
        ("f = X()\n    for _ in range(30): f += X() * Choose(-1, 0, 1); Wait()\n    Push(f, 1)", 1 + 29 * 3),
        ("f = X()\n    for _ in range(9): g = Choose(1, 2, 3, X()); f += g; Wait()\n    Push(f, 1)", 1 + 8 * 4),
    ],
    ids=["not chosen", "chosen alike", "a long loop keeps its last turn", "also of known values"],
)
def test_m_gains_no_more_than_it_needs(body, states):
    assert (
        machine_states(hamrun.train(write(body), learner="hamq", episodes=300, overrides={"learner.epsilon": 1}))
        == states
    )


def test_a_real_that_is_tiled_needs_no_recipe():
    program = Path(write("Finish(Force())"))
    tiled = "Finish(force):\n    given tiles(force / X(), low=0, high=4)"
    program.write_text(program.read_text().replace("Finish(force):\n    given", tiled))
    run = hamrun.train(program, steps=2000)
    assert (machine_states(run), mean_return(run)) == (2, 0)


def test_equal_reals_count_once():
    run = hamrun.train(write("Push(Choose([X(), 2 * X(), X() + X(), X()]), 1)"), steps=100)
    assert run.snapshot.learned.arrays["alternatives"]["position"].tolist() == [0, 1]


def assert_same(resumed, whole):
    assert resumed.index["machine_states"] == whole.index["machine_states"]
    assert [name for name, table in whole.arrays.items() if not np.array_equal(resumed.arrays[name], table)] == []


@pytest.mark.parametrize("stop", [40, 85, 86, 150])
def test_a_run_resumes_bit_for_bit_as_its_list_goes_over_to_positions(stop):
    program = write("f = Choose(Forces()); Wait(); Finish(f)")
    whole = hamrun.train(program, steps=600).snapshot.learned
    hamrun.train(program, episodes=stop, out="run")
    assert_same(hamrun.train("run", resume=True, steps=600).snapshot.learned, whole)
    assert len(whole.arrays["elements"]) == limits.LISTED_REALS


@pytest.mark.parametrize("body", [GAIN, REAL_LIST, DEFAULT_READS, KINDS["list, then choice"]])
@pytest.mark.parametrize("levels", [0, 3, 200])
def test_a_run_from_before_recipes_and_positions_plays_as_it_did(body, levels, monkeypatch):
    def without_defaults(code, instruction, asides=flow._asides):
        default = instruction.default if isinstance(instruction, ins.Choose) else None
        return (pc for pc in asides(code, instruction) if not default or pc != default.pc)

    def reads(instruction, reads=flow._reads):
        return reads(instruction) | ({0} if isinstance(instruction, ins.Choose) and instruction.default else set())

    with monkeypatch.context() as patch:
        patch.setattr(lowering, "add_recipes", lambda codes: None)
        patch.setattr(flow, "_asides", without_defaults)
        patch.setattr(flow, "_reads", reads)
        old = hamrun.train(write(body, f"levels={levels}"), steps=1000, out="run")
        before = old.evaluate(400)
    assert hamrun.load("run").evaluate(400) == before


def test_rules_and_explanations_spell_recipes_and_positions(cli):
    hamrun.train(write("k = Choose(1, 2); Finish(Choose([k * X(), 5 * X()]))"), steps=300, out="run")
    rules = cli("rules run --all").stdout
    assert "choose 5 * X(); to" in rules
    assert "Finish(force=<real> from ([2 * X(), 5 * X()][0]))" in rules
    explained = cli("explain run").stdout
    assert "k * X()" in explained
    assert "<element" not in explained


KEEPERS = """domain keepaway()
learner hamq-int
machine Top():
    parallel keeper in Effectors():
        bearing = MyPassAngle()
        while True:
            bearing = bearing / 2 + DistanceToTeammate(Choose(Teammates()))
            Move(Choose([bearing, bearing / 2]) % 360, Fast) if FastestToBall() else Move(bearing % 360, Slow)
"""


def test_a_run_resumes_bit_for_bit_with_recipes_in_its_registers():
    Path("keepers.ham").write_text(KEEPERS)
    whole = hamrun.train("keepers.ham", steps=300).snapshot.learned
    hamrun.train("keepers.ham", steps=111, out="run")
    assert_same(hamrun.train("run", resume=True, steps=300).snapshot.learned, whole)


@pytest.mark.parametrize(
    "body",
    [
        "f = X()\n    while True: f = f / 2 + X() * Choose(-1, 0, 1); Wait()",
        "f = X()\n    while True: f = Choose(f + X(), f - X(), f / 2); Wait()",
        "f = X()\n    while True: f = f / 2 + Force(); Wait()",
    ],
)
def test_a_loop_that_never_ends_has_a_state_for_each_last_choice(body):
    overrides = {"learner.epsilon": 1}
    assert machine_states(hamrun.train(write(body), learner="hamq", steps=2000, overrides=overrides)) == 1 + 3


def test_so_has_each_depth_of_a_recursion():
    body = "Drift(X())\nmachine Drift(f):\n    Wait(); Drift(f + X() * Choose(-1, 0, 1))"
    run = hamrun.train(write(body, "max_steps=9"), learner="hamq", steps=2000, overrides={"learner.epsilon": 1})
    assert machine_states(run) == 1 + 7 * 3


def test_untrained_play_makes_no_state_for_each_new_real(monkeypatch):
    monkeypatch.setattr(limits, "MACHINE_STATES", 2 * limits.LISTED_REALS)
    run = hamrun.train(write(KINDS["list of a sensor"]), steps=1)
    assert run.evaluate(1000).mean_return == pytest.approx(-2 / 3 - 1 / 2, abs=0.1)


TEAM = """
import hamrun

class Pair(hamrun.Domain):
    effectors = 2

    def reset(self, rng):
        self.x = float(rng.uniform(1, 2))

    @hamrun.sensor
    def X(self) -> float:
        return self.x

    @hamrun.action
    def Push(self, effector, force: float, gear: int):
        return -round(abs(force / self.x - 2), 9) - abs(gear - 1), True
"""


@pytest.mark.parametrize("learner", ["hamq", "hamq-int", "decomposed"])
@pytest.mark.parametrize(
    "body",
    [
        "parallel e in Effectors(): Push(X() * Choose(1, 2, 3), Choose(0, 1))",
        "f = Choose([X(), 2 * X(), 3 * X()])\n parallel e in Effectors(): Push(f, Choose(0, 1))",
        "parallel e in Effectors():\n  f = X() * Choose(1, 2, 3)\n  Push(f, Choose(0, 1) if e else 1)",
    ],
    ids=["each thread", "before the fork", "one waits at its action"],
)
def test_in_a_team(body, learner):
    Path("pair.py").write_text(TEAM)
    Path("pair.ham").write_text(f'domain "pair.py"()\nmachine Top():\n given\n {body}\n')
    assert mean_return(hamrun.train("pair.ham", learner=learner, steps=5000)) == 0
