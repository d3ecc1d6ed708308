"""Which programs with no learner line a probe gives a network, what it costs, and that it decides once."""

import json
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import hamlang
import hamrun
from benchmarks import pitfalls
from hamrun import suiting
from hamrun.studies.experiment import read_experiment
from runtime.setup import Budget
from tests.own_problems import FLAT, program

PROBLEMS, SHIPPED = Path(pitfalls.__file__).with_name("problems"), hamrun.shipped_programs()
WALK = "while True:\n    Do(Choose(range(4)))"
GRID = """
import hamrun
import numpy as np

class Grid(hamrun.Domain):
    def __init__(self, n: int = 60, slip: float = 0.2, dense: bool = True, labels: bool = False):
        self.n, self.slip, self.dense, self.labels = n, slip, dense, labels
        self.names = np.random.default_rng(0).permutation(n * n).reshape(n, n).tolist()

    def reset(self, rng):
        self.rng, (self.x, self.y) = rng, rng.integers(self.n, size=2).tolist()

    @hamrun.sensor
    def At(self) -> list[int]:
        return [self.names[self.x][self.y]] if self.labels else [self.x, self.y]

    @hamrun.action
    def Do(self, way: int):
        dx, dy = [(0, 1), (1, 0), (0, -1), (-1, 0)][self.rng.integers(4) if self.rng.random() < self.slip else way]
        self.x, self.y = min(max(self.x + dx, 0), self.n - 1), min(max(self.y + dy, 0), self.n - 1)
        return -(self.x + self.y) if self.dense else -1, self.x + self.y == 0
"""


def settled(path, overrides=None, learner=None, env=None, **totals):
    budget = Budget(**totals) if totals else None
    return suiting.set_up_training(hamlang.load(path), learner, overrides, budget, env).settings


def values(path, **options):
    return settled(path, {f"domain.{name}": value for name, value in options.items()}).options["learner.values"]


def grid(body=WALK):
    Path("grid.py").write_text(GRID)
    return program(".", body, '"grid.py"()')


class Queues(gymnasium.Env):
    """Two queues that outgrow their servers. It counts the steps of all its copies."""

    observation_space, action_space = gymnasium.spaces.MultiDiscrete([999, 999]), gymnasium.spaces.Discrete(2)
    steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.lengths, self.time = np.zeros(2, int), 0
        return self.lengths.copy(), {}

    def step(self, action):
        Queues.steps, self.time = Queues.steps + 1, self.time + 1
        self.lengths[action] += 1
        self.lengths = np.maximum(self.lengths - (self.np_random.random(2) < 0.3), 0)
        return self.lengths.copy(), -float(self.lengths.sum()), False, self.time == 500, {}


@pytest.mark.parametrize("lead", [2, 3, 4])
@pytest.mark.parametrize("default", [True, False])
def test_an_inventory_gets_a_network(lead, default):
    text = (PROBLEMS / "inventory.ham").read_text()
    Path("main.ham").write_text(text if default else re.sub(r", default=.*", "))", text))
    Path("inventory.py").write_text((PROBLEMS / "inventory.py").read_text())
    assert values(Path("main.ham"), lead=lead) == "network"


def test_queues_get_a_network():
    assert values(PROBLEMS / "dispatch.ham") == "network"
    assert settled(program(".", FLAT), env=Queues).options["learner.values"] == "network"


@pytest.mark.parametrize(
    "name", [name for name in pitfalls.PITFALLS if name not in ("inventory", "dispatch", "foraging")]
)
def test_the_other_pitfalls_keep_the_planner(name):
    pitfall = pitfalls.PITFALLS[name]
    overrides = {f"domain.{option}": value for option, value in pitfall.options.items()}
    options = settled(PROBLEMS / f"{pitfall.program}.ham", overrides, steps=pitfall.steps).options
    assert (options["learner.values"], options["learner.method"]) == ("table", "sweeping")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("taxi", {}),
        ("taxi", {"size": 20}),
        ("taxi-tuned", {"size": 20}),
        ("frozen-lake", {}),
        ("lift", {}),
        ("gather", {}),
    ],
)
def test_the_shipped_programs_keep_a_table_with_no_learner_line(name, options):
    Path("lift.py").write_text(SHIPPED["lift"].with_suffix(".py").read_text())
    Path("main.ham").write_text(re.sub(r"^learner .*?\)\n", "", SHIPPED[name].read_text(), flags=re.M | re.S))
    found = settled(Path("main.ham"), {f"domain.{option}": value for option, value in options.items()})
    assert found.reason
    assert found.options["learner.values"] == "table"


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({}, "network"),
        ({"labels": True}, "table"),
        ({"dense": False}, "table"),
        ({"slip": 0}, "table"),
        ({"n": 12}, "table"),
    ],
)
def test_it_takes_many_states_with_noise_whose_numbers_are_quantities(options, kind):
    assert values(grid(), **options) == kind


