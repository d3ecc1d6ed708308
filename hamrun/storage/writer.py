"""Writing a run folder so that it opens whenever the process dies or the disk fills.

Each save goes into new sub-folders and adds its rows to the log. Only then does one rename commit it, and only after
that is the one before it removed.
"""

from __future__ import annotations

import json
import os
import platform
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from hamlang.errors import HamError
from hamrun.storage.codecs import LOG_HEADER, encode_evaluations, encode_rows, encode_rules
from hamrun.storage.manifest import (
    EVALUATIONS,
    INDEX,
    LOCK,
    LOG,
    MANIFEST,
    NEXT_MANIFEST,
    RULES,
    STRUCTS,
    TABLES,
    THREADS,
    Manifest,
    Seal,
    checkpoint_folder,
    earlier_folder,
    learned_folder,
    read_manifest,
)
from hamrun.storage.record import Earlier, Log, Record, Selection, versions
from runtime.cache.rules import Rule
from runtime.saving.snapshot import Saved, Snapshot

SOURCES = "program"


class RunWriter:
    """The one process that may write a run folder."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self._episodes = manifest.episodes  # committed or staged
        self._staged_rows = bytearray()

    @classmethod
    @contextmanager
    def create(cls, folder: Path, record: Record) -> Iterator[RunWriter]:
        """Starts a run in a new or empty folder. If it fails before anything is learned, no trace is left."""
        with _writing(folder):
            made = not folder.exists()
            folder.mkdir(parents=True, exist_ok=True)
        if not (folder / LOCK).exists():
            _require_vacant(folder)  # before the lock puts a file into what may be the user's folder
        with _locked(folder):
            _require_vacant(folder)
            try:
                with _writing(folder):
                    writer = cls(folder, _begin(folder, record))
                yield writer
            except BaseException:
                if not any(folder.glob(learned_folder("*"))):
                    _abandon(folder, made)
                raise

    @classmethod
    @contextmanager
    def reopen(cls, folder: Path) -> Iterator[RunWriter]:
        read_manifest(folder)  # before the lock puts a file into what may be the user's folder
        with _locked(folder):
            yield cls(folder, read_manifest(folder))

    def stage(self, episodes: Log) -> None:
        """Formats the next episodes now, so that the save after a Ctrl-C has little left to do."""
        self._staged_rows += encode_rows(episodes, self._episodes)
        self._episodes += len(episodes)

    def save(self, record: Record) -> None:
        """Commits a later state of the same run."""
        if record.snapshot is None:
            return
        self.stage(record.log[self._episodes :])
        old, folder, number = self.manifest, self.folder, self.manifest.checkpoint + 1
        files = {copy: old.files[copy] for copy in (*old.sources.values(), *old.kept.values())}
        additions: dict[str, bytes | bytearray] = {LOG: self._staged_rows}
        if record.evaluations:
            additions[EVALUATIONS] = encode_evaluations(record.evaluations)[old.files.get(EVALUATIONS, Seal()).size :]
        files |= {name: old.files.get(name, Seal()).extended(rows) for name, rows in additions.items()}
        with _writing(folder):
            try:
                files |= _write_snapshot(folder, number, record.snapshot, record.rules)
                files |= _write_earlier(folder, record.earlier, old)
                kept = _write_kept(folder, record, old.kept, files)
                new = _describe(record, old.sources, kept, number, files)
                _write(folder / NEXT_MANIFEST, new.encode())
                for name, rows in additions.items():
                    with _durable(folder / name, "ab") as file:
                        file.truncate(files[name].size - len(rows))
                        file.write(rows)
            except OSError:
                _remove_snapshot(folder, number)  # a full disk gets its room back
                _remove_earlier(folder, but=old.earlier)
                raise
            (folder / NEXT_MANIFEST).replace(folder / MANIFEST)
        self.manifest = new
        self._staged_rows.clear()
        for earlier in (number - 1, number - 2):  # a kill may have spared the second
            _remove_snapshot(folder, earlier)
        _remove_earlier(folder, but=new.earlier)

    def save_selection(self, selection: Selection) -> None:
        """Adds it to the last save."""
        new = replace(self.manifest, selection=selection)
        with _writing(self.folder):
            _commit(self.folder, new)
        self.manifest = new


def _write_snapshot(folder: Path, number: int, snapshot: Snapshot, rules: Iterable[Rule]) -> dict[str, Seal]:
    learned, checkpoint = learned_folder(number), checkpoint_folder(number)
    seals = _write_saved(folder, f"{learned}/{INDEX}", f"{learned}/{TABLES}", snapshot.learned)
    if snapshot.checkpoint:
        seals |= _write_saved(folder, f"{checkpoint}/{THREADS}", f"{checkpoint}/{STRUCTS}", snapshot.checkpoint)
    return seals | {f"{learned}/{RULES}": _write(folder / learned / RULES, encode_rules(rules))}


def _write_earlier(folder: Path, earlier: Earlier | None, old: Manifest) -> dict[str, Seal]:
    """It seldom changes, so it has a folder that outlasts the saves."""
    if earlier is None:
        return {}
    index, tables = (f"{earlier_folder(earlier.steps)}/{name}" for name in (INDEX, TABLES))
    if earlier.steps == old.earlier:
        return {name: old.files[name] for name in (index, tables)}
    return _write_saved(folder, index, tables, earlier.learned)


def _remove_earlier(folder: Path, but: int | None) -> None:
    for path in folder.glob(earlier_folder("*")):
        if path.name.removeprefix(earlier_folder("")).isdigit() and path.name != earlier_folder(but or 0):
            shutil.rmtree(path, ignore_errors=True)


def _write_saved(folder: Path, index: str, arrays: str, saved: Saved) -> dict[str, Seal]:
    by_name: dict[str, Any] = saved.arrays
    with _durable(folder / arrays) as file:
        np.savez(file, **by_name)
    return {index: _write(folder / index, json.dumps(saved.index).encode()), arrays: Seal.of(folder / arrays)}


def _remove_snapshot(folder: Path, number: int) -> None:
    for name in (learned_folder(number), checkpoint_folder(number)):
        shutil.rmtree(folder / name, ignore_errors=True)


def _write_kept(folder: Path, record: Record, earlier: dict[str, str], files: dict[str, Seal]) -> dict[str, str]:
    """Copies the domain's files that have no copy yet, and adds their seals to `files`."""
    copies, taken = dict(earlier), set(map(str.casefold, files))
    for name, content in record.inventory.kept.items() if record.inventory else ():
        if name not in copies:
            copies[name] = _claim_copy("/".join(part for part in name.split("/") if part != ".."), taken)
            files[copies[name]] = _write(folder / copies[name], content)
    return copies


