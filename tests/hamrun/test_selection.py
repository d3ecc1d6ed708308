"""A run ships the policy that measures best, and says what came of training."""

import json
import re
import shutil
import signal
from dataclasses import replace
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import hamrun
from hamrun.playing.selection import selection_of
from hamrun.playing.selection.arena import Arena
from hamrun.playing.selection.evidence import CLEAR, is_ahead
from tests.hamrun.test_every_learner import LEARNERS, quick
from tests.own_problems import program

SMALL = """
import hamrun

class Small(hamrun.Domain):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def reset(self, rng):
        self.rng, self.s, self.secret = rng, 0, int(rng.integers(2))

    @hamrun.sensor
    def S(self) -> int:
        return self.s

    @hamrun.action
    def Do(self, a: int):
        return getattr(self, self.kind)(a)

    def wait(self, a):  # 1 now, or 2 after ten steps
        self.s += 1
        return (1, True) if (self.s, a) == (1, 0) else (2 * (self.s == 10), self.s == 10)

    def late(self, a):  # 10 at any time, or 11 after 90 steps
        self.s += 1
        return (11 * (self.s == 90), self.s == 90) if a else (10, True)

    def hidden(self, a):  # Nothing shows which button ends it.
        return (10, True) if a == self.secret else (-1, False)

    def noisy(self, a):
        return 0.1 * a + self.rng.normal(0, 100), True
"""
MYOPIC = {"learner.gamma": 0.5, "learner.epsilon": 0.3}
FORMAT_1 = Path(__file__).with_name("formats") / "1"


def small(kind, choice="0, 1", options=""):
    Path("small.py").write_text(SMALL)
    return program(".", f"while True:\n    Do(Choose({choice}))", f'"small.py"(kind="{kind}"{options})')


def waiting():
    """Its default is the best, and a myopic learner gives that up."""
    return small("wait", "0, 1, default=1")


