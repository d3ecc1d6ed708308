"""A study's folder. A result is filed under a hash of all that it depends on, so a changed program finds none."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hamlang.errors import HamError
from hamrun.analysis.curves import Curve
from hamrun.studies.trial import Result, Trial
from runtime.files.inventory import Inventory, under

MARK = ".hamrun-study"
RESULTS = "results"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """For this process alone. The folder must be new, empty or a study's."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / MARK).is_dir() and any(folder.iterdir()):
        raise HamError(f"{folder}: is not empty and is not a study; choose a new or an empty folder")
    for part in (MARK, RESULTS):
        (folder / part).mkdir(exist_ok=True)
    try:
        lock = FileLock(folder / MARK / "lock").acquire(timeout=0)
    except Timeout:
        raise HamError(f"{folder}: another process is running this study") from None
    with lock:
        yield


def recall(folder: Path, trial: Trial) -> Curve | None:
    """A result that a kill cut short is no JSON, and counts as missing. So does one whose files have changed."""
    try:
        fields = json.loads(_path(folder, trial).read_bytes())
        read = fields.pop("inventory")
        curve, read = Curve(**fields), read and Inventory.from_json(read, kept={})
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None
    if read and trial.recipe.inventory:
        home = trial.recipe.inventory.origin()
        if read.changes(home) or read.appeared(home) or (read.working and under(home, read.working) != Path.cwd()):
            return None
    return curve


def keep(folder: Path, trial: Trial, result: Result) -> None:
    fields = {**vars(result.curve), "inventory": result.inventory and result.inventory.as_json()}
    _path(folder, trial).write_text(json.dumps(fields), encoding="utf-8")


def _path(folder: Path, trial: Trial) -> Path:
    return folder / RESULTS / f"{trial.name}.json"
