"""Opening a run folder. Every file is compared with its seal before anything is made of it."""

from __future__ import annotations

import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np

from hamlang.errors import HamError
from hamrun.storage.codecs import decode_evaluations, decode_log, decode_rules
from hamrun.storage.format1 import reading as format1
from hamrun.storage.manifest import (
    EVALUATIONS,
    INDEX,
    LOG,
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
from hamrun.storage.record import Earlier, Record
from runtime.cache.rules import Rule
from runtime.files.inventory import Inventory
from runtime.saving.snapshot import Saved, Snapshot, damaged

T = TypeVar("T")


def is_program(path: Path) -> bool:
    """Whether a path that may name a program or a run is meant as a program."""
    return path.is_file() or (path.suffix == ".ham" and not path.is_dir())


def as_record(run: str | Path | Record) -> Record:
    """The API takes a run, or its folder."""
    return run if isinstance(run, Record) else read_run(Path(run))


def read_run(folder: Path) -> Record:
    """The last checkpoint. It may be read while another process trains."""
    if is_program(folder):
        raise HamError(f"{folder}: not a run folder; `hamrun train` makes one from a program")
    while True:
        manifest = read_manifest(folder)
        try:
            return _read_checkpoint(folder, manifest)
        except HamError:
            if read_manifest(folder).checkpoint == manifest.checkpoint:
                raise


def _read_checkpoint(folder: Path, manifest: Manifest) -> Record:
    def read(name: str, decode: Callable[[bytes], T]) -> T:
        path = folder / name
        try:
            seal = manifest.files[name]
            data = path.read_bytes()
            if name in (LOG, EVALUATIONS) and (folder / NEXT_MANIFEST).exists():
                data = data[: seal.size]  # the rest belongs to a checkpoint that was never committed
            if Seal().extended(data) != seal:
                raise damaged(path, "is cut short" if len(data) < seal.size else "has been edited")
            return decode(data)
        except OSError as error:
            raise damaged(path, f"cannot be read ({error.strerror})") from error
        except (ValueError, KeyError, TypeError, BadZipFile) as error:
            raise damaged(path, "does not hold what it should") from error

    def saved(index: str, arrays: str) -> Saved:
        fields = read(index, lambda data: {**json.loads(data)})
        loaded = read(arrays, lambda data: dict(np.load(io.BytesIO(data), allow_pickle=False)))
        return Saved(fields, loaded, folder / index, folder / arrays)

    learned, checkpoint = learned_folder(manifest.checkpoint), checkpoint_folder(manifest.checkpoint)
    sources = {name: read(copy, bytes.decode) for name, copy in manifest.sources.items()}
    settings, rules, snapshot = manifest.settings, tuple[Rule, ...](), None
    if manifest.format == 1:
        settings = format1.settings_of(settings, sources)
        if manifest.checkpoint:
            rules = read(f"{checkpoint}/{format1.RULES}", decode_rules)
            snapshot = format1.snapshot_of(
                saved(f"{checkpoint}/{format1.TABLES}", f"{checkpoint}/{format1.VALUES}"), settings
            )
    elif manifest.checkpoint:
        rules = read(f"{learned}/{RULES}", decode_rules)
        snapshot = Snapshot(saved(f"{learned}/{INDEX}", f"{learned}/{TABLES}"))
        with suppress(HamError):  # A run can do without it, and says so when it resumes.
            snapshot = replace(snapshot, checkpoint=saved(f"{checkpoint}/{THREADS}", f"{checkpoint}/{STRUCTS}"))
    earlier = None
    if manifest.earlier:
        home = earlier_folder(manifest.earlier)
        earlier = Earlier(manifest.earlier, saved(f"{home}/{INDEX}", f"{home}/{TABLES}"))
    kept = {name: read(copy, bytes) for name, copy in manifest.kept.items()}
    return Record(
        sources=sources,
        settings=settings,
        seed=manifest.seed,
        budget=manifest.budget,
        evaluate_every=manifest.evaluate_every,
        evaluate_episodes=manifest.evaluate_episodes,
        steps=manifest.steps,
        train_seconds=manifest.train_seconds,
        log=read(LOG, decode_log),
        rules=rules,
        evaluations=read(EVALUATIONS, decode_evaluations) if EVALUATIONS in manifest.files else (),
        notes=tuple(manifest.notes),
        inventory=Inventory.from_json(manifest.inventory, kept) if manifest.inventory else None,
        snapshot=snapshot,
        select=manifest.select,
        earlier=earlier,
        selection=manifest.selection,
    )