@pytest.mark.parametrize("naming", [{"learner": "decomposed"}, {"overrides": {"learner.epsilon": 0.2}}])
def test_whoever_names_a_learner_or_a_setting_keeps_the_table(naming):
    found = settled(PROBLEMS / "dispatch.ham", **naming)
    assert (found.options["learner.values"], found.reason) == ("table", None)


@pytest.mark.parametrize(
    ("totals", "steps"), [({}, 4000), ({"steps": 3000}, 300), ({"episodes": 25}, 1000), ({"steps": 9}, 0)]
)
def test_a_probe_takes_a_tenth_of_the_budget_at_most(totals, steps):
    Queues.steps = 0
    settled(program(".", FLAT), env=Queues, **totals)
    assert Queues.steps == steps


def test_the_users_own_environment_is_not_probed():
    Queues.steps = 0
    found = settled(program(".", FLAT), env=Queues())
    assert (Queues.steps, found.options["learner.values"]) == (0, "table")
    assert "not probed" in found.reason


def test_a_probe_is_silent_and_leaves_faults_to_training(cli):
    path = grid("print(1)\nfor _ in range(50):\n    Do(Choose(range(4)))\nassert False, 'stop'")
    result = cli(f"train {path} --steps 9000", status=1)
    assert result.stderr.splitlines().count("1") == 1
    assert "stop" in result.stderr


@pytest.mark.parametrize("options", [{}, {"domain.n": 5}])
def test_a_probe_changes_no_random_number_of_training(options):
    run = hamrun.train(grid(), steps=3500, seed=3, overrides=options | {"domain.max_steps": 20}, select=False)
    asked = {**run.settings.overrides, "learner.values": run.settings.options["learner.values"]}
    assert asked["learner.values"] == ("table" if options else "network")
    assert hamrun.train(grid(), steps=3500, seed=3, overrides=asked, select=False).log.tolist() == run.log.tolist()


def test_the_run_says_why_and_nothing_decides_again(cli, monkeypatch):
    summary = cli(f"train {PROBLEMS / 'inventory.ham'} --steps 3000 --out run").stdout
    assert re.search(r"values +network\n +because +the states are too many for a table.* 300 random steps", summary)
    monkeypatch.setattr(suiting, "_weigh", lambda *_: pytest.fail("decided again"))
    cli(f"check {PROBLEMS / 'inventory.ham'}")
    cli("eval run --episodes 1")
    report = json.loads(cli(f"train {PROBLEMS / 'inventory.ham'} --steps 3100 --out run --resume --json").stdout)
    assert report["values"] == "network"
    assert report["values_reason"] in summary


def test_a_study_probes_as_train_does():
    Path("study.toml").write_text(f'seeds = 1\nsteps = 50000\n[[arm]]\nname = "flat"\nprogram = "{grid().name}"\n')
    (arm,) = read_experiment(Path("study.toml")).arms
    assert arm.recipe.start(0).set_up().learner.values == "network"


def test_a_real_that_only_a_run_shows_needs_no_float():
    path = program(".", "while True:\n    Push(Obs(2))", 'gymnasium(id="CartPole-v1")')
    path.write_text(path.read_text() + "machine Push(angle):\n    given angle\n    Act(Choose(Actions()))\n")
    path.write_text(path.read_text().replace("Top():\n", "Top():\n    given\n"))
    assert hamrun.train(path, steps=50, select=False).settings.options["learner.values"] == "network"
    path.write_text(path.read_text().replace("Obs(2)", "Obs(2) // 0.1"))
    assert hamrun.train(path, steps=50, select=False).settings.options["learner.values"] == "table"
