"""Runs outlive the code that wrote them: the samples in formats/ under today's code, and under changed code."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hamrun
from hamlang.machine import flow, lowering
from hamlang.machine import instructions as ins
from hamrun.storage.manifest import FORMAT
from runtime.engine import assembly
from runtime.engine.state import Progress
from runtime.learners.contract import Problem
from runtime.saving import checkpoint
from runtime.session import Session
from tests.hamrun.formats.write import SAMPLES, played

ROOT = Path(__file__).parents[2]
FORMATS = Path(__file__).with_name("formats")
RECORDS = {FORMATS / "more-of-1": FORMATS / "more-of-1" / "played.json"} | {
    FORMATS / str(number): FORMATS / f"played-by-{number}.json" for number in range(1, FORMAT + 1)
}
"""How each sample played, as recorded by the release that wrote it. more-of-1 has many kinds of variable in m."""
PLAYED = {home / name: play for home, file in RECORDS.items() for name, play in json.loads(file.read_text()).items()}
each_sample = pytest.mark.parametrize("sample", PLAYED, ids=lambda path: f"{path.parent.name}/{path.name}")
NEWER = {1: {"network"}}
"""The samples that a format could not hold."""
GOES_ON = "training goes on from what was learned"


def plays_as(run, expected):
    return played(run) == expected | {"returns": pytest.approx(expected["returns"])}


def resumed(folder, more=5):
    return hamrun.train(folder, resume=True, episodes=hamrun.load(folder).episodes + more)


def test_every_format_has_its_samples():
    for number in range(1, FORMAT + 1):
        assert {path.name for path in (FORMATS / str(number)).iterdir()} == set(SAMPLES) - NEWER.get(number, set())


@each_sample
def test_a_run_plays_as_it_did_in_the_release_that_wrote_it(sample):
    assert plays_as(hamrun.load(sample), PLAYED[sample])


@each_sample
def test_a_run_is_saved_again_in_the_present_format_whole(sample):
    old = hamrun.load(sample)
    new = hamrun.load(old.save("again").path)
    assert json.loads(Path("again/run.json").read_text())["format"] == FORMAT
    assert (new.rules, new.log.tolist()) == (old.rules, old.log.tolist())
    assert plays_as(new, PLAYED[sample])


@each_sample
def test_a_run_resumes_from_all_that_it_had_learned(sample):
    old = hamrun.load(shutil.copytree(sample, "run"))
    before = old.save("before").snapshot.learned
    new = resumed("run")
    after = hamrun.load("run").snapshot.learned
    assert (new.episodes, new.log[: old.episodes].tolist()) == (old.episodes + 5, old.log.tolist())
    assert after.index["machine_states"][: len(before.index["machine_states"])] == before.index["machine_states"]
    visits, earlier = after.arrays["visits"], before.arrays["visits"]
    assert (visits[: len(earlier)] >= earlier).all()
    assert visits.sum() > earlier.sum() > 0
    for name in {"transitions", "model_leaves"} & before.arrays.keys() & after.arrays.keys():
        assert after.arrays[name][: len(before.arrays[name])].tolist() == before.arrays[name].tolist()
    assert sample.parent.name == str(FORMAT) or GOES_ON in new.notes[0]


@pytest.mark.parametrize("name", sorted(set(SAMPLES) - NEWER[1] - {"maxq", "planning", "decomposed"}))
def test_the_migration_gives_the_tables_that_training_does(name):
    """These samples are the same runs in both formats.

    MAXQ's heads are now in wider blocks, the planner explores further, and gather has another discount.
    """
    migrated, trained = (
        hamrun.load(FORMATS / "1" / name).save("run").snapshot,
        hamrun.load(FORMATS / "2" / name).snapshot,
    )
    for key in ("places", "machine_states", "totals"):
        assert migrated.learned.index[key] == trained.learned.index[key]
    for key, table in trained.learned.arrays.items():
        if key == "evidence":  # Format 1 kept none.
            continue
        for column in set(table.dtype.names or [...]) - {"ticket"}:  # Only the order of those counts.
            assert migrated.learned.arrays[key][column] == pytest.approx(table[column]), (key, column)


def test_a_migrated_model_solves_to_the_values_that_it_had():
    old = hamrun.load(FORMATS / "1" / "planning").save("run")
    setup, before = old.set_up(), old.snapshot.learned.arrays
    after = Session(setup.checked, setup.environment, setup.learner, 0, saved=old.snapshot).learned().arrays
    before, after = (each["values"][before["visits"] >= 3] for each in (before, after))
    assert after == pytest.approx(after.round(), abs=0.01)  # This taxi never slips, and pays whole numbers.
    assert np.isclose(after, before, atol=0.2).mean() > 0.9  # The old sweeps had not quite finished.


def test_a_resume_that_has_nothing_to_do_leaves_a_run_in_its_format(contents):
    before = contents(shutil.copytree(FORMATS / "1" / "tiles", "run"))
    hamrun.train("run", resume=True)
    assert contents("run") == before | {".hamrun-lock": b""}


def test_a_table_refuses_tile_weights_rather_than_lose_them(monkeypatch):
    monkeypatch.setattr(Problem, "tiled", False)
    with pytest.raises(hamrun.HamError, match="'weights' does not fit"):
        hamrun.load(FORMATS / "2" / "tiles").evaluate(1)


def test_a_run_that_swept_in_format_1_goes_on_sweeping():
    assert resumed(shutil.copytree(FORMATS / "1" / "planning", "run")).settings.options["learner.method"] == "sweeping"


@pytest.mark.parametrize("change", ["version", "struct", "thrown away"])
def test_without_a_checkpoint_of_its_own_a_run_goes_on_and_says_so(cli, trained, folder, monkeypatch, change):
    class Wider(Progress):
        extra: float

    if change == "version":
        monkeypatch.setattr(checkpoint, "_version", lambda: "9.9")
    elif change == "struct":
        monkeypatch.setattr(assembly, "Progress", Wider)
    else:
        shutil.rmtree(folder / "checkpoint-1")
    assert played(hamrun.load(folder)) == played(trained)
    assert GOES_ON in cli("train run --resume --episodes 400").stdout
    run = hamrun.load(folder)
    assert run.log["reward"][300:].mean() > trained.log["reward"][:100].mean() + 10
    assert run.log[300:].tolist() != hamrun.train("taxi.ham", episodes=400, seed=1).log[300:].tolist()
    assert GOES_ON not in cli("train run --resume --episodes 410").stdout


@pytest.fixture
def renumbered(monkeypatch):
    """A lowering that spends an instruction and a slot on nothing before each statement."""
    lower = lowering._MachineLowering.statement

    def wasteful(self, statement):
        self.hold(0, statement.place)
        lower(self, statement)

    monkeypatch.setattr(lowering._MachineLowering, "statement", wasteful)


@each_sample
def test_a_run_survives_a_change_to_the_lowering(sample, renumbered):
    assert plays_as(hamrun.load(shutil.copytree(sample, "run")), PLAYED[sample])
    assert GOES_ON in resumed("run").notes[0]


def keeping_in_m(monkeypatch, change):
    """Changes which slots are part of m at each choice."""
    mark = flow._mark_live_variables

    def changed(code):
        mark(code)
        for each in code.instructions:
            each.kept = change(code, each) if isinstance(each, ins.Choose) else each.kept

    monkeypatch.setattr(flow, "_mark_live_variables", changed)


SPARE = """domain taxi(size=3, slip=0)
machine Top():
    spare = TaxiX()
    Move(Choose(North, South, East, West, default=North if spare < 9 else South))
