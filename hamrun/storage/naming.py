"""Where runs go when the user does not say: runs/<program>-<n>."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from hamlang.errors import HamError

RUNS = Path("runs")


@contextmanager
def new_folder(program: Path) -> Iterator[Path]:
    """Makes the next folder, so that processes which start together get one each. It goes again if it stays empty."""
    folder = _claim(program)
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()
            RUNS.rmdir()


def latest_folder(program: Path) -> Path:
    folders = _numbered(program)
    if not folders:
        raise HamError(f"there is no run of {program.name} in {RUNS}/ to resume; name its folder with --out")
    return folders[max(folders)]


def _claim(program: Path) -> Path:
    numbers = count(max(_numbered(program), default=0) + 1)
    while True:
        folder = RUNS / f"{program.stem}-{next(numbers)}"
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            return folder


def _numbered(program: Path) -> dict[int, Path]:
    pattern = re.compile(rf"{re.escape(program.stem)}-([0-9]+)")
    return {int(match[1]): entry for entry in RUNS.glob("*") if (match := pattern.fullmatch(entry.name))}
