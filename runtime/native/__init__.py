"""How the project uses numba: structs that both sides share, functions that compile, and the cache for them."""

from runtime.native.arrays import Array, IntMatrix, Ints, RealMatrix, Reals, Rows, Sheet
from runtime.native.compiler import Entry, compiled, entry, exported, inlined
from runtime.native.structs import Struct, reserve

__all__ = [
    "Array",
    "Entry",
    "IntMatrix",
    "Ints",
    "RealMatrix",
    "Reals",
    "Rows",
    "Sheet",
    "Struct",
    "compiled",
    "entry",
    "exported",
    "inlined",
    "reserve",
]
