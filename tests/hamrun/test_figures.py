"""Figures that could mislead: those of long or truncated episodes, and JSON that a domain prints into."""

import json
import logging
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hamrun
from tests.own_problems import program

TRAP = """
import hamrun

class Trap(hamrun.Domain):
    def __init__(self, chance: float = 0.1) -> None:
        self.chance = chance

    def reset(self, rng):
        self.stuck = rng.random() < self.chance

    @hamrun.action
    def Try(self, way: int):
        return (-1, False) if self.stuck else (1, True)
"""
TRYING = "while True:\n    Try(Choose(0, 1))"


def trap(options, python=TRAP):
    Path("trap.py").write_text(python)
    return program(".", TRYING, f'"trap.py"({options})')


def test_the_return_after_training_counts_long_episodes_in_full():
    path = trap("chance=0.2, max_steps=2100")  # far longer than the training
    looks = [hamrun.train(path, steps=100, seed=seed).selection.after for seed in range(25)]
    episodes = sum(look.episodes for look in looks)
    assert episodes >= 80
    error = 2101 * (0.2 * 0.8 / episodes) ** 0.5
    mean = np.average([look.mean_return for look in looks], weights=[look.episodes for look in looks])
    assert mean == pytest.approx(0.8 - 0.2 * 2100, abs=3 * error)


@pytest.mark.parametrize("flag", ["--select", "--no-select"])
def test_rare_endless_episodes_are_in_the_return_after_training(cli, flag):
    path = trap("max_steps=500")  # One in ten returns -500, so the mean is -49.1.
    for seed in range(10):
        after = json.loads(cli(f"{path} --steps 5000 --seed {seed} {flag} --json").stdout)["after"]
        assert after["mean_return"] < 0 < after["standard_error"]


def test_endless_episodes_get_no_figure(cli):
    summary = cli(f"{trap('chance=1, max_steps=1_000_000_000')} --steps 50").stdout
    assert "return after   unknown" in summary
    assert "2 of 2 episodes had not ended after 10,000 steps" in summary


def test_every_report_says_when_truncated_episodes_make_up_much_of_it(cli, caplog):
    path = trap("max_steps=200")
    assert re.search(r"after, truncated episodes make up 9\d%", cli(f"{path} --episodes 100 --out run").stdout)
    report = json.loads(cli("eval run --json").stdout)
    share = 200 * report["truncated"] / (199 * report["truncated"] + 100)
    assert re.fullmatch(f"truncated episodes make up {share:.0%} .* the others average 1", *report["notes"])
    assert hamrun.evaluate(path, overrides={"domain.chance": 0}).notes == ()
    with caplog.at_level(logging.WARNING):
        hamrun.plot("run", points=1)
    assert "truncated episodes make up 9" in caplog.text
    for more in ("points = 1", "evaluate_every = 100"):
        Path("e.toml").write_text(f'seeds = 1\nepisodes = 100\n{more}\n[[arm]]\nname = "a"\nprogram = "main.ham"\n')
        assert re.search(r"a: episodes that reached the step limit make up 9\d%", cli("compare e.toml --jobs 1").stdout)


@pytest.mark.parametrize(("limit", "counted"), [(150, 150), (10**9, None)])
def test_a_study_counts_the_episode_that_its_steps_cut_off(limit, counted, caplog):
    run = hamrun.train(trap(f"max_steps={limit}"), steps=100)
    short = run.episodes
    assert run.log["reward"].tolist() == [1] * short != []
    Path("e.toml").write_text('seeds = 1\nsteps = 100\npoints = 1\n[[arm]]\nname = "a"\nprogram = "main.ham"\n')
    (summary,) = hamrun.compare("e.toml", jobs=1).summaries
    assert summary.final.value == pytest.approx((short - (counted or 200 - short)) / (short + 1))
    run.plot(x="steps")
    assert f"{100 - short}% of a run's steps are in no finished episode" in caplog.text


def test_nothing_that_a_domain_prints_gets_into_json():
    chatter = "import atexit, os\nprint('loud')\nos.system('echo loud')\natexit.register(print, 'loud')\n"
    trap("chance=0", chatter + TRAP.replace("return (-1", "print('loud')\n        return (-1"))
    Path("e.toml").write_text('seeds = 2\nepisodes = 2\n[[arm]]\nname = "a"\nprogram = "main.ham"\n')
    for line in ("check main.ham", "main.ham --episodes 2 --out run", "explain run", "compare e.toml --jobs 2"):
        command = [sys.executable, "-m", "hamrun", *line.split(), "--json"]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        assert isinstance(json.loads(result.stdout), dict)
        assert "loud" in result.stderr


@pytest.mark.parametrize("line", ["import hamrun", "self.chance = chance", "self.stuck =", "return (-1"])
def test_sys_exit_in_a_domain_is_an_error(cli, line):
    path = trap("", TRAP.replace(line, f"__import__('sys').exit(0); {line}"))
    assert re.search(
        r"(?s)called sys.exit\(0\).*trap.py:\d+:\d+: raised here", cli(f"{path} --steps 5 --json", 1).stderr
    )
