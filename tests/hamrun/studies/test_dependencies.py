"""What a study's results depend on besides the program: files, modules, plug-ins and registrations."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import hamrun
from tests.paid_problems import PAID_ENVIRONMENT, paid_domain, write_files


def experiment(*programs):
    arms = (f'[[arm]]\nname = "{each}"\nprogram = "{each}"\n' for each in programs)
    Path("e.toml").write_text("seeds = 1\nepisodes = 2\n" + "".join(arms))


def compare(jobs=1):
    study = hamrun.compare("e.toml", jobs=jobs)
    assert study.failures == ()
    return study.reused, [summary.final.value for summary in study.summaries]


def python(*arguments):
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(["site", *sys.path]), "PYTHONDONTWRITEBYTECODE": "1"}
    return json.loads(subprocess.check_output([sys.executable, *arguments], env=settings))


@pytest.mark.parametrize(("when", "jobs"), [("import", 1), ("step", 1), ("step", 2)])
def test_arms_keep_their_files_apart_and_an_edit_runs_only_its_own_again(when, jobs):
    expression = "__import__('params').PAY + float(Path(__file__).with_name('pay.txt').read_text())"
    for pay in (1, 2):
        write_files(f"v{pay}", {"params.py": f"PAY = {pay}00", "pay.txt": str(pay)})
    experiment(*(paid_domain(folder, expression, when) for folder in ("v1", "v2")))
    assert compare(jobs) == (0, [101, 202])
    Path("v1/unread.txt").touch()
    assert compare(jobs) == (2, [101, 202])
    Path("v2/pay.txt").write_text("3")
    assert compare(jobs) == (1, [101, 203])
    Path("v1/params.py").write_text("PAY = 400")
    assert compare(jobs) == (1, [401, 203])


def test_an_edit_to_an_environment_or_a_learner_in_another_package_is_noticed():
    learner = "from runtime.learners.random import Random\nclass Mine(Random): pass\n"
    params = "PAY = int(open('site/pay').read())"
    plug_in = {
        "mine.py": learner,
        "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n",
        "mine-1.dist-info/entry_points.txt": "[hamrun.learners]\nmine = mine:Mine\n",
    }
    write_files("site", {"paid.py": PAID_ENVIRONMENT["paid.py"], "params.py": params, "pay": "1", **plug_in})
    Path("p.ham").write_text(PAID_ENVIRONMENT["p.ham"] + "learner mine()\n")
    experiment("p.ham")
    for edit, reused, pay in (
        ({}, 0, 1),
        ({}, 1, 1),
        ({"pay": "3"}, 0, 3),
        ({"params.py": "PAY = 2"}, 0, 2),
        ({"mine.py": learner * 2}, 0, 2),
    ):
        write_files("site", edit)
        report = python("-m", "hamrun", "compare", "e.toml", "--jobs", "1", "--json")
        assert (report["reused"], report["arms"][0]["final"]) == (reused, pay)


def test_a_process_that_still_runs_old_code_is_told_so(monkeypatch):
    write_files("site", {"far_params.py": "PAY = 1"})
    monkeypatch.syspath_prepend("site")
    path = paid_domain("v", "far_params.PAY", "step")
    Path("v/dom.py").write_text("import far_params\n" + Path("v/dom.py").read_text())
    experiment(path)
    try:
        assert compare() == (0, [1])
        Path("site/far_params.py").write_text("PAY = 20")
        with pytest.raises(hamrun.HamError, match=r"far_params.py has changed since this process imported it"):
            compare()
        importlib.reload(sys.modules["far_params"])
        assert compare() == (0, [20])
    finally:
        del sys.modules["far_params"]


def test_an_environment_that_the_script_registers_reaches_its_workers():
    script = PAID_ENVIRONMENT["paid.py"].replace("import params", "pass").replace("params.PAY", "PAY")
    Path("script.py").write_text(
        f"import hamrun, sys\nPAY = int(sys.argv[1])\n{script}\n"
        "study = hamrun.compare('e.toml', jobs=2)\nprint([study.reused, study.summaries[0].final.value])\n"
    )
    Path("p.ham").write_text(PAID_ENVIRONMENT["p.ham"].replace("paid:", ""))
    experiment("p.ham")
    assert [python("script.py", pay) for pay in "445"] == [[0, 4], [1, 4], [0, 5]]
