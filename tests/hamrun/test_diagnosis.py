"""Each cause on a small problem where it is the true one, and healthy runs that must not be blamed."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import hamrun
from hamrun.cli import main
from hamrun.diagnosis import diagnose, most_steps
from hamrun.storage.record import LOG_ROW
from runtime.domains.python.description import DescribedDomain
from runtime.domains.python.kernel import RunningDomain
from tests.optional import usable_programs

WORLDS = '''
import hamrun
from tests.optional import usable_programs


class World(hamrun.Domain):
    """Twenty steps of a game, with a sensor that matters and two that do not."""

    max_steps = 20

    def __init__(self, game: str, effectors: int = 1) -> None:
        self.game, self.effectors = game, effectors

    def reset(self, rng) -> None:
        self.rng, self.last, self.secret = rng, 0, int(rng.integers(2))
        self.shuffle()

    def shuffle(self):
        self.sides, self.weather = self.rng.integers(2, size=self.effectors).tolist(), int(self.rng.integers(3))
        self.ticket = int(self.rng.integers(100_000)) if self.game == "lottery" else 0

    @hamrun.sensor
    def Side(self, effector) -> int:
        return self.sides[effector] if self.game in ("match", "late", "pays") else 0

    @hamrun.sensor
    def Weather(self) -> int:
        return self.weather if self.game != "button" else 0

    @hamrun.sensor
    def Ticket(self) -> int:
        return self.ticket

    @hamrun.action
    def Do(self, effector, a: int):
        return getattr(self, self.game)(a, self.sides[effector])

    def tick(self):
        self.shuffle()
        return 0, False

    def match(self, a, side):
        return float(a == side), False

    def late(self, a, side):
        """A match pays on the next step."""
        reward, self.last = self.last, float(a == side)
        return reward, False

    def pays(self, a, side):
        """The side changes what is earned, but not what is best."""
        return a + 5.0 * side * (1 + a) + self.rng.normal(), False

    def lottery(self, a, side):
        return float(a), False

    def alternate(self, a, side):
        reward, self.last = float(a != self.last), a
        return reward, False

    def button(self, a, side):
        """One button ends it, and nothing shows which."""
        return (10, True) if a == self.secret else (-1, False)

    def fate(self, a, side):
        """Half of all episodes never end, whatever is done."""
        return (10, True) if self.secret else (-1, False)
'''
QUEUES = """
import hamrun
from tests.optional import usable_programs


class Queues(hamrun.Domain):
    max_steps = 20

    def reset(self, rng) -> None:
        self.rng, self.queues = rng, rng.integers(2, size=2).tolist()

    @hamrun.sensor
    def Queue(self, machine: int) -> int:
        return self.queues[machine]

    @hamrun.action
    def Send(self, machine: int):
        wait, self.queues = self.queues[machine], self.rng.integers(2, size=2).tolist()
        return -wait, False
"""
DIAL = """
import hamrun
from tests.optional import usable_programs


class Dial(hamrun.Domain):
    def reset(self, rng) -> None:
        self.x, self.y = rng.uniform(size=2).tolist()

    @hamrun.sensor
    def X(self) -> float:
        return self.x

    @hamrun.sensor
    def Y(self) -> float:
        return self.y

    @hamrun.sensor
    def High(self) -> bool:
        return self.x > 0.3

    @hamrun.action
    def Do(self, a: int):
        return float(a == (self.x > 0.3)), True
"""
LOOP = """
    while True:
        Do(Choose(0, 1, name="a"))
"""
SEND = """
    while True:
        Send(Choose(0, 1, name="machine"))
