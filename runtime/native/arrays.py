"""The annotations that make a field of a `Struct` an array."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Protocol, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import DTypeLike, NDArray

Record = TypeVar("Record")


@dataclass(frozen=True)
class Array:
    """Any other kind of array is `Annotated[NDArray[Any], Array(dtype)]`."""

    dtype: DTypeLike
    ndim: int = 1


Ints = Annotated[NDArray[np.int64], Array(np.int64)]
Reals = Annotated[NDArray[np.float64], Array(np.float64)]
Singles = Annotated[NDArray[np.float32], Array(np.float32)]
IntMatrix = Annotated[NDArray[np.int64], Array(np.int64, 2)]
RealMatrix = Annotated[NDArray[np.float64], Array(np.float64, 2)]


class Rows(Protocol[Record]):
    """An array of records, whose fields are the `int`, `float` and `bool` annotations of a plain class.

    A record is a view into its array: read it again after anything that may have made the array grow.
    """

    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> Record: ...
    def __setitem__(self, index: int, record: Record | tuple[Any, ...]) -> None: ...
    def item(self, index: int) -> tuple[Any, ...]: ...


class Sheet(Protocol[Record]):
    """`Rows` in two dimensions."""

    shape: tuple[int, int]

    def __getitem__(self, index: tuple[int, int]) -> Record: ...
    def __setitem__(self, index: tuple[int, int], record: Record | tuple[Any, ...]) -> None: ...
    def item(self, row: int, column: int) -> tuple[Any, ...]: ...


@cache
def dtype_of(record: type) -> np.dtype[Any]:
    fields = get_type_hints(record)
    if hidden := [name for name in fields if hasattr(np.record, name)]:
        raise TypeError(f"{record.__name__} cannot have a field '{hidden[0]}': in Python, NumPy's own would hide it")
    return np.dtype(list(fields.items()), align=True)


def array_of(hint: Any) -> Array | None:
    if get_origin(hint) in (Rows, Sheet):
        return Array(dtype_of(get_args(hint)[0]), 1 if get_origin(hint) is Rows else 2)
    return hint.__metadata__[0] if get_origin(hint) is Annotated else None
