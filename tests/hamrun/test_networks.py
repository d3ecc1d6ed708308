"""Which values a program gets, and the commands on a run that has a network."""

import json
import re
from pathlib import Path

import gymnasium
import pytest

import hamrun
from hamrun.studies.experiment import read_experiment
from tests.own_problems import FLAT, FLAT_TEAM, program

CART, CAR = 'gymnasium(id="CartPole-v1")', 'gymnasium(id="MountainCar-v0")'
TILES = "given tiles(Obs(2), low=-1, high=1)\n"
TANK = """
import hamrun

class Tank(hamrun.Domain):
    def reset(self, rng):
        self.levels = rng.uniform(size=2).tolist()

    @hamrun.sensor
    def Levels(self):
        return self.levels

    @hamrun.action
    def Drain(self, which: int):
        return self.levels[which], True
"""


@pytest.mark.parametrize(
    ("domain", "given", "learner", "values"),
    [
        (CART, "", None, "network"),
        (CART, "", "hamq", "network"),
        (CART, "given Obs()\n", None, "network"),
        (CART, "given Obs(2), Obs(3)\n", "hamq-int", "network"),
        (CART, TILES, None, "tiles"),
        (CART, "given Obs(2) > 0\n", None, "table"),
        (CAR, "", None, "network"),
        (CAR, "", "decomposed", "tiles"),
        (CAR + "\nlearner decomposed", "", None, "tiles"),
        ('gymnasium(id="FrozenLake-v1")', "", None, "table"),
        ('gymnasium(id="FrozenLake-v1")\nlearner hamq(values="network")', "", None, "network"),
    ],
)
def test_the_values_suit_the_problem_and_are_recorded(domain, given, learner, values):
    run = hamrun.train(program(".", given + FLAT, domain), steps=50, learner=learner, select=False, out="run")
    assert hamrun.load("run").set_up().settings.options["learner.values"] == values
    assert ("network_weights" in run.snapshot.learned.arrays) == (values == "network")


@pytest.mark.parametrize(
    ("line", "given", "message"),
    [
        ("decomposed(alpha=0.1)", "", "'alpha' is not for a network, which this program needs"),
        ('hamq(values="network", method="sarsa")', "", "'method' is not for a network"),
        ('hamq(values="tiles", hidden=[8])', TILES, "'hidden' is only for a network"),
        ("hamq(hidden=[])", "", "'hidden' must list 1 to 8 layers"),
        ("hamq(hidden=64)", "", "'hidden' must list 1 to 8 layers"),
        ('hamq(values="table")', TILES, "a choice sees reals"),
        ("maxq-q", "given Obs(0)\n", r"main.ham:4.*Obs\(0\) is a real value.*learner decomposed, hamq or"),
    ],
)
def test_options_that_do_not_suit_are_refused(line, given, message):
    with pytest.raises(hamrun.HamError, match=message):
        hamrun.check(program(".", given + FLAT, f"{CART}\nlearner {line}"))


def test_a_python_domain_needs_no_ranges():
    Path("tank.py").write_text(TANK)
    run = hamrun.train(program(".", "Drain(Choose(0, 1))", '"tank.py"()'), steps=2000)
    assert run.evaluate(1000).mean_return == pytest.approx(2 / 3, abs=0.025)  # the mean of the higher of two


def test_a_flat_program_balances_the_pole_and_every_command_plays_it(cli):
    report = json.loads(cli(f"train {program('.', FLAT, CART)} --steps 8000 --out run --json").stdout)
    assert (report["values"], report["helped"]) == ("network", True)
    assert report["after"]["mean_return"] > 100
    assert "Obs()" in cli("explain run --steps 2").stdout
    cli("watch run --out page.html")
    run, env = hamrun.load("run"), gymnasium.make("CartPole-v1")
    controller, observation = run.controller(), env.reset(seed=0)[0]
    for _ in range(60):
        observation, _, fell, *_ = env.step(controller.act(observation))
        assert not fell
    assert getattr(run.diagnose(), "cause", None) in (None, "improving")


def test_a_team_with_no_learner_line_gets_a_part_for_each_thread():
    run = hamrun.train(program(".", FLAT_TEAM, 'pettingzoo(env="mpe2.simple_spread_v4", N=2)'), steps=30, select=False)
    assert (run.settings.learner, run.settings.options["learner.values"]) == ("decomposed", "network")


def test_a_study_settles_the_values_as_train_does():
    program(".", FLAT, CAR)
    Path("study.toml").write_text('seeds = 1\nsteps = 300\n[[arm]]\nname = "flat"\nprogram = "main.ham"\n')
    (arm,) = read_experiment(Path("study.toml")).arms
    assert arm.recipe.start(0).set_up().learner.values == "network"


