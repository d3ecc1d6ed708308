import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest

import hamrun
from hamrun.storage.manifest import FORMAT
from hamrun.storage.writer import RunWriter

FILES = [
    *("run.json", "episodes.csv", "program/taxi.ham"),
    *("learned-1/index.json", "learned-1/tables.npz", "learned-1/rules.json"),
]
CHECKPOINT = ["checkpoint-1/threads.json", "checkpoint-1/structs.npz"]


def flip_a_bit(data):
    middle = data.index(b'"seed": 1') + 8 if b'"seed": 1' in data else len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def test_a_run_comes_back_as_it_was_saved(trained, folder, contents):
    loaded = hamrun.load(folder)
    for field in ("sources", "settings", "seed", "budget", "steps", "train_seconds", "rules", "notes"):
        assert getattr(loaded, field) == getattr(trained, field)
    assert np.array_equal(loaded.log, trained.log)
    for part in ("learned", "checkpoint"):
        found, saved = getattr(loaded.snapshot, part), getattr(trained.snapshot, part)
        assert all(np.array_equal(array, found.arrays[key]) for key, array in saved.arrays.items())
    assert set(contents(folder)) - {".hamrun-lock"} == {*FILES, *CHECKPOINT}


each_damage = pytest.mark.parametrize(
    "damage", [None, flip_a_bit, lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data + b"1\n"]
)


def spoil(path, damage):
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()


@pytest.mark.parametrize("name", CHECKPOINT)
@each_damage
def test_a_run_does_without_a_damaged_checkpoint(cli, trained, folder, name, damage):
    spoil(folder / name, damage)
    assert hamrun.load(folder).evaluate(5) == trained.evaluate(5)
    assert "missing or damaged" in cli("train run --resume --episodes 301 --json").stdout


@pytest.mark.parametrize("name", FILES)
@each_damage
def test_a_damaged_file_is_named(cli, folder, name, damage):
    spoil(path := folder / name, damage)
    for command in ("eval run", "rules run", "train run --resume"):
        assert path.name in cli(command, 1).stderr


def test_a_newer_format_asks_for_an_upgrade(cli, folder):
    (folder / "run.json").write_text(json.dumps({"format": FORMAT + 1}))
    assert f"run.json: has format {FORMAT + 1}" in cli("eval run", 1).stderr


def test_no_folder_is_ever_overwritten(cli, folder, contents):
    Path("mine").mkdir()
    Path("mine/episodes.csv").write_text("mine")
    before = contents(Path())
    assert "already holds a run" in cli("taxi.ham --out run", 1).stderr
    assert "is not empty" in cli("taxi.ham --out mine", 1).stderr
    assert "not a run folder" in cli("taxi.ham --out mine --resume", 1).stderr
    assert contents(Path()) == before


def test_an_empty_folder_will_do(cli):
    Path("empty").mkdir()
    cli("taxi.ham --episodes 2 --out empty --json")
    assert hamrun.load("empty").episodes == 2


def test_a_second_writer_is_refused_but_a_reader_is_not(cli, folder):
    with RunWriter.reopen(folder):
        assert "another process" in cli("taxi.ham --out run --resume", 1).stderr
        cli("rules run")


@pytest.mark.parametrize("writes_that_succeed", range(7))
def test_after_a_full_disk_the_last_checkpoint_resumes(cli, folder, monkeypatch, contents, writes_that_succeed):
    outcomes = iter(range(writes_that_succeed))

    def fsync(descriptor):
        if next(outcomes, None) is None:
            os.ftruncate(descriptor, max(os.fstat(descriptor).st_size - 3, 0))
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert os.strerror(errno.ENOSPC) in cli("train run --resume --episodes 320", 1).stderr
    assert hamrun.load(folder).episodes == 300
    cli("train run --resume --episodes 310 --json")
    cli("taxi.ham --episodes 310 --seed 1 --out whole --json")
    assert contents(folder)["episodes.csv"] == contents("whole")["episodes.csv"]
    assert {path.name for path in folder.iterdir() if path.is_dir()} == {"program", "learned-2", "checkpoint-2"}
