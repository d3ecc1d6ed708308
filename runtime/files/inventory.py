"""The files that a domain has read. Each goes by its path from the program's folder, with forward slashes."""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

KEPT_BYTES = 10_000_000
"""How much a run keeps in all. Of further files it has only the fingerprint."""

Stamp = tuple[int, ...]


@dataclass(frozen=True)
class File:
    size: int
    sha256: str
    content: bytes | None = field(default=None, compare=False, repr=False)  # if it is kept


@dataclass(frozen=True)
class Inventory:
    folder: str  # where the program was
    working: str | None = None  # the working folder, if the domain found anything by way of it
    files: Mapping[str, File] = field(default_factory=dict)
    listings: Mapping[str, list[str]] = field(default_factory=dict)  # the names that a pattern like data/*.csv had
    absent: list[str] = field(default_factory=list)  # files that its code names, and may look for, but were not there
    outputs: list[str] = field(default_factory=list)  # the folders that it wrote in
    since: int | None = None  # when all this was so, in nanoseconds; None once the folder is a copy with other dates

    @property
    def kept(self) -> dict[str, bytes]:
        return {name: file.content for name, file in self.files.items() if file.content is not None}

    @property
    def unkept(self) -> list[str]:
        return [name for name, file in self.files.items() if file.content is None]

    def origin(self) -> Path:
        """Where to look for what was not kept: the program's folder or, if that has gone, one at the working one."""
        if os.path.isdir(self.folder):
            return Path(self.folder)
        below = Path.cwd() / Path(self.folder).name
        return below if below.is_dir() else Path.cwd()

    def extended(self, later: Inventory) -> Inventory:
        """With what a later session read besides. What is known already stays as it is."""
        files, room = dict(self.files), KEPT_BYTES - sum(map(len, self.kept.values()))
        for name, file in later.files.items():
            if name not in files:
                fits = file.content is not None and file.size <= room
                files[name], room = (file, room - file.size) if fits else (replace(file, content=None), room)
        working, listings = self.working or later.working, {**later.listings, **self.listings}
        absent, outputs = sorted({*self.absent, *later.absent} - files.keys()), sorted({*self.outputs, *later.outputs})
        return Inventory(self.folder, working, files, listings, absent, outputs, self.since or later.since)

    def changes(self, folder: Path, names: Iterable[str] | None = None) -> list[str]:
        """How these files, by default all and the listings too, differ in `folder`."""
        found = []
        for name in self.files if names is None else names:
            now = fingerprint(under(folder, name))
            if now != self.files[name]:
                found.append(f"{name} has changed" if now else f"{name} is missing")
        return found + (self.changed_listings(folder) if names is None else [])

    def changed_listings(self, folder: Path) -> list[str]:
        listings = self.listings.items()
        return [f"the list of {pattern} has changed" for pattern, old in listings if listing(folder, pattern) != old]

    def appeared(self, folder: Path) -> list[str]:
        return [name for name in self.absent if os.path.isfile(under(folder, name))]

    def conflicts(self, later: Inventory) -> list[str]:
        """The files that a later session read and found to be different, or that were written in between."""
        found = [f"{name} has changed" for name, file in later.files.items() if self.files.get(name, file) != file]
        if self.since and later.folder == self.folder:
            for name in later.files.keys() - self.files.keys():
                path = under(Path(self.folder), name)
                may_be_output = (posixpath.dirname(name) or ".") in self.outputs
                if not may_be_output and path.exists() and path.stat().st_mtime_ns > self.since:
                    found.append(f"{name} is new or has changed")
        return found

    def as_json(self) -> dict[str, Any]:
        """All but the contents."""
        files = {name: {"size": file.size, "sha256": file.sha256} for name, file in self.files.items()}
        return {**vars(self), "files": files}

    @staticmethod
    def from_json(fields: Mapping[str, Any], kept: Mapping[str, bytes]) -> Inventory:
        files = {name: File(file["size"], file["sha256"], kept.get(name)) for name, file in fields["files"].items()}
        return Inventory(**{**fields, "files": files})


def under(folder: Path, name: str) -> Path:
    """Takes out each `..` without asking the disk, where the folder may no longer be."""
    return Path(os.path.normpath(folder / name))


def stamp(path: str | Path) -> Stamp | None:
    """Differs after any write to the file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def fingerprint(path: Path) -> File | None:
    return _fingerprint(path, stamp(path))


@lru_cache(100_000)
def _fingerprint(path: Path, _stamp: Stamp | None) -> File | None:
    try:
        with path.open("rb") as file:
            return File(os.fstat(file.fileno()).st_size, hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:
        return None


def listing(folder: Path, pattern: str) -> list[str]:
    parent, _, suffix = pattern.rpartition("*")
    return sorted(path.name for path in under(folder, parent).glob("[!.]*") if path.name.endswith(suffix))
