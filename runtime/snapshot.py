"""All that a run needs to go on, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hamlang.errors import HamError

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Snapshot:
    arrays: dict[str, NDArray[Any]]  # under dotted names
    tables: dict[str, Any]  # what JSON can hold


class Diverged(HamError):
    """The learned values are no longer finite, so there is nothing worth saving."""
