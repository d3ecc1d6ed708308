"""All that a run needs to go on, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hamlang.errors import HamError

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Snapshot:
    arrays: dict[str, NDArray[Any]]  # under dotted names
    tables: dict[str, Any]  # what JSON can hold
    # Where each was read, if it comes from outside this process and so has to be checked.
    arrays_file: Path | None = None
    tables_file: Path | None = None


def damaged(path: Path, how: str) -> HamError:
    return HamError(f"{path}: {how}, so this run cannot be used")


class Diverged(HamError):
    """The learned values are no longer finite, so there is nothing worth saving."""
