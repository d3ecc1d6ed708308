"""The arrays of values.npz, which were the fields of structs under dotted names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime.native.tables import Integers, places


class Keys(NamedTuple):
    """The lists of integers that an interner had numbered."""

    sizes: Integers
    words: Integers

    def column(self, at: int) -> Integers:
        return self.words[places(self.sizes) == at]

    def after(self, leading: int) -> Keys:
        return Keys(self.sizes - leading, self.words[places(self.sizes) >= leading])

    def lists(self) -> list[list[int]]:
        return [each.tolist() for each in np.split(self.words, np.cumsum(self.sizes))[:-1]]


class Fields:
    def __init__(self, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> None:
        self._arrays, self._prefix = arrays, prefix

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._arrays

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[self._prefix + name]

    def inside(self, name: str) -> Fields:
        return Fields(self._arrays, f"{self._prefix}{name}.")

    def used(self, name: str, count: str | int) -> NDArray[Any]:
        """Arrays had grown ahead of their use."""
        count = int(self[count]) if isinstance(count, str) else count
        if not 0 <= count <= len(self[name]):
            raise ValueError(name)
        return self[name][:count]

    def keys(self, name: str) -> Keys:
        starts = self.used(f"{name}.starts", int(self[f"{name}.count"]) + 1)
        if starts[0] or (np.diff(starts) < 0).any():
            raise ValueError(name)
        return Keys(np.diff(starts), self.used(f"{name}.words", int(starts[-1])))