def _claim_copy(name: str, taken: set[str]) -> str:
    """A path that differs from the others on every file system."""
    while (copy := f"{SOURCES}/{name}").casefold() in taken:
        name = f"{len(taken)}-{name}"
    taken.add(copy.casefold())
    return copy


def _describe(
    record: Record, copies: dict[str, str], kept: dict[str, str], checkpoint: int, files: dict[str, Seal]
) -> Manifest:
    return Manifest(
        versions={"python": platform.python_version()} | versions(),
        sources=copies,
        settings=record.settings,
        seed=record.seed,
        budget=record.budget,
        episodes=record.episodes,
        steps=record.steps,
        train_seconds=record.train_seconds,
        notes=list(record.notes),
        checkpoint=checkpoint,
        files=files,
        evaluate_every=record.evaluate_every,
        evaluate_episodes=record.evaluate_episodes,
        inventory=record.inventory.as_json() if record.inventory else None,
        kept=kept,
        select=record.select,
        earlier=record.earlier.steps if record.earlier else None,
        selection=record.selection,
    )


def _begin(folder: Path, record: Record) -> Manifest:
    """Writes the run as it is before its first step."""
    taken: set[str] = set()
    # Flat, because a name may lead out of the folder.
    copies = {name: _claim_copy(PurePosixPath(name).name, taken) for name in record.sources}
    contents = {copies[name]: text.encode() for name, text in record.sources.items()} | {LOG: LOG_HEADER}
    files = {name: _write(folder / name, data) for name, data in contents.items()}
    kept = _write_kept(folder, record, {}, files)
    manifest = _describe(record, copies, kept, 0, files)
    manifest = replace(manifest, episodes=0, steps=0, train_seconds=0.0, earlier=None, selection=None)
    _commit(folder, manifest)
    return manifest


def _commit(folder: Path, manifest: Manifest) -> None:
    _write(folder / NEXT_MANIFEST, manifest.encode())
    (folder / NEXT_MANIFEST).replace(folder / MANIFEST)


def _require_vacant(folder: Path) -> None:
    if (folder / MANIFEST).exists():
        raise HamError(f"{folder}: already holds a run; go on with it with --resume, or choose another folder")
    if any(entry.name != LOCK for entry in folder.iterdir()):
        raise HamError(f"{folder}: is not empty and is not a run; choose a new or an empty folder")


def _abandon(folder: Path, made: bool) -> None:
    """Removes what `_begin` wrote, and the folder too if it was `made` for this run."""
    shutil.rmtree(folder / SOURCES, ignore_errors=True)
    with suppress(OSError):
        for name in (MANIFEST, NEXT_MANIFEST, LOG, LOCK):
            (folder / name).unlink(missing_ok=True)
        if made:
            folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, so none is ever stale."""
    lock = FileLock(folder / LOCK)
    with _writing(folder):
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise HamError(f"{folder}: another process is writing this run") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HamError(f"{error.filename or folder}: cannot write the run: {error.strerror or error}") from error


@contextmanager
def _durable(path: Path, mode: str = "wb") -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    file: Any
    with path.open(mode) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _write(path: Path, data: bytes) -> Seal:
    with _durable(path) as file:
        file.write(data)
    return Seal().extended(data)
