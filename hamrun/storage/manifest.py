"""run.json: the one file that says what a run folder holds. Replacing it is what commits a checkpoint."""

from __future__ import annotations

import json
import zlib
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from hamlang.errors import HamError
from hamrun.storage.record import EVALUATE_EPISODES, Estimate, Selection
from runtime.saving.snapshot import damaged
from runtime.setup import Budget, Settings, as_value

FORMAT = 2

MANIFEST = "run.json"
NEXT_MANIFEST = "run.json.next"
"""Exists from just before a checkpoint adds to the log until that checkpoint is committed."""
LOG = "episodes.csv"
EVALUATIONS = "evaluations.csv"
LOCK = ".hamrun-lock"
INDEX, TABLES, RULES = "index.json", "tables.npz", "rules.json"
"""In the folder of what was learned."""
THREADS, STRUCTS = "threads.json", "structs.npz"
"""In the checkpoint's."""


@dataclass(frozen=True)
class Seal:
    """Shows whether a file is still as it was written."""

    size: int = 0
    crc32: int = 0

    def extended(self, data: bytes | bytearray) -> Seal:
        return Seal(self.size + len(data), zlib.crc32(data, self.crc32))

    @staticmethod
    def of(path: Path) -> Seal:
        seal = Seal()
        with path.open("rb") as file:
            for block in iter(partial(file.read, 1 << 20), b""):
                seal = seal.extended(block)
        return seal


@dataclass(frozen=True)
class Manifest:
    versions: dict[str, str]
    sources: dict[str, str]  # from each name in the program to its copy here, the main file first
    settings: Settings
    seed: int
    budget: Budget
    episodes: int
    steps: int
    train_seconds: float
    notes: list[str]
    checkpoint: int  # 0 until something is learned
    files: dict[str, Seal]
    evaluate_every: int | None = None
    evaluate_episodes: int = EVALUATE_EPISODES
    inventory: dict[str, Any] | None = None  # the files that the domain has read
    kept: dict[str, str] = field(default_factory=dict)  # from the name of each that the run keeps to its copy here
    select: bool = False
    earlier: int | None = None  # the steps at which the earlier snapshot was taken
    selection: Selection | None = None
    format: int = FORMAT

    def encode(self) -> bytes:
        fields = {"format": self.format, **asdict(self)}
        if self.inventory is None:
            del fields["inventory"], fields["kept"]
        return json.dumps({**fields, "crc32": _checksum(fields)}, indent=2, default=_plain).encode() + b"\n"


def learned_folder(number: int | str) -> str:
    return f"learned-{number}"


def earlier_folder(steps: int | str) -> str:
    return f"earlier-{steps}"


def checkpoint_folder(number: int | str) -> str:
    return f"checkpoint-{number}"


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise HamError(
            f"{folder}: not a run folder: it has no {MANIFEST}" if folder.exists() else f"{folder}: no such run"
        )
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise HamError(f"{path}: has format {fields['format']}, but this hamrun reads up to {FORMAT}: upgrade it")
        if fields.pop("crc32") != _checksum(fields):
            raise damaged(path, "has been edited")
        return Manifest(
            **fields
            | {
                "settings": _settings(**fields["settings"]),
                "budget": Budget(**fields["budget"]),
                "files": {name: Seal(**seal) for name, seal in fields["files"].items()},
                "selection": fields.get("selection") and _selection(**fields["selection"]),
            }
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(path, "is cut short or edited") from error


def _settings(
    domain: str, learner: str, overrides: dict[str, Any], options: dict[str, Any], reason: str | None = None
) -> Settings:
    overrides, options = ({key: as_value(key, value) for key, value in part.items()} for part in (overrides, options))
    return Settings(domain, learner, overrides, options, reason)


def _selection(before: Any, after: Any, notes: list[str], **others: Any) -> Selection:
    before, after = (estimate and Estimate(**estimate) for estimate in (before, after))
    return Selection(before=before, after=after, notes=tuple(notes), **others)


def _checksum(fields: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(fields, default=_plain).encode())


def _plain(number: Any) -> Any:
    """A NumPy number, which `json` does not know, as a Python one."""
    return number.item()