"""
LEARNERS = ["decomposed", "hamq", "hamq-int", "maxq-0", "maxq-q", "replay"]


def program(domain, body, source=WORLDS):
    """`Top` starts on line 2."""
    Path("world.py").write_text(source, encoding="utf-8")
    Path("main.ham").write_text(f'domain "world.py"({domain})\nmachine Top():{body}', encoding="utf-8")
    return "main.ham"


def game(name, body, steps=10_000, **options):
    return hamrun.train(program(f'game="{name}"', body), steps=steps, **options)


def verdict(run):
    finding = diagnose(run)
    return finding and (finding.cause, finding.line)


def test_a_learner_with_no_state_is_told_the_line_to_add():
    finding = diagnose(hamrun.train(program("", SEND, QUEUES), steps=3_000))
    assert (finding.cause, finding.file, finding.line) == ("blind", "main.ham", 4)
    assert str(finding).startswith("main.ham:4: the learner sees no state at 'machine'")
    line = finding.advice.partition(": ")[2]
    assert line == "given Queue(0), Queue(1)"
    cured = hamrun.train(program("", f"\n    {line}{SEND}", QUEUES), steps=3_000)
    assert cured.evaluate().mean_return > -6  # -10 blind, and -5 at best
    assert diagnose(cured) is None


def test_a_state_may_lack_only_the_sensors_with_arguments():
    source = QUEUES + "\n    @hamrun.sensor\n    def Open(self) -> bool:\n        return True\n"
    finding = diagnose(hamrun.train(program("", SEND, source), steps=30_000))
    assert (finding.cause, finding.line) == ("blind", 4)
    assert "does not see Queue(" in finding.evidence
    assert "with Queue(0), Queue(1) in it" in finding.advice


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_given_line_that_lacks_what_matters(learner):
    run = game("match", f"\n    given Weather(){LOOP}", 6_000, learner=learner)
    finding = diagnose(run)
    assert (finding.cause, finding.line, finding.advice) == ("merged", 3, "add Side() to this 'given' line")


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_given_line_that_has_it_is_not_blamed(learner):
    assert verdict(game("match", f"\n    given Side(){LOOP}", 6_000, learner=learner)) in (None, ("improving", None))


def test_what_matters_may_pay_later():
    assert verdict(game("late", f"\n    given Weather(){LOOP}", 50_000)) == ("merged", 3)


def test_merging_states_with_one_best_alternative_is_no_fault():
    assert diagnose(game("pays", f"\n    given{LOOP}", 30_000)) is None


CALLS = """
    while True:
        Step()
machine Step():
    given {}
    given after {}
    {}
"""


def test_a_machines_own_line_is_blamed_although_the_line_after_it_has_the_sensor():
    body = CALLS.format("Weather()", "Side()", "Do(Choose(0, 1))")
    assert verdict(game("match", body)) == ("merged", 6)
    assert diagnose(game("match", body, learner="hamq-int")) is None  # It keys on both lines at once.


def test_what_is_earned_after_a_return_belongs_to_the_line_after():
    body = CALLS.replace("    Step()", "    Do(Step())")
    assert verdict(game("match", body.format("Weather()", "", "return Choose(0, 1)"))) == ("merged", 7)
    assert diagnose(game("match", body.format("Weather()", "Side()", "return Choose(0, 1)"))) is None


def test_tiles_over_the_wrong_real():
    def trained(term):
        body = f"\n    given tiles({term}, low=0, high=1, bins=2)\n    Do(Choose(0, 1))\n"
        return hamrun.train(program("", body, DIAL), steps=30_000)

    finding = diagnose(trained("Y()"))
    assert (finding.cause, finding.line) == ("merged", 3)
    assert "High()" in finding.advice or "tiles(X(), low=0" in finding.advice
    assert diagnose(trained("X()")) is None


def test_a_network_is_blamed_only_for_a_real_that_it_lacks():
    def trained(body):
        run = hamrun.train(program("", body, DIAL), steps=2_000, overrides={"learner.values": "network"}, select=False)
        return replace(run, steps=30_000)  # for a longer probe

    finding = diagnose(trained("\n    given Y()\n    Do(Choose(0, 1))\n"))
    assert (finding.cause, finding.line) == ("merged", 3)
    assert finding.advice in ("add High() to this 'given' line", "add X() to this 'given' line")
    for seeing in ("given X()\n    x = 0", "given Y()\n    x = X()"):
        assert verdict(trained(f"\n    {seeing}\n    Do(Choose(0, 1) + int(x))\n")) in (None, ("improving", None))


@pytest.mark.parametrize(
    ("learner", "overrides"), [("decomposed", {}), ("hamq-int", {}), ("hamq-int", {"learner.team": "independent"})]
)
def test_a_team(learner, overrides):
    def trained(term):
        body = f"\n    parallel e in Effectors():\n        Work()\nmachine Work():\n    given {term}{LOOP}"
        path = program('game="match", effectors=2', body)
        return hamrun.train(path, steps=20_000, learner=learner, overrides=overrides)

    assert verdict(trained("Weather()")) == ("merged", 6)
    assert diagnose(trained("Side()")) is None


@pytest.mark.parametrize("learner", LEARNERS)
def test_states_that_are_seen_once(learner):
    finding = diagnose(game("lottery", LOOP, 1_000, learner=learner))
    assert (finding.cause, finding.line) == ("sparse", 4)
    assert re.match(r"most states were seen once: (99|100)% of the 99\d states at 'a'", finding.evidence)
    assert ("network" in finding.advice) == (learner in ("decomposed", "hamq", "hamq-int"))


def test_too_many_states_are_traced_to_their_source():
    assert verdict(game("lottery", f"\n    given Ticket(){LOOP}", 1_000)) == ("sparse", 3)
    body = "\n    given\n    while True:\n        seen = Ticket()\n        Do(Choose(0, 1) + 0 * seen)\n"
    assert "the variable 'seen' of Top" in diagnose(game("lottery", body, 1_000)).advice


def test_what_a_default_reads_is_offered_as_what_matters():
    body = "\n    while True:\n        Do(Choose(0, 1, default=Weather() % 2))\n"
    assert diagnose(game("lottery", body, 1_000)).advice.endswith("as in: given Weather()")


def test_a_policy_that_presses_one_button_for_ever():
    finding = diagnose(game("button", LOOP))
    assert (finding.cause, finding.line) == ("loops", 4)
    assert "the frozen policy loops at 'a'" in finding.evidence


def test_episodes_that_nothing_would_end_are_no_loop():
    assert diagnose(game("fate", LOOP, 30_000)) is None


def test_a_pick_that_matters_after_its_variable_has_died():
    finding = diagnose(game("alternate", LOOP))
    assert (finding.cause, finding.line) == ("forgotten", 4)
    assert "depends on the last pick at 'a'" in finding.evidence


KEPT = """
    last = 0
    while True:
        last = Step(last)
