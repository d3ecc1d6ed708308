"""Studies on a Dask cluster of this machine, when things go wrong."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from distributed import LocalCluster

import hamrun
from hamrun.studies.experiment import read_experiment
from hamrun.studies.trial import Trial, attempt, packed
from tests.paid_problems import paid_domain, write_files


def experiment(seeds, **pays):
    arms = (f'[[arm]]\nname = "{name}"\nprogram = "{paid_domain(name, *pay)}"\n' for name, pay in pays.items())
    Path("e.toml").write_text(f"seeds = {seeds}\nepisodes = 2\n" + "".join(arms))


def test_a_run_that_kills_its_worker_fails_no_other():
    experiment(1, before=("1", "step"), killer=("os._exit(1)", "step"), after=("2", "step"))
    # With no failure allowed, the scheduler gives up at once on all that were sent to the worker.
    scheduler = {"dashboard_address": "127.0.0.1:0", "allowed_failures": 0}
    with LocalCluster(1, 3, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=scheduler) as cluster:
        study = hamrun.compare("e.toml", scheduler=cluster.scheduler_address)
    assert [(each.arm, each.final.value) for each in study.summaries] == [("before", 1), ("after", 2)]
    assert [(each.arm, "died" in each.reason) for each in study.failures] == [("killer", True)]


def test_a_lost_scheduler_is_said_in_two_lines():
    experiment(2, idle=("1", "step"))
    start = "-m distributed.cli.dask_scheduler --host 127.0.0.1 --port 0 --dashboard-address 127.0.0.1:0"
    with subprocess.Popen([sys.executable, *start.split(), "--scheduler-file", "s.json"]) as scheduler:
        try:
            while not (Path("s.json").exists() and Path("s.json").read_text().endswith("}")):
                assert scheduler.poll() is None
                time.sleep(0.05)
            address = json.loads(Path("s.json").read_text())["address"]
            command = [sys.executable, "-m", "hamrun", "compare", "e.toml", "--scheduler", address]
            study = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            assert "no workers yet" in study.stderr.readline()
        finally:
            scheduler.kill()
    assert study.communicate()[1].splitlines() == [
        "Stopped with 2 runs to go. The same command goes on from here.",
        f"lost the Dask scheduler at {address}",
    ]
    assert study.returncode == 1


def test_a_domains_files_travel_to_a_machine_that_lacks_them():
    write_files("v", {"params.py": "PAY = 30", "pay.txt": "4"})
    experiment(1, v=("__import__('params').PAY + float(Path(__file__).with_name('pay.txt').read_text())", "reset"))
    recipe = packed(read_experiment(Path("e.toml")).arms[0].recipe)
    shutil.rmtree("v")
    assert attempt(Trial(recipe, 0)).curve.returns == [34, 34]
