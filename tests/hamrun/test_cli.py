import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import hamrun
from tests.optional import usable_programs


@pytest.mark.parametrize("line", ["--help", "check taxi.ham", "rules run", "rules run --dot", "plot run", "programs"])
def test_commands_that_run_nothing_do_not_load_numba(folder, line):
    script = "import sys; from hamrun.cli import main; main(standalone_mode=False); print('numba' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True, text=True, check=True)
    assert result.stdout.endswith("False\n")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("chek taxi.ham", 2, "did you mean 'check'?"),
        ("taxi.ham --episodes 0", 2, "--episodes"),
        ("taxi.ham --seed -1", 2, "--seed"),
        ("taxi.ham --set size", 2, "NAME=VALUE"),
        ("rules run --dot --json", 2, "not both"),
        ("programs taxi", 2, "--copy"),
        ("absent.ham", 1, "cannot read 'absent.ham'"),
        ("eval absent.ham", 1, "cannot read 'absent.ham'"),
        ("eval absent", 1, "absent: no such run"),
        ("rules .", 1, "not a run folder"),
        ("rules taxi.ham", 1, "not a run folder"),
        ("taxi.ham --resume", 1, "no run of taxi.ham"),
        ("taxi.ham --resume --out absent", 1, "absent: no such run"),
        ("taxi.ham --out taxi.ham", 1, "taxi.ham: cannot write"),
        ("taxi.ham --set learner.alfa=0.1", 1, "did you mean 'alpha'?"),
        ("taxi.ham --learner hamq_int", 1, "did you mean 'hamq-int'?"),
        (f"taxi.ham --seed {2**64}", 1, "64-bit"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing_behind(cli, line, status, message):
    result = cli(line, status)
    assert message in result.stderr
    assert result.stdout == ""
    assert list(Path().iterdir()) == [Path("taxi.ham")]


def test_check_shows_every_fault_with_a_caret(cli):
    Path("bad.ham").write_text("domain taxi(sise=5)\nmachine Top():\n    Pikup()\n")
    lines = cli("check bad.ham", 1).stderr.splitlines()
    assert lines[:3] == [
        "bad.ham:1:13: taxi has no option 'sise'; did you mean 'size'?",
        "    domain taxi(sise=5)",
        "                ^",
    ]
    errors = json.loads(cli("check bad.ham taxi.ham --json", 1).stdout)["errors"]
    assert [(error["file"], error["line"], error["column"]) for error in errors] == [
        ("bad.ham", 1, 13),
        ("bad.ham", 3, 5),
    ]


@pytest.mark.parametrize("command", ["check", "train --episodes 1"])
def test_a_warning_does_not_fail(cli, command):
    Path("odd.ham").write_text("domain taxi()\nmachine Top():\n    Move(Choose(0, 1))\n    return\n    Pickup()\n")
    assert "odd.ham:5:5: warning: this code can never run" in cli(f"{command} odd.ham").stderr


def test_set_reads_literals_and_bare_words(cli):
    Path("p.ham").write_text(Path("taxi.ham").read_text() + "const A = 0\nconst B = 0\nconst C = 0\n")
    cli("p.ham --episodes 1 --out run --set learner.method=sarsa --set A=[1,2] --set B=true --set 'C = -1e-3'")
    assert hamrun.load("run").settings.overrides == {"learner.method": "sarsa", "A": (1, 2), "B": True, "C": -0.001}


def test_the_shipped_programs_are_listed_and_copied(cli):
    listing = cli("programs").stdout
    assert all(name in listing for name in ("keepaway ", "keepaway-authors", "taxi ", "taxi-authors"))
    copies = cli("programs --copy 'my programs'").stdout.splitlines()
    programs = [copy for copy in copies if copy.endswith(".ham") and Path(copy).stem in usable_programs()]
    assert cli(f"check {shlex.join(programs)}").stdout.count("no faults") == len(usable_programs())
    assert Path("my programs/keepaway-study.toml").exists()


def test_copying_never_replaces_a_file(cli):
    cli("programs --copy . taxi.ham")
    Path("taxi.ham").write_text("mine")
    assert "nothing was copied" in cli("programs --copy .", 1).stderr
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
    assert "did you mean 'taxi'?" in cli("programs --copy . taxy", 1).stderr


def test_every_public_name_resolves():
    assert all(getattr(hamrun, name).__name__ == name for name in dir(hamrun))