machine Step(last):
    given last
    a = Choose(0, 1, name="a")
    Do(a)
    return a
"""


def test_the_advised_parameter_cures_that():
    run = game("alternate", KEPT)
    assert run.evaluate().mean_return == 20
    assert diagnose(run) is None


def test_a_given_line_that_drops_a_callers_pick():
    body = """
    first = Choose(0, 1, name="first")
    Do(first)
    Second()
    Do(first)
machine Second():
    given
    Do(Choose(0, 1, name="second"))
"""
    run = game("alternate", body, 30_000)
    assert verdict(run) == ("forgotten", 8)


def test_a_run_that_stopped_too_soon():
    Path("short.ham").write_text('import "taxi.ham"\ndomain taxi()\ntrain(steps=30_000)\n', encoding="utf-8")
    finding = diagnose(hamrun.train("short.ham", learner="hamq-int", steps=100_000))
    assert (finding.cause, finding.file, finding.line) == ("improving", "short.ham", 3)
    assert "--steps 400000" in finding.advice


def test_a_rise_that_is_over_or_that_comes_from_exploring_less():
    def with_returns(run, returns):
        log = np.zeros(len(returns), LOG_ROW)
        log["steps"], log["reward"], log["ending"] = 20, returns, run.log["ending"][0]
        return replace(run, log=log)

    run, rising = game("lottery", f"\n    given{LOOP}", 2_000), np.arange(100.0)
    assert verdict(with_returns(run, rising)) == ("improving", None)
    assert diagnose(with_returns(run, rising.clip(max=60))) is None
    decaying = game("lottery", f"\n    given{LOOP}", 2_000, overrides={"learner.epsilon_halflife": 10})
    assert diagnose(with_returns(decaying, rising)) is None


@pytest.mark.parametrize(("name", "steps"), [("taxi", 200_000), ("taxi-tuned", 60_000), ("lift", 30_000)])
def test_shipped_programs_that_have_learned_are_not_blamed(name, steps):
    assert diagnose(hamrun.train(hamrun.shipped_programs()[name], steps=steps)) is None


@pytest.fixture
def steps_taken(monkeypatch):
    taken, step = [], RunningDomain.step
    monkeypatch.setattr(RunningDomain, "step", lambda self, port: taken.append(1) or step(self, port))
    return taken


def test_it_repeats_keeps_to_its_steps_and_changes_nothing(steps_taken, contents, capsys):
    body = '\n    while True:\n        print("hello")\n        Do(Choose(0, 1))\n'
    run = game("button", body, 5_000, out="run")
    files, values = contents("."), run.snapshot.learned.arrays["values"].copy()
    steps_taken.clear()
    capsys.readouterr()
    finding = diagnose(run)
    assert len(steps_taken) == most_steps(run) == 500
    assert finding.cause == "loops"
    assert diagnose(hamrun.load("run")) == finding
    assert capsys.readouterr().err == ""
    assert contents(".") == files
    assert np.array_equal(run.snapshot.learned.arrays["values"], values)


def test_an_exclusive_environment_is_judged_without_a_step(steps_taken, monkeypatch):
    monkeypatch.setattr(DescribedDomain, "exclusive", "there is one", raising=False)
    for train, expected in [
        (lambda: game("lottery", LOOP, 1_000), ("sparse", 4)),
        (lambda: game("button", LOOP, 2_000), None),
        (lambda: hamrun.train(program("", SEND, QUEUES), steps=1_000), ("blind", 4)),
    ]:
        run = train()
        steps_taken.clear()
        assert verdict(run) == expected
        assert not steps_taken


def test_a_fault_that_only_the_probe_meets_is_no_error():
    body = "\n    while True:\n        a = Choose(0, 1, default=1)\n        assert a == 1\n        Do(a)\n"
    run = game("lottery", f"\n    given{body}", 1_000, learner="hamq-int", overrides={"learner.epsilon": 0})
    assert diagnose(run) is None


def test_runs_that_cannot_be_judged():
    gymnasium = pytest.importorskip("gymnasium")
    run = game("match", LOOP, 1)
    assert diagnose(run) is None
    assert diagnose(replace(run, snapshot=None)) is None
    assert diagnose(game("match", f"\n    given{LOOP}", learner="random")) is None
    assert diagnose(game("match", "\n    Do(0)\n", 100)) is None
    Path("lake.ham").write_text("domain gymnasium()\nmachine Top():\n    Act(Choose(Actions()))\n", encoding="utf-8")
    hamrun.train("lake.ham", steps=100, env=gymnasium.make("FrozenLake-v1"), out="lake")
    assert diagnose(hamrun.load("lake")) is None  # It has no environment now.


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        (SEND, [4]),
        ("\n    for _ in range(5):\n        One()\nmachine One():\n    Send(Choose(0, 1))\n", [6]),
        ("\n    while True:\n        Send(Choose(0, 1, default=int(Queue(0) > Queue(1))))\n", [4]),
        (f"\n    given Queue(0){SEND}", []),
        (f"\n    given{SEND}", []),
        ("\n    Send(Choose(0, 1))\n", []),
        ("\n    while True:\n        Send(Choose(0, 1) if Queue(0) else Choose(0, 1))\n", []),
        (f"\n    Own()\n    {SEND.strip()}\nmachine Own():\n    given Queue(0){SEND}", [5]),
    ],
)
def test_check_warns_where_the_learner_sees_nothing(body, lines):
    warnings = hamrun.check(program("", body, QUEUES))
    assert [warning.place.line for warning in warnings] == lines
    assert all("the learner sees nothing" in each.message and "Queue(machine)" in each.message for each in warnings)


def test_check_lets_a_bandit_be():
    assert hamrun.check(program("max_steps=1", SEND, QUEUES)) == ()
    assert hamrun.check(program("", SEND, QUEUES), learner="random") == ()
    assert hamrun.check(program("", SEND, QUEUES.replace("@hamrun.sensor", ""))) == ()


@pytest.mark.parametrize("name", [name for name, path in usable_programs().items() if path.suffix == ".ham"])
def test_no_shipped_program_is_said_to_see_nothing(name):
    assert not [each for each in hamrun.check(hamrun.shipped_programs()[name]) if "sees nothing" in each.message]


def test_the_summary_names_the_cause_and_the_line_only_if_learning_did_not_help():
    blind, seeing = (
        CliRunner().invoke(main, ["train", program("", body, QUEUES), "--steps", "3000", *flags]).stdout
        for body, flags in ((SEND, []), (f"\n    given Queue(0), Queue(1){SEND}", ["--json"]))
    )
    assert "learning did not help" in blind
    assert re.search(r"likely cause +the learner sees no state.*\n +to change +main.ham:4: .*given Queue", blind)
    assert (json.loads(seeing)["helped"], json.loads(seeing)["diagnosis"]) == (True, None)


@pytest.mark.parametrize(("use", "warnings"), [("Do(int(x > 0))", 1), ("See(x)", 0)])
def test_check_warns_of_a_real_whose_earlier_choices_are_forgotten(use, warnings):
    body = f"\n    given\n    x = X()\n    while True:\n        x += X() * Choose(-1, 1)\n        {use}\n"
    see = "machine See(x):\n    given tiles(x, low=-9, high=9)\n    Do(Choose(0, 1))\n" * (not warnings)
    found = hamrun.check(program("", body + see, DIAL))
    assert [each.message.startswith("earlier choices are forgotten: 'x'") for each in found] == [True] * warnings
