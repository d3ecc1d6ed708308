"""The sample runs in formats/, as they were written and as another program might rewrite them."""

import copy
import fnmatch
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hamrun
from hamrun.playing.evaluation import play_frozen
from hamrun.playing.player import open_player
from hamrun.storage.manifest import FORMAT
from runtime.setup import Budget
from tests.hamrun.formats.write import SAMPLES

FORMATS = Path(__file__).with_name("formats")
PRESENT = FORMATS / str(FORMAT)

NO_INDEX = """
    random.state  *.random.state  progress.*  numbering.keys.words  numbering.states.words  numbering.discovered.words
    port.key  port.elements  port.effector
    since_choice.episode  since_choice.elapsed  since_choice.floors  since_choice.earnings:floor
    learner.schedule.*  learner.columns.numbers.words  learner.agents:slab  learner.table.visits
    *.touches:cell  *.touches:low  *.touches:high  *.level  *:level  *:ceiling  *.opens:floor
    learner.averages.updates
    learner.model.*:floor  learner.model.leaves:departures  learner.model.outcome_numbers.words
    learner.experience.transitions:elapsed  *.sites.menus.words  *.sites.tilings.words  *.leaves.words  *.stage.*
    domain.loaded  domain.loads_left  domain.lucky
    domain.take_count  domain.commands  domain.memory  domain.fastest  domain.pushes  domain.collided
""".split()  # noqa: SIM905
"""Saved integers that may hold anything. Any other must be bounded by its struct's `audit`."""


def restore(run, snapshot):
    with open_player(run.set_up(), run.seed, snapshot, frozen=False):
        pass


def is_refused(run, file, **changes):
    try:
        restore(run, replace(run.snapshot, **changes))
    except hamrun.HamError as fault:
        return file in str(fault)
    return False


@pytest.mark.parametrize("folder", sorted(FORMATS.glob("[0-9]*/*")), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_run_of_each_format_opens_evaluates_and_resumes(folder):
    run = hamrun.load(shutil.copytree(folder, "old"))
    learned, unlearned = run.evaluate(100), replace(run, snapshot=None).evaluate(100)
    if folder.name == "keepaway":  # It has played too little to be any good.
        assert learned.mean_return != unlearned.mean_return
    else:
        assert learned.mean_return > unlearned.mean_return + 3 * unlearned.standard_error
    assert hamrun.train("old", resume=True, episodes=run.episodes + 5).episodes == run.episodes + 5


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_run_of_format_1_plays_as_it_did_in_the_release_that_wrote_it(sample):
    """That release itself recorded played-by-1.json, which is never written again."""
    run, expected = hamrun.load(FORMATS / "1" / sample), json.loads((FORMATS / "played-by-1.json").read_text())[sample]
    log, _ = play_frozen(run.set_up(), run.snapshot, 0, Budget(20), progress=False)
    assert [rule.general.hits for rule in run.rules] == expected["rules"]
    assert [run.episodes, run.log["steps"].sum()] == expected["trained"]
    assert log["steps"].tolist() == expected["steps"]
    assert log["reward"] == pytest.approx(expected["returns"])


def test_every_format_has_its_samples():
    assert {path.name for path in FORMATS.glob("[0-9]*")} == {str(number + 1) for number in range(FORMAT)}
    assert {path.name for path in PRESENT.iterdir()} == set(SAMPLES)


def test_a_rewritten_run_with_good_checksums_is_refused_by_name(cli):
    run = hamrun.load(PRESENT / "table")
    run.snapshot.arrays["learner.table.slab_rows"][1] = 2**40
    run.save("forged")
    for command in ("eval forged", "explain forged", "watch forged", "train forged --resume --episodes 9999"):
        assert "values.npz: its 'learner.table.slab_rows' does not fit" in cli(command, 1).stderr


def wild_integers(arrays):
    """Each integer field that is in use, in turn, filled with a number far outside any array."""
    for path, array in arrays.items():
        for column in array.dtype.names or [...]:
            name = path if column is ... else f"{path}:{column}"
            if array[column].dtype.kind == "i" and (array[column].any() or not array.ndim):
                for wild in (2**30 + 1, -(2**30)):
                    changed = array.copy()
                    changed[column] = wild
                    yield name, {path: changed}


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_saved_index_is_checked(sample):
    run = hamrun.load(PRESENT / sample)
    arrays = run.snapshot.arrays
    restore(run, run.snapshot)
    unchecked = {
        name
        for name, change in wild_integers(arrays)
        if not any(fnmatch.fnmatch(name, pattern) for pattern in NO_INDEX)
        and not is_refused(run, "values.npz", arrays=arrays | change)
    }
    assert not unchecked, f"no audit bounds {sorted(unchecked)}"


@pytest.mark.parametrize("path", ["learner.table.values", "numbering.options.slots", "port.ranking", "domain.places"])
@pytest.mark.parametrize(
    "change", [lambda array: array[:0], lambda array: array[None], lambda array: array.astype(np.float32), None]
)
def test_an_array_of_another_form_is_refused(path, change):
    run = hamrun.load(PRESENT / "table")
    arrays = dict(run.snapshot.arrays)
    array = arrays.pop(path)
    assert is_refused(run, "values.npz", arrays=arrays | ({path: change(array)} if change else {}))


def test_a_value_that_is_not_a_number_is_refused():
    run = hamrun.load(PRESENT / "tiles")
    run.snapshot.arrays["learner.table.weights"][5] = np.nan
    assert is_refused(run, "values.npz")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("tilings",), [[[0], [1], [4], 8]]),
        (("tilings",), None),
        (("symbols",), []),
        (("machine_states", 0, 0, 0), "Elsewhere"),
        (("machine_states", 0, 0, 1), 9999),
        (("episode", "threads"), []),
        (("episode", "threads", 1, 0, -1, 2), 2**40),
        *((("episode", "threads", 1, field), wild) for field in (1, 2, 3) for wild in (-2, 2**40)),
        (("episode", "threads", 1, 1), 1),
        (("episode", "registers"), []),
        (("episode", "registers", 0, 2), [0, 2**40]),
        (("episode", "owners"), [-1, 7]),
    ],
    ids=str,
)
def test_a_table_that_does_not_fit_is_refused(place, value):
    run = hamrun.load(PRESENT / "decomposed")
    inner = tables = copy.deepcopy(run.snapshot.tables)
    for step in place[:-1]:
        inner = inner[step]
    inner[place[-1]] = value
    assert is_refused(run, "tables.json", tables=tables)
