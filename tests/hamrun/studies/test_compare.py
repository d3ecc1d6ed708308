import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import hamrun

STUDY = """seeds = 3
episodes = 60
points = 6
threshold = -1000
[[arm]]
name = "taxi"
program = "taxi.ham"
learner = ["hamq-int", "hamq"]
"""
COIN = """
import os, time
from pathlib import Path
import hamrun

class Coin(hamrun.Domain):
    def __init__(self, mishap: str = "none") -> None:
        self.mishap = mishap

    def reset(self, rng) -> None:
        self.rng = rng

    @hamrun.action
    def Flip(self, side: int) -> tuple[float, bool]:
        if self.mishap == "raise":
            raise ValueError("dropped it")
        if self.mishap == "die":
            os._exit(1)
        if self.mishap == "stall" and Path("stall").exists():
            Path("stall").rename("stalled")
            Path("pid").write_text(str(os.getpid()))
            time.sleep(1)
        return side + self.rng.random(), True
"""


def coin_study(*mishaps, seeds=2):
    Path("coin.py").write_text(COIN)
    Path("coin.ham").write_text('domain "coin.py"()\nmachine Top():\n    Flip(Choose(0, 1))\n')
    arms = (
        f'[[arm]]\nname = "{each}"\nprogram = "coin.ham"\nset = {{ domain.mishap = "{each}" }}\n' for each in mishaps
    )
    Path("e.toml").write_text(f"seeds = {seeds}\nepisodes = 20\n" + "".join(arms))


def tables(folder):
    return [Path(folder, name).read_bytes() for name in ("curves.csv", "summary.csv", "table.txt")]


def wait_for(name):
    deadline = time.monotonic() + 120
    while not (Path(name).exists() and Path(name).read_text()):
        assert time.monotonic() < deadline, f"{name} never appeared"
        time.sleep(0.02)


@pytest.fixture
def study():
    Path("e.toml").write_text(STUDY)
    return hamrun.compare("e.toml", out="one", jobs=1)


def test_a_studys_run_is_the_run_that_train_makes(study):
    rows = study.to_frame()
    finals = []
    for seed in range(3):
        log = hamrun.train("taxi.ham", learner="hamq", episodes=60, seed=seed).log
        own = rows[(rows["set learner"] == "hamq") & (rows["seed"] == seed)]
        assert own["return"].tolist() == log["reward"].reshape(6, 10).mean(axis=1).tolist()
        assert own["steps"].tolist() == log["steps"].cumsum()[9::10].tolist()
        finals.append(log["reward"][-10:].mean())
    first, second = study.summaries
    assert second.final.value == pytest.approx(np.mean(finals))
    assert first.lead.value == pytest.approx(first.final.value - np.mean(finals))
    assert second.reached == 3
    assert (
        second.steps_to_threshold.value == rows[(rows["set learner"] == "hamq") & (rows["episodes"] == 10)].steps.mean()
    )
    assert Path("one/figure.png").read_bytes().startswith(b"\x89PNG")


def test_frozen_points_are_evaluations_of_the_run_so_far():
    Path("e.toml").write_text(
        "evaluate_every = 25\nevaluate_episodes = 5\n" + STUDY.replace("seeds = 3", "seeds = [4]")
    )
    curve = hamrun.compare("e.toml", jobs=1).curves["taxi, learner=hamq-int"][4]
    assert curve.episodes == [0, 25, 50, 60]
    for episodes, value in zip(curve.episodes[1:], curve.returns[1:], strict=True):
        run = hamrun.train("taxi.ham", learner="hamq-int", episodes=episodes, seed=4)
        assert run.evaluate(5, seed=4, policy="greedy").mean_return == value


def test_several_processes_give_the_same_bytes(study):
    hamrun.compare("e.toml", out="two", jobs=2)
    assert tables("two") == tables("one")


