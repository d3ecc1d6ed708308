"""How the project uses numba: structs that both sides share, functions that compile, and the cache for them."""

from runtime.native.arrays import Array, IntMatrix, Ints, RealMatrix, Reals, Rows, Sheet, Singles
from runtime.native.compiler import Entry, compiled, entry, exported, inlined, vectorised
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
    "Singles",
    "Struct",
    "compiled",
    "entry",
    "exported",
    "inlined",
    "reserve",
    "vectorised",
]
