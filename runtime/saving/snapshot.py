"""All that a run needs to go on, as plain data. docs/run-format.md describes it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hamlang.checked import Checked
from hamlang.errors import HamError

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Saved:
    index: dict[str, Any]  # what JSON can hold
    arrays: dict[str, NDArray[Any]]
    # Where each was read, if it comes from outside this process and so has to be checked.
    index_file: Path | None = None
    arrays_file: Path | None = None


@dataclass(frozen=True)
class Snapshot:
    learned: Saved
    """All that was learned or recorded, under keys that are spelled from the source. Any version can read it."""
    checkpoint: Saved | None = None
    """The rest, for going on bit for bit: the episode under way, traces, and random numbers. It suits one version."""
    migration: Callable[[Checked], Saved] | None = None
    """For a run of an older format, whose keys can be spelled only once its program is set up: all of `learned`."""

    def migrated(self, checked: Checked) -> Snapshot:
        return Snapshot(self.migration(checked)) if self.migration else self


def damaged(path: Path, how: str) -> HamError:
    return HamError(f"{path}: {how}, so this run cannot be used")
