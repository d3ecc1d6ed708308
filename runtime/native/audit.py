"""Checking state that was read from a run folder, before compiled code indexes with it.

A checksum shows damage, but not a file that another program has rewritten. So each saved `Struct` says in its `audit`
method what its compiled code takes for granted.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

S = TypeVar("S")

LARGEST = 2**62
"""The end of the range of a count that no array bounds."""


class Unsound(Exception):
    """Says which saved value cannot be right."""


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """What is checked or decoded inside may be of any form, and so may fail in any of these ways."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, AssertionError) as error:
        raise Unsound(name) from error


class Audited(Protocol):
    """A `Struct`."""

    def audit(self, audit: Audit) -> None: ...
    def data_fields(self) -> list[str]: ...
    def inner_structs(self) -> Mapping[str, Audited]: ...


@dataclass(frozen=True)
class Audit:
    """The checks that one struct can ask for. A name is a field, or `field.column` in an array of records."""

    struct: Audited
    path: str
    new: Mapping[str, NDArray[Any]]  # all saved fields by path, as they were before anything was restored
    part: Audited  # the domain's or the learner's state, which holds the struct
    effectors: int
    alternatives: int  # how many have a number
    in_episode: bool

    def run(self) -> None:
        """Inner structs come first, and fields in their order, so each can rely on those before it."""
        for name, inner in self.struct.inner_structs().items():
            replace(self, struct=inner, path=f"{self.path}.{name}").run()
        with blaming(self.path):
            self.struct.audit(self)

    def require(self, name: str, truth: ArrayLike) -> None:
        if not np.all(truth):
            raise Unsound(f"{self.path}.{name}")

    def within(self, name: str, end: Any, low: Any = 0, rows: Any = ...) -> NDArray[Any]:
        """Requires `low <= value < end`, of all values or of these rows, and returns them."""
        values = self._read(name)[rows]
        self.require(name, (low <= values) & (values < end))
        return values

    def count(self, name: str, *arrays: str) -> slice:
        """Requires that a field says how much of these arrays is in use, and returns that part."""
        return slice(int(self.within(name, min(len(self._read(array)) for array in arrays) + 1)))

    def finite(self, *names: str) -> None:
        for name in names:
            self.require(name, np.isfinite(self._read(name)))

    def unchanged(self, *names: str) -> None:
        """For fields that follow from the run's settings."""
        for name in names:
            self.require(name, np.array_equal(self._read(name), self.new[f"{self.path}.{name}"]))

    def same_lengths(self, *names: str) -> None:
        """For arrays that never grow; with no names, all of the struct's."""
        for name in names or [name for name in self.struct.data_fields() if f"{self.path}.{name}" in self.new]:
            self.require(name, self._read(name).shape == self.new[f"{self.path}.{name}"].shape)

    def beside(self, kind: type[S]) -> S:
        """The struct of this kind in the same part, such as the Q-function that some traces point into."""
        return next(inner for inner in self.part.inner_structs().values() if isinstance(inner, kind))

    def _read(self, name: str) -> NDArray[Any]:
        field, _, column = name.partition(".")
        values = np.asarray(getattr(self.struct, field))
        return values[column] if column else values
