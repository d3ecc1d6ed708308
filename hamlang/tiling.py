"""The shape of a tile code, as `given tiles(...)` or a domain states it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from hamlang.errors import HamError

_WIDEST_RANGE = 1e30  # Environments spell "unbounded" as the largest float32, 3.4e38.
_MOST_BINS = 100_000
MOST_TILINGS = 256


@dataclass(frozen=True)
class Tiling:
    """Codes some real values jointly: `tilings` offset grids, with `bins` tiles from `low` to `high` on each axis."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    bins: tuple[int, ...]
    tilings: int

    def __post_init__(self) -> None:
        for low, high in zip(self.low, self.high, strict=True):
            if not 0 < high - low < _WIDEST_RANGE:
                raise HamError(f"tiles need a finite range with low below high, not {low:g} to {high:g}")
        if not all(1 <= bins <= _MOST_BINS for bins in self.bins):
            raise HamError(f"'bins' must be from 1 to {_MOST_BINS:,}")
        if not 1 <= self.tilings <= MOST_TILINGS:
            raise HamError(f"'tilings' must be from 1 to {MOST_TILINGS}")

    @staticmethod
    def usual_tilings(dimensions: int) -> int:
        """32 for one value; for more, Sutton and Barto's power of two that is at least four for each."""
        return 32 if dimensions == 1 else min(2 ** math.ceil(math.log2(4 * dimensions)), MOST_TILINGS)

    @classmethod
    def of_width(cls, low: float, high: float, width: float) -> Tiling:
        """One value, in tiles of a given width that reach at least to `high`."""
        bins = math.ceil((high - low) / width)
        return cls((low,), (low + bins * width,), (bins,), cls.usual_tilings(1))