def test_only_what_is_missing_or_changed_is_run_again(study):
    before = tables("one")
    cut, gone, *_ = Path("one/results").iterdir()
    cut.write_bytes(cut.read_bytes()[:30])
    gone.unlink()
    assert hamrun.compare("e.toml", out="one", jobs=1).reused == 4
    assert tables("one") == before

    Path("taxi.ham").write_text(Path("taxi.ham").read_text().replace("Choose(1, 2,", "Choose(1, 3,"))
    assert hamrun.compare("e.toml", out="one", jobs=1).reused == 0
    hamrun.compare("e.toml", out="fresh", jobs=1)
    assert tables("one") == tables("fresh") != before


def test_a_run_that_raises_or_kills_its_process_loses_no_other(cli):
    coin_study("die", "raise", "none", seeds=1)
    result = cli("compare e.toml --jobs 2 --json", 1)
    report = json.loads(result.stdout)
    assert [(arm["arm"], arm["runs"]) for arm in report["arms"]] == [("none", 1)]
    assert [failure["arm"] for failure in report["failures"]] == ["die", "raise"]
    assert "process died" in result.stderr
    assert "ValueError: dropped it" in Path("studies/e/table.txt").read_text()


def test_a_study_in_which_every_run_fails_says_so(cli):
    coin_study("raise")
    assert "raise failed with seeds 0, 1" in cli("compare e.toml --jobs 1", 1).stderr


def test_an_interrupted_study_goes_on_where_it_stopped():
    coin_study("none", "stall")
    Path("stall").touch()
    command = [sys.executable, "-m", "hamrun", "compare", "e.toml", "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for("pid")
        process.send_signal(signal.SIGINT)
        assert "Stopped with 3 runs to go" in process.stderr.read()
    assert process.returncode == 130
    assert hamrun.compare("e.toml", jobs=1).reused == 1
    hamrun.compare("e.toml", out="unbroken", jobs=1)
    assert tables("studies/e") == tables("unbroken")


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    from distributed import LocalCluster

    coin_study("stall")
    Path("e.toml").write_text(Path("e.toml").read_text() + STUDY[STUDY.index("[[arm]]") :])
    hamrun.compare("e.toml", out="one", jobs=1)
    Path("cluster").mkdir()
    os.chdir("cluster")  # The workers start here, where none of the programs is.
    Path("stall").touch()
    private = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **private) as cluster, ThreadPoolExecutor() as background:
        workers = [nanny.pid for nanny in cluster.workers.values()]
        study = background.submit(hamrun.compare, tmp_path / "e.toml", out="out", scheduler=cluster.scheduler_address)
        wait_for("pid")
        for program in ("coin.py", "coin.ham", "taxi.ham"):
            (tmp_path / program).unlink()
        victim = int(Path("pid").read_text())
        assert victim in workers
        os.kill(victim, signal.SIGKILL)
        assert study.result(timeout=120).failures == ()
    assert tables("out") == tables(tmp_path / "one")


def test_names_stay_text(contents):
    names = ["=1+1", "@SUM(A1)", "-2", "../../x", 'a"b,<i>$\\frac$', "_hidden"]
    arms = (f'[[arm]]\nname = {json.dumps(name)}\nprogram = "taxi.ham"\n' for name in names)
    Path("e.toml").write_text("seeds = 1\nepisodes = 2\n" + "".join(arms))
    study = hamrun.compare("e.toml", out="a/b/out", jobs=1)
    for table in ("curves.csv", "summary.csv"):
        rows = csv.DictReader(Path("a/b/out", table).read_text().splitlines())
        assert list(dict.fromkeys(row["arm"] for row in rows)) == [*(f"'{name}" for name in names[:3]), *names[3:]]
    assert {path for path in contents(".") if not path.startswith("a/b/out/")} == {"e.toml", "taxi.ham"}
    assert [text.get_text() for text in study.plot().axes[0].get_legend().get_texts()] == names
    assert study.summary_frame()["arm"].tolist() == names
    assert "&lt;i&gt;" in study._repr_html_()
    assert "<i>" not in study._repr_html_()


def test_a_folder_of_other_things_is_left_alone(cli, contents):
    Path("e.toml").write_text(STUDY)
    before = contents(".")
    assert "is not a study" in cli("compare e.toml --out .", 1).stderr
    assert contents(".") == before
