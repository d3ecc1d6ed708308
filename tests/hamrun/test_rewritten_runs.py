"""Runs as another program might rewrite them, with good checksums. Compiled code must never see a wild index."""

import copy
import fnmatch
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hamrun
from hamrun.playing.player import open_player
from tests.hamrun.formats.write import SAMPLES, write

NO_INDEX = """
    row_keys:key  row_keys:is_state  states  choice_point_keys:key  given_values:integer  elements:integer
    pages:tile  model:is_full  model_states:ticket  batches:*  transitions:elapsed  averaging:updates
    unit_keys:key  pending.whims:place  pending.whims:left  pending.replay.menus.words  pending.choices
    pending.decisions  pending.steps  pending.progress.updates  pending.whims:leaf
    evidence:proof  model_states:starts  history.*  since_choice.longest
    menu_items:departures  menu_items:exits  tiling_axes:bins  tiling_axes:axis  runners:rank  runners:group
    random.state  *.random.state  progress.*  port.key  port.elements  port.effector
    since_choice.episode  since_choice.elapsed  since_choice.floors  since_choice.earnings:floor
    *.rows:level  *.rows:ceiling  *.rows:row  *.features:cell  *.features:low  *.features:high
    pending.transitions:*  pending.slices:pick  pending.slices:entry  pending.slices:elapsed  pending.slices:floor
    domain.loaded  domain.loads_left  domain.lucky
    domain.take_count  domain.commands  domain.memory  domain.fastest  domain.pushes  domain.collided
""".split()  # noqa: SIM905
"""Saved integers that may hold anything. Any other must be bounded when it is read."""
NETWORK = """domain taxi(size=3)
machine Top():
    given TaxiX() / 2, TaxiY()
    while True:
        Move(Choose(North, East, South, West, default=East))
"""


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Written afresh, since only the code that wrote a checkpoint reads it."""
    write(folder := tmp_path_factory.mktemp("samples"))
    (program := folder / "network.ham").write_text(NETWORK, encoding="utf-8")
    hamrun.train(program, steps=403, select=False, out=folder / "network-with-default")
    return lambda name: hamrun.load(folder / name)


def is_refused(run, part, file, **changes):
    snapshot = replace(run.snapshot, **{part: replace(getattr(run.snapshot, part), **changes)})
    try:
        with open_player(run.set_up(), run.seed, snapshot, frozen=False):
            return False
    except hamrun.HamError as fault:
        return file in str(fault)


def test_a_rewritten_run_is_refused_by_name(cli, samples):
    run = samples("table")
    run.snapshot.learned.arrays["rows"]["first_entry"][1] = 2**40
    run.save("forged")
    for command in ("eval forged", "explain forged", "watch forged", "train forged --resume --episodes 9999"):
        assert "tables.npz: its 'rows:first_entry' does not fit" in cli(command, 1).stderr


def wild_integers(arrays):
    """Each integer field that is in use, in turn, filled with a number far outside any array."""
    for path, array in arrays.items():
        for column in array.dtype.names or [...]:
            name = path if column is ... else f"{path}:{column}"
            if array[column].dtype.kind == "i" and (array[column].any() or not array.ndim) and name != "visits":
                for wild in (2**30 + 1, -(2**30)):
                    changed = array.copy()
                    changed[column] = wild
                    yield name, {path: changed}


@pytest.mark.parametrize("sample", [*SAMPLES, "network-with-default"])
@pytest.mark.parametrize(("part", "file"), [("learned", "tables.npz"), ("checkpoint", "structs.npz")])
def test_every_saved_index_is_checked(samples, sample, part, file):
    run = samples(sample)
    arrays = getattr(run.snapshot, part).arrays
    assert not is_refused(run, part, "")
    unchecked = {
        name
        for name, change in wild_integers(arrays)
        if not any(fnmatch.fnmatch(name, pattern) for pattern in NO_INDEX)
        and not is_refused(run, part, file, arrays=arrays | change)
    }
    assert not unchecked, f"nothing bounds {sorted(unchecked)}"


@pytest.mark.parametrize(
    ("part", "path"),
    [
        ("learned", "values"),
        ("learned", "alternatives"),
        ("checkpoint", "port.ranking"),
        ("checkpoint", "domain.places"),
    ],
)
@pytest.mark.parametrize(
    "change", [lambda array: array[:0], lambda array: array[None], lambda array: np.zeros(array.shape, complex), None]
)
def test_an_array_of_another_form_is_refused(samples, part, path, change):
    run = samples("table")
    arrays = dict(getattr(run.snapshot, part).arrays)
    array = arrays.pop(path)
    assert is_refused(run, part, ".npz", arrays=arrays | ({path: change(array)} if change else {}))


def test_a_value_that_is_not_a_number_is_refused(samples):
    run = samples("tiles")
    run.snapshot.learned.arrays["weights"][5] = np.nan
    assert is_refused(run, "learned", "tables.npz")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("tilings",), [[[0], [1], [4], 8]]),
        (("tilings",), None),
        (("texts",), []),
        (("totals", "steps"), -1),
        (("places", 0, "calls", 0, "machine"), "Elsewhere"),
        (("places", 0, "calls", 0, "at"), "Choose#99"),
        (("places", 0, "calls"), []),
        *((("machine_states", 0, "place"), wild) for wild in (-1, 9999)),
        (("machine_states", 0, "values"), [1, 2, 3]),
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
def test_an_index_that_does_not_fit_is_refused(samples, place, value):
    run = samples("decomposed")
    part, file = ("checkpoint", "threads.json") if place[0] == "episode" else ("learned", "index.json")
    inner = index = copy.deepcopy(getattr(run.snapshot, part).index)
    for step in place[:-1]:
        inner = inner[step]
    inner[place[-1]] = value
    assert is_refused(run, part, file, index=index)


@pytest.mark.parametrize("sample", ["tiles", "planning", "maxq", "mbpi"])
def test_a_rewritten_run_of_format_1_is_refused_or_is_sound(sample):
    """The migration passes on what it is given, and the checks of the present format then see it."""
    run = hamrun.load(Path(__file__).with_name("formats") / "1" / sample)
    migration, refused = run.snapshot.migration, set()
    for name, change in wild_integers(migration.old.arrays):
        changed = replace(migration.old, arrays=migration.old.arrays | change)
        snapshot = replace(run.snapshot, migration=replace(migration, old=changed))
        try:
            replace(run, snapshot=snapshot).evaluate(1)
        except hamrun.HamError as fault:
            assert "values.npz" in str(fault), name
            refused.add(name)
    assert {"learner.table.slab_rows", "learner.table.slabs.words", "numbering.options.words"} <= refused
