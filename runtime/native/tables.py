"""What has been learned, as tables: arrays of records, which NumPy and pandas read without hamrun.

A column that refers to another table holds row numbers. docs/run-format.md describes each table.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runtime.native.audit import Unsound, blaming
from runtime.native.structs import Struct

Integers: TypeAlias = NDArray[np.int64]
Tables: TypeAlias = dict[str, NDArray[Any]]


def table_of(**columns: ArrayLike) -> NDArray[Any]:
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    table = np.empty(np.broadcast(*arrays.values()).size, [(name, array.dtype) for name, array in arrays.items()])
    for name, array in arrays.items():
        table[name] = array
    return table


def columns_of(records: Any, count: int, *names: str) -> Tables:
    """These fields of the first `count` records."""
    return {name: np.asarray(records)[name][:count] for name in names}


def fill(struct: Struct, name: str, **columns: ArrayLike) -> None:
    """Sets these fields of an array of records, which grows to fit."""
    struct.grow(name, max(map(np.size, columns.values())))
    for field, column in columns.items():
        vars(struct)[name][field][: np.size(column)] = column


def owners(sizes: ArrayLike) -> Integers:
    """For lists of these sizes that lie end to end, the list that each element belongs to."""
    sizes = np.asarray(sizes, np.int64)
    return np.repeat(np.arange(len(sizes)), sizes)


def starts_of(sizes: ArrayLike) -> Integers:
    """Where each of those lists starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(np.asarray(sizes, np.int64))])


def places(sizes: ArrayLike) -> Integers:
    """Each element's place within its list."""
    starts = starts_of(sizes)
    return np.arange(starts[-1]) - np.repeat(starts[:-1], np.diff(starts))


class SavedTables:
    """Hands out the columns of saved tables, each checked, since compiled code will index with them."""

    def __init__(self, tables: Mapping[str, NDArray[Any]]) -> None:
        self.tables = tables

    def count(self, table: str) -> int:
        with blaming(table):
            (count,) = self.tables[table].shape
        return count

    def integers(self, name: str, end: Any = None, low: Any = 0) -> Integers:
        """The column `table:column`. With an `end`, it requires `low <= value < end`."""
        values = self._column(name, "biu").astype(np.int64)
        if end is not None:
            with blaming(name):
                self.require(name, (low <= values) & (values < end))
        return values

    def reals(self, name: str, finite: bool = True) -> NDArray[Any]:
        values = self._column(name, "f")
        self.require(name, not finite or np.isfinite(values))
        return np.array(values)

    def codes(self, name: str, alphabet: NDArray[Any]) -> Integers:
        """A column of letters, as their places in an alphabet."""
        matches = self._column(name, "U")[:, None] == alphabet
        self.require(name, matches.any(axis=1))
        return matches.argmax(axis=1)

    def matrix(self, name: str, like: NDArray[Any], rows: int | None = None) -> NDArray[Any]:
        """A plain array that is like the one given but for its number of rows."""
        with blaming(name):
            values = self.tables[name]
        self.require(
            name, values.dtype == like.dtype and values.shape[1:] == like.shape[1:] and rows in (None, len(values))
        )
        return np.array(values)

    def rows(self, name: str, table: str) -> Integers:
        """A column that refers to the rows of a table."""
        return self.integers(name, self.count(table))

    def sizes(self, name: str, count: int, least: int = 0) -> Integers:
        """From a sorted column that says which of `count` lists each row belongs to, the size of each list."""
        owner = self.integers(name, count)
        sizes = np.bincount(owner, minlength=count)
        self.require(name, np.all(np.diff(owner) >= 0) and np.all(sizes >= least))
        return sizes

    def require(self, name: str, truth: ArrayLike) -> None:
        if not np.all(truth):
            raise Unsound(name)

    def _column(self, name: str, kinds: str) -> NDArray[Any]:
        table, _, column = name.partition(":")
        self.count(table)
        with blaming(name):
            values = self.tables[table][column] if column else self.tables[table]
        self.require(name, values.dtype.kind in kinds and values.ndim == 1)
        return values


class Tabulated(Struct):
    """Saved as tables of its own design and not field by field, so that its fields are free to change."""

    def export(self) -> Tables:
        raise NotImplementedError

    def load(self, saved: SavedTables) -> None:
        """Into a struct that is still empty. Every row keeps its number."""
        raise NotImplementedError