FLASH = """
import hamrun

class Flash(hamrun.Domain):
    def reset(self, rng):
        self.secret, self.shown = rng.uniform(-1, 1), True

    @hamrun.sensor
    def Light(self) -> float:
        return self.secret if self.shown else 0.0

    @hamrun.action
    def Wait(self):
        self.shown = False
        return 0, False

    @hamrun.action
    def Guess(self, side: int, note: float):
        return float(side == (self.secret > 0)), True
"""
GUESS = "machine Name(seen):\n    Guess(Choose(0, 1), seen)\n"


@pytest.mark.parametrize(
    ("body", "learner", "best"),
    [
        ("seen = Light()\nWait()\nGuess(Choose(0, 1), seen)", None, 1),
        ("seen = Light()\nWait()\nName(seen)", "hamq", 1),
        ("seen = [3, [Light()]]\nWait()\nChoose(Name(seen[1][0]), Guess(2, 0))", "hamq-int", 1),
        ("given\nChoose(Name(Light()), Guess(2, 0))", None, 1),  # It is sensed only on the way to a later choice.
        ("seen = Choose(low=Light(), high=Light())\nWait()\nName(seen)", None, 1),
        ("seen = Light()\nWait()\nGuess(Choose(0, 1), 0)", None, 0.5),  # The variable is dead.
    ],
)
def test_a_network_sees_the_sensed_real_in_a_live_variable(body, learner, best):
    Path("flash.py").write_text(FLASH)
    path = program(".", body, '"flash.py"()')
    path.write_text(path.read_text() + GUESS * ("Name" in body))
    options = {"learner": learner, "overrides": {"learner.values": "network"}, "select": False}
    whole = hamrun.train(path, episodes=1200, **options)
    hamrun.train(path, episodes=500, out="run", **options)
    assert hamrun.train("run", episodes=1200, resume=True).log.tolist() == whole.log.tolist()
    assert hamrun.load("run").evaluate(1000).mean_return == pytest.approx(best, abs=0.06)
    assert "Guess" in str(hamrun.explain("run"))


RUNAWAY = """
import hamrun

class Runaway(hamrun.Domain):
    \"""Matching the side pays 1. After so many steps a miss costs ever more, as in a simulation that blows up.\"""

    max_steps, steps = 10, 0

    def __init__(self, sound: int = 1500):
        self.sound = sound

    def reset(self, rng):
        self.rng, self.side = rng, rng.uniform(-1, 1)

    @hamrun.sensor
    def Side(self) -> float:
        return self.side

    @hamrun.action
    def Do(self, a: int):
        matches, self.side, self.steps = a == (self.side > 0), self.rng.uniform(-1, 1), self.steps + 1
        return float(matches) if self.steps < self.sound or matches else -(1.2 ** (self.steps - self.sound)), False
"""


def runaway():
    Path("runaway.py").write_text(RUNAWAY)
    return program(".", "while True:\n    Do(Choose(0, 1))", '"runaway.py"()')


@pytest.mark.parametrize("select", [True, False])
def test_a_network_that_diverges_hands_back_its_best_policy(select):
    with pytest.raises(hamrun.Diverged, match=r"diverged: an episode's rewards came to -\d.*e\+\d\d") as caught:
        hamrun.train(runaway(), steps=5000, select=select)
    run = caught.value.run
    kept = int(re.fullmatch(r"its values diverged at step .*from step (.*)", run.notes[-1])[1].replace(",", ""))
    assert 500 < kept <= 1536 < run.steps < 5000
    assert run.evaluate(100).mean_return > 9.5  # 5 untrained


@pytest.mark.parametrize("resumed", [False, True])
def test_the_folder_of_a_network_that_diverges_ships_its_best_policy_and_resumes(cli, resumed):
    if resumed:
        cli(f"train {runaway()} --steps 300")
    result = cli(f"train {runaway()} --steps 5000{' --resume' * resumed}", status=1)
    assert re.match(r"Stopped .*selected +greedy.*diverged at step", result.stdout, re.S)
    assert "have diverged" in result.stderr and "best policy so far is kept in runs" in result.stderr
    run = hamrun.load("runs/main-1")
    assert run.selection.helped and run.evaluate(100).mean_return > 9.5
    longer = hamrun.train(run.path, steps=run.steps + 200, resume=True)
    assert (longer.steps, longer.episodes) == (run.steps + 200, run.episodes + 20)
    assert longer.evaluate(100, policy="greedy").mean_return > 9.5


def test_keeping_a_fallback_changes_nothing_that_is_learned(monkeypatch):
    watched = hamrun.train(runaway(), steps=700, select=False)
    monkeypatch.setattr("hamrun.training.course.Fallbacks", lambda *_: None)
    assert hamrun.train(runaway(), steps=700, select=False).log.tolist() == watched.log.tolist()