"""


def places_and_states(run):
    index = run.snapshot.learned.index
    return index["places"][0]["calls"][0]["variables"], len(index["machine_states"])


def test_a_run_keeps_its_keys_when_m_gains_a_variable(monkeypatch):
    Path("spare.ham").write_text(SPARE)
    with monkeypatch.context() as patch:
        keeping_in_m(patch, lambda code, choose: frozenset())
        before = played(hamrun.train("spare.ham", episodes=200, out="run"))
    assert places_and_states(hamrun.train("spare.ham", episodes=200)) == (["spare"], 3)
    assert played(hamrun.load("run")) == before
    assert places_and_states(resumed("run", 200)) == ([], 1)


def test_states_fall_together_when_m_loses_a_variable(monkeypatch):
    Path("spare.ham").write_text(SPARE)
    old = hamrun.train("spare.ham", episodes=200, out="run").snapshot.learned.arrays
    keeping_in_m(monkeypatch, lambda code, choose: frozenset())
    new = resumed("run", 200).snapshot.learned.arrays
    assert new["alternatives"].tolist() == old["alternatives"].tolist()
    assert new["visits"].sum() == old["visits"].sum() + 200


EDITS = {
    "hamlang/machine/lowering.py": (
        "        place = statement.place\n",
        "        self.hold(0, place := statement.place)\n",
    ),
    "runtime/values/table.py": ("    row_numbers: Interner", "    unused: Reals\n    row_numbers: Interner"),
    "runtime/values/contract.py": ("    eligibility: float\n", "    age: int\n    eligibility: float\n"),
}
AFTER_THE_EDITS = """
import json, sys
import hamrun
from write import played
assert hamrun.__file__.startswith(sys.argv[1])
runs = sys.argv[2:]
print(json.dumps([[played(hamrun.load(run)), hamrun.train(run, resume=True, steps=7000).notes] for run in runs]))
"""


def test_a_run_survives_real_edits_to_the_source_of_structs_and_of_the_lowering(tmp_path):
    new = hamrun.train(FORMATS / "1/table/program/table.ham", learner="hamq-int", steps=6003, out="new")
    runs = {"new": played(new), str(shutil.copytree(FORMATS / "1/table", "old")): PLAYED[FORMATS / "1/table"]}
    for package in ("hamlang", "hamrun", "runtime", "programs"):
        shutil.copytree(ROOT / package, tmp_path / "edited" / package)
    for name, (old, edited) in EDITS.items():
        text = (ROOT / name).read_text("utf-8")
        assert text.count(old) == 1
        (tmp_path / "edited" / name).write_text(text.replace(old, edited), "utf-8")
    paths = {"PYTHONPATH": os.pathsep.join([str(tmp_path / "edited"), str(FORMATS)]), "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-B", "-c", AFTER_THE_EDITS, str(tmp_path / "edited"), *runs]
    ended = subprocess.run(command, env=os.environ | paths | {"NUMBA_OPT": "0"}, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    for (play, notes), expected in zip(json.loads(ended.stdout), runs.values(), strict=True):
        assert play == expected
        assert GOES_ON in notes[0]


def test_numpy_alone_finds_a_value_by_the_names_in_the_source():
    Path("pay.py").write_text(
        "import hamrun\nclass Pay(hamrun.Domain):\n def reset(self, random): self.n = int(random.integers(3))\n"
        " @hamrun.sensor\n def N(self) -> int: return self.n\n"
        " @hamrun.action\n def Take(self, x: int): return x, True\n"
    )
    Path("pay.ham").write_text(
        'domain "pay.py"()\nmachine Top():\n for rate in [10]:\n  Ask(rate)\n'
        'machine Ask(rate):\n given N()\n given after N()\n Take(rate * N() + Choose(1, 2, name="tip"))'
    )
    hamrun.train(
        "pay.ham", learner="hamq", episodes=300, overrides={"learner.alpha": 1, "learner.epsilon": 1}, out="run"
    )
    index, tables = json.loads(Path("run/learned-1/index.json").read_text()), np.load("run/learned-1/tables.npz")
    [place] = index["places"]
    assert place == {
        "calls": [
            {"machine": "Top", "at": "Ask", "variables": ["elements of for", "index of for"]},
            {"machine": "Ask", "at": "Choose(tip)", "variables": ["value of rate * N()"]},
        ],
        "label": "tip",
        "alternatives": ["1", "2"],
        "given": [["N()"], ["N()"]],
    }
    found = {}
    for row, (block, first_entry) in enumerate(tables["rows"]):
        key = tables["row_keys"]["key"][tables["row_keys"]["row"] == row][0]
        [n] = tables["given_values"]["integer"][tables["given_values"]["key"] == key]
        for head in np.flatnonzero(tables["heads"]["block"] == block):
            state, position = tables["alternatives"][tables["head_alternatives"]["alternative"][head]]
            assert index["machine_states"][state]["values"] == [[10], 1, 10 * n]
            found[n, place["alternatives"][position]] = tables["values"][first_entry + tables["heads"]["column"][head]]
    assert found == {(n, str(tip)): 10 * n + tip for n in range(3) for tip in (1, 2)}


def test_a_run_with_no_snapshot_plays_untrained():
    run = hamrun.load(FORMATS / "1" / "table")
    learned, unlearned = run.evaluate(100), replace(run, snapshot=None).evaluate(100)
    assert learned.mean_return > unlearned.mean_return + 3 * unlearned.standard_error
