"""Values as compiled code holds them: a tag and 64 bits."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from hamlang.errors import HamError
from hamlang.values import Named, Value
from runtime import limits
from runtime.native import Rows, Struct

LIST, SYMBOL, REAL, BOOLEAN, INTEGER = range(5)
"""In this order, so that `tag >= REAL` means a number and `tag >= BOOLEAN` an integer. Named constants follow."""

FALSE_SYMBOLS = (None, "")

_REAL, _BITS = struct.Struct("d"), struct.Struct("q")


class Cell:
    tag: int
    bits: int  # a list's offset in the heap, a symbol's number, or the number itself


class Heap(Struct):
    """Lists: a cell whose bits are the length, then the elements. The engine has it emptied between steps when full."""

    cells: Rows[Cell]
    top: int

    def plain_cells(self) -> NDArray[Any]:
        """Slicing a record array takes ten times as long."""
        return np.asarray(vars(self)["cells"])


class Codec:
    """Turns values into cells and back."""

    def __init__(self, constants: Mapping[str, Value], symbols: Iterable[str | None] = FALSE_SYMBOLS) -> None:
        self.heap = Heap()
        self._find_cells()
        self.symbols = list(symbols)
        self.named = list({value.name: value for value in constants.values() if isinstance(value, Named)}.values())
        self._symbol_numbers = {symbol: number for number, symbol in enumerate(self.symbols)}
        self._named_tags = {constant.name: tag for tag, constant in enumerate(self.named, INTEGER + 1)}

    def _find_cells(self) -> None:
        """Again whenever the heap has grown."""
        self._cells, cells = self.heap.cells, self.heap.plain_cells()
        self._tags, self._bits = cast("Any", cells["tag"].data), cast("Any", cells["bits"].data)

    def encode(self, value: Value) -> tuple[int, int]:
        if type(value) is int:
            return INTEGER, value
        if isinstance(value, Named):
            return self._named_tags.get(value.name, INTEGER), int(value)
        if isinstance(value, int):
            return BOOLEAN if isinstance(value, bool) else INTEGER, int(value)
        if isinstance(value, float):
            return REAL, _BITS.unpack(_REAL.pack(value))[0]
        if isinstance(value, tuple):
            return LIST, self._store([(INTEGER, len(value)), *map(self.encode, value)])
        return SYMBOL, self.symbol(value)

    def symbol(self, value: str | None) -> int:
        if value not in self._symbol_numbers:
            self._symbol_numbers[value] = len(self.symbols)
            self.symbols.append(value)
        return self._symbol_numbers[value]

    def decode(self, tag: int, bits: int) -> Value:
        if tag >= INTEGER:
            return bits if tag == INTEGER else self.named[tag - INTEGER - 1]
        if tag == LIST:
            if self.heap.cells is not self._cells:
                self._find_cells()
            end = bits + 1 + self._bits[bits]
            tags, elements = self._tags[bits + 1 : end].tolist(), self._bits[bits + 1 : end].tolist()
            return tuple(elements if tags.count(INTEGER) == len(tags) else map(self.decode, tags, elements))
        if tag == SYMBOL:
            return self.symbols[bits]
        return bool(bits) if tag == BOOLEAN else _REAL.unpack(_BITS.pack(bits))[0]

    def decode_flat(self, words: list[int]) -> Value:
        """Takes one value off the front of a key that the engine has flattened."""
        tag, bits = words.pop(0), words.pop(0)
        return tuple(self.decode_flat(words) for _ in range(bits)) if tag == LIST else self.decode(tag, bits)

    def _store(self, cells: list[tuple[int, int]]) -> int:
        heap, offset = self.heap, self.heap.top
        if offset > limits.HEAP_CELLS:
            raise HamError(f"the lists made between two actions are limited to {limits.HEAP_CELLS:,} elements in all")
        heap.top += len(cells)
        heap.grow("cells", heap.top)
        heap.plain_cells()[offset : heap.top] = cells
        return offset