class Counting(gymnasium.Env):
    """Action 1 pays 1. It notes each episode's seed and counts its steps, and no two copies can be open at once."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(2)

    def __init__(self, book, length=1):
        assert not book.get("open")
        self.book, self.length = book, length
        book["open"] = True

    def reset(self, *, seed=None, options=None):
        self.time = 0
        self.book.setdefault("seeds", []).append(seed)
        return 0, {}

    def step(self, action):
        self.time += 1
        self.book["steps"] = self.book.get("steps", 0) + 1
        return 0, self.pay(action), self.time == self.length, False, {}

    def pay(self, action):
        return float(action)

    def close(self):
        self.book["open"] = False


def flat(choice="Actions()"):
    return program(".", f"while True:\n    Act(Choose({choice}))")


def test_a_default_that_learning_spoils_is_kept_by_every_command(cli):
    run = hamrun.train(waiting(), steps=5000, overrides=MYOPIC, out="run")
    assert (run.selected, run.selection.helped, hamrun.load("run").selection) == ("untrained", False, run.selection)
    reports = [json.loads(cli(f"eval run --json {flag}").stdout) for flag in ("", "--policy greedy")]
    assert [(each["policy"], each["mean_return"]) for each in reports] == [("untrained", 2), ("greedy", 1)]
    assert 1 < run.evaluate(policy="training").mean_return < 2
    assert [hamrun.explain(run, policy=policy).trace.total for policy in ("selected", "greedy")] == [2, 1]
    assert "the policy is untrained" in cli("explain run").stdout
    assert "the policy is untrained" in hamrun.watch(run).html


@pytest.mark.parametrize("learner", LEARNERS)
def test_no_learner_ships_a_policy_that_presses_one_button_forever(learner):
    path = small("hidden", options=", max_steps=100")
    run = hamrun.train(path, steps=4000, learner=learner, overrides=quick(path, learner))
    assert run.evaluate(300).mean_return > 8


def test_a_team_keeps_its_defaults():
    Path("pair.py").write_text(
        "import hamrun\nclass Pair(hamrun.Domain):\n effectors = 2\n def reset(self, rng): ...\n"
        " @hamrun.action\n def Do(self, effector, a: int): return -a, True\n"
    )
    path = program(".", "parallel each in Effectors():\n    Do(Choose(0, 1, default=0))", '"pair.py"()')
    run = hamrun.train(path, steps=500, learner="random")
    assert run.evaluate().mean_return == 0 > run.evaluate(policy="greedy").mean_return


def test_exploring_is_shipped_where_it_alone_gets_out_of_a_loop():
    path = small("hidden", "0, 1, default=0", ", max_steps=100")
    run = hamrun.train(path, steps=50_000, learner="hamq", overrides={"learner.epsilon": 0.5})
    assert run.selected == "training"
    assert (
        run.evaluate().mean_return > 0 > max(run.evaluate(policy=each).mean_return for each in ("greedy", "untrained"))
    )


def test_a_policy_whose_episodes_are_far_longer_than_those_of_training_plays_them_whole():
    path = small("late", "0, 1, default=1", ", max_steps=100")
    run = hamrun.train(path, steps=3000, overrides=MYOPIC)
    assert run.evaluate(policy="greedy").mean_return == 10
    assert (run.selected, run.selection.after.mean_return) == ("untrained", 11)


def test_paired_episodes_show_a_gain_that_is_far_below_the_noise():
    run = hamrun.train(small("noisy", "0, 1, default=0"), steps=500, learner="random")
    assert (run.selected, run.selection.helped) == ("greedy", True)
    assert run.selection.after.standard_error > 10


def test_the_controller_plays_the_selected_policy():
    run = hamrun.train(flat("0, 1, default=1"), env=lambda: Counting({}), steps=500, learner="random")
    selected, greedy = run.controller(), run.controller(policy="greedy")
    assert [{each.act(0) for _ in range(50)} for each in (selected, greedy)] == [{1}, {0, 1}]


@pytest.mark.parametrize(("length", "most"), [(1, 1000), (7, 1000), (160, 1000), (500, 3000), (8000, 48_000)])
def test_it_costs_a_fifth_more_steps_or_six_whole_episodes(length, most):
    book = {}
    overrides = {"domain.max_steps": 9000}
    run = hamrun.train(flat("0, 1, default=0"), env=lambda: Counting(book, length), steps=5000, overrides=overrides)
    assert (run.steps, book["steps"]) == (5000, 5000 + run.selection.steps)
    assert 0 < run.selection.steps <= most
    assert run.selection.after.episodes >= 2


def test_the_return_after_comes_from_episodes_that_played_no_part_in_selecting():
    book = {}
    run = hamrun.train(flat(), env=lambda: Counting(book), steps=1000)
    seeds, after = book["seeds"][-run.selection.steps :], run.selection.after
    raced = [seed for seed in set(seeds) if seeds.count(seed) == len(run.selection.raced) == 3]
    assert (run.selected, after.mean_return) == ("greedy", 1)
    assert len(set(seeds)) - len(raced) == after.episodes > len(raced) > 0


def test_losers_drop_out_early():
    run = hamrun.train(flat(), env=lambda: Counting({}), steps=50_000)
    assert run.selection.steps < 2000


class Turning(Counting):
    """For a spell of training, action 0 pays instead."""

    def pay(self, action):
        return 0.1 * (1 - action) if 9000 <= self.book["steps"] <= 12_000 else float(action)


def test_an_earlier_snapshot_is_shipped_after_a_collapse_and_outlasts_a_resume():
    def train(steps, out, book, **settings):
        options = {"learner": "hamq", "overrides": {"learner.epsilon": 0.2}, "seed": 1} | settings
        return hamrun.train(flat("0, 1, default=0"), env=lambda: Turning(book), steps=steps, out=out, **options)

    whole, book = train(12_000, "whole", {}), {}
    assert (whole.selected, whole.evaluate().mean_return) == ("earlier", 1)
    assert [path.name for path in Path("whole").glob("earlier-*")] == [f"earlier-{whole.earlier.steps}"]
    assert train(12_000, "plain", {}, select=False).earlier is None
    for steps in (4096, 8500, 12_000):
        parts = train(steps, "parts", book, resume=steps > 4096)
        book["steps"] = steps
    assert (parts.selected, hamrun.load("parts", env=lambda: Counting({})).evaluate().mean_return) == ("earlier", 1)
    assert Path("plain/episodes.csv").read_bytes() == Path("whole/episodes.csv").read_bytes()


@pytest.mark.parametrize("stop", [4095, 4096, 4097, 9000])
def test_a_resumed_run_trains_and_selects_as_the_unbroken_one(stop):
    settings = {"learner": "hamq-int", "overrides": {"learner.gamma": 1}}
    whole = hamrun.train("taxi.ham", steps=20_000, **settings)
    hamrun.train("taxi.ham", steps=stop, out="parts", **settings)
    parts = hamrun.train("parts", steps=20_000, resume=True)
    assert (parts.selection, parts.earlier.steps) == (whole.selection, whole.earlier.steps)
    assert parts.earlier.learned.arrays["values"].tolist() == whole.earlier.learned.arrays["values"].tolist()
    plain = hamrun.train("taxi.ham", steps=20_000, select=False, **settings)
    assert hamrun.load("parts").log.tolist() == plain.log.tolist()
    assert parts.snapshot.learned.arrays["values"].tolist() == plain.snapshot.learned.arrays["values"].tolist()


def test_ctrl_c_during_selection_loses_nothing_and_the_run_selects_when_played(cli, monkeypatch, contents):
    played = []

    def interrupted(*arguments, play=Arena.play):
        played.append(arguments)
        signal.raise_signal(signal.SIGINT)
        return play(*arguments)

    with monkeypatch.context() as patch, pytest.raises(hamrun.Interrupted) as stopped:
        patch.setattr(Arena, "play", interrupted)
        hamrun.train(waiting(), steps=3000, overrides=MYOPIC, out="run")
    assert (len(played), stopped.value.run.steps, hamrun.load("run").selection) == (1, 3000, None)
    before, whole = contents("run"), hamrun.train(waiting(), steps=3000, overrides=MYOPIC)
    assert json.loads(cli("eval run --json --seed 9").stdout)["mean_return"] == 2
    assert selection_of(hamrun.load("run")) == whole.selection
    assert contents("run") == before
    assert cli("train run --resume").stderr == ""
    assert hamrun.load("run").selection == whole.selection


def test_a_policy_that_meets_a_fault_is_out_and_the_run_says_so():
    run = hamrun.train(flat("0, 1, default=0"), env=lambda: Counting({}), steps=1000)

    class Brittle(Counting):
        def pay(self, action):
            return 1 / action

    selection = selection_of(replace(run, env=lambda: Brittle({}), selection=None))
    assert (selection.policy, selection.before, selection.after.mean_return) == ("greedy", None, 1)
    assert "the untrained policy met a fault" in selection.notes[0]


def test_a_domain_that_goes_down_in_the_race_leaves_the_run_to_select_later(caplog):
    class Failing(Counting):
        def pay(self, action):
            return action / (self.book["steps"] <= 1001)

    def train(**settings):
        return hamrun.train(flat("0, 1, default=0"), env=partial(Failing, {}), steps=1000, **settings)

    assert (train().selection, "no policy has been selected" in caplog.text) == (None, True)
    with pytest.raises(hamrun.HamError, match="division by zero"):
        train(out="run")
    assert hamrun.load("run", env=lambda: Counting({})).selected == "greedy"


def test_selection_is_turned_off_in_the_program_or_the_call_and_on_again(cli):
    path, myopic = waiting(), "--steps 3000 --set learner.gamma=0.5 --set learner.epsilon=0.3 --json"
    report = json.loads(cli(f"{path} {myopic} --no-select --out run").stdout)
    assert [report[key] for key in ("selected", "selection_steps", "helped")] == ["greedy", 0, False]
    assert (report["before"]["mean_return"], report["after"]["mean_return"]) == (2, 1)
    assert hamrun.train("run", resume=True, steps=3100).evaluate().mean_return == 1
    assert hamrun.train("run", resume=True, select=True).evaluate().mean_return == 2
    path.write_text("train(select=False)\n" + path.read_text())
    assert [json.loads(cli(f"{path} {myopic} {flag}").stdout)["selected"] for flag in ("", "--select")] == [
        "greedy",
        "untrained",
    ]


def test_a_run_of_format_1_plays_greedy_until_it_is_asked_to_select():
    run = hamrun.load(shutil.copytree(FORMAT_1 / "table", "run"))
    assert (run.evaluate(1).policy, run.save("again").select, hamrun.load("again").select) == ("greedy", False, False)
    assert run.evaluate(policy="training").mean_return > run.evaluate(policy="untrained").mean_return
    hamrun.train("run", resume=True, select=True)
    assert hamrun.load("run").selection.helped


def test_a_study_reports_what_each_run_would_ship(cli):
    arm = '[[arm]]\nname = "{}"\nprogram = "main.ham"\n'
    top = 'seeds = 2\nsteps = 3001\nset = {"learner.gamma" = 0.5, "learner.epsilon" = 0.3}\n'
    Path("e.toml").write_text(top + arm.format("on") + arm.format("off") + "select = false\n")
    waiting()
    on, off = json.loads(cli("compare e.toml --jobs 1 --json").stdout)["arms"]
    assert [(each["after"], each["selected"]) for each in (on, off)] == [(2, "2 untrained"), (None, "")]
    assert on["final"] == off["final"] < 2
    assert "2 untrained" in cli("compare e.toml --jobs 1").stdout


def test_a_study_selects_as_train_does():
    Path("e.toml").write_text(
        'seeds = [3]\nsteps = 9001\n[[arm]]\nname = "a"\nprogram = "taxi.ham"\nlearner = "hamq"\n'
    )
    selection = hamrun.train("taxi.ham", steps=9001, seed=3, learner="hamq").selection
    curve = hamrun.compare("e.toml", jobs=1).curves["a"][3]
    assert (curve.selected, curve.after) == (selection.policy, selection.after.mean_return)


def test_the_summary_says_what_was_used_and_whether_it_helped(cli):
    summary = cli(f"{waiting()} --steps 3000 --set learner.gamma=0.5 --set learner.epsilon=0.3").stdout
    assert "values         table\n  discount       0.5\n" in summary
    assert re.search(r"selected +untrained: .*; [\d,]+ steps to select", summary)
    assert "learning did not help" in summary
    assert "untrained 2, greedy 1" in summary
    assert "hamrun rules" not in summary
    summary = cli("taxi.ham --episodes 1000 --out run").stdout
    after = hamrun.load("run").selection.after
    low, high = map(float, re.search(r"return after .*95% interval (\S+) to (\S+)\)", summary).groups())
    assert (high - low) / after.standard_error == pytest.approx(4, abs=0.25)
    assert ("did not help" in summary, "hamrun rules run" in summary, "(automatic)" in summary) == (False, True, True)


def test_the_json_says_what_was_used(cli):
    path = program(".", "given tiles(TaxiX(), low=0, high=5, bins=2)\nMove(Choose(North, South))", "taxi()")
    report = json.loads(cli(f"{path} --steps 100 --set learner.gamma=0.75 --json").stdout)
    assert [report[key] for key in ("learner", "values", "gamma", "helped")] == ["decomposed", "tiles", 0.75, False]
    assert set(report["before"]) == set(report["after"]) == {"mean_return", "standard_error", "episodes"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval run --policy gredy", "did you mean 'greedy'"),
        ("explain run --policy earlier", "no earlier snapshot"),
        ("eval taxi.ham --policy greedy", "taxi.ham: a program has learned nothing"),
    ],
)
def test_a_policy_that_is_not_there_is_refused(cli, line, message):
    hamrun.train("taxi.ham", episodes=2, out="run")
    assert message in cli(line, 1).stderr


def test_select_must_be_a_boolean():
    with pytest.raises(hamrun.HamError, match=r"select.*True or False"):
        hamrun.train("taxi.ham", select="no")


@pytest.mark.parametrize("count", [3, 50])
def test_chance_alone_is_seldom_taken_for_a_clear_lead(count):
    leads = np.random.default_rng(0).normal(size=(4000, count))
    assert np.mean([is_ahead(each, CLEAR) for each in leads]) == pytest.approx(1 - CLEAR, abs=0.012)
