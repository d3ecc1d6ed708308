"""Opening a run folder. Every file is compared with its seal before anything is made of it."""

from __future__ import annotations

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np

from hamlang.errors import HamError
from hamrun.storage.codecs import decode_evaluations, decode_log, decode_rules
from hamrun.storage.manifest import (
    EVALUATIONS,
    LOG,
    NEXT_MANIFEST,
    RULES,
    TABLES,
    VALUES,
    Manifest,
    Seal,
    checkpoint_folder,
    read_manifest,
)
from hamrun.storage.record import Record
from runtime.files.inventory import Inventory
from runtime.saving.snapshot import Snapshot, damaged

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

    learned = checkpoint_folder(manifest.checkpoint)
    begun = manifest.checkpoint > 0
    kept = {name: read(copy, bytes) for name, copy in manifest.kept.items()}
    return Record(
        sources={name: read(copy, bytes.decode) for name, copy in manifest.sources.items()},
        settings=manifest.settings,
        seed=manifest.seed,
        budget=manifest.budget,
        evaluate_every=manifest.evaluate_every,
        evaluate_episodes=manifest.evaluate_episodes,
        steps=manifest.steps,
        train_seconds=manifest.train_seconds,
        log=read(LOG, decode_log),
        rules=read(f"{learned}/{RULES}", decode_rules) if begun else (),
        evaluations=read(EVALUATIONS, decode_evaluations) if EVALUATIONS in manifest.files else (),
        notes=tuple(manifest.notes),
        inventory=Inventory.from_json(manifest.inventory, kept) if manifest.inventory else None,
        snapshot=Snapshot(
            arrays=read(f"{learned}/{VALUES}", lambda data: dict(np.load(io.BytesIO(data), allow_pickle=False))),
            tables=read(f"{learned}/{TABLES}", lambda data: {**json.loads(data)}),
            arrays_file=folder / learned / VALUES,
            tables_file=folder / learned / TABLES,
        )
        if begun
        else None,
    )
