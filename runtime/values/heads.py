"""The outputs of a Q-function. A *head* is one agent's value, or one slice of it, for an alternative of each runner.

It has one value in a state, whichever menus it appears in: that is how `Q([s, m], c) = V([s, m'])` holds with no
value of its own for (m, c). Heads that were first weighed together, in the same view, are the *columns* of a *block*,
so that one look-up serves them all.
"""

from __future__ import annotations

import numpy as np

from runtime.native import Ints, Rows, inlined, reserve
from runtime.native.interner import Interner, begin, push
from runtime.native.tables import SavedTables, Tables, Tabulated, columns_of, fill, owners, places, table_of

_RANKS, _KINDS = 1 << 20, 1 << 12


class Head:
    block: int
    column: int


class Heads(Tabulated):
    numbers: Interner  # an agent and a kind of slice; then each runner's alternative and rank
    rows: Rows[Head]
    widths: Ints  # [block]
    block_count: int
    query_count: int  # over all who share these heads

    def __init__(self) -> None:
        super().__init__(numbers=Interner())

    def export(self) -> Tables:
        (first,), sizes, words = self.numbers.split()
        placed = columns_of(self.rows, len(sizes), "block", "column")
        return {
            "heads": table_of(agent=first // _KINDS, slice=first % _KINDS, **placed),
            "head_alternatives": table_of(head=owners(sizes), rank=words % _RANKS, alternative=words // _RANKS),
        }

    def load(self, saved: SavedTables) -> None:
        count = saved.count("heads")
        first = saved.integers("heads:agent", _RANKS) * _KINDS + saved.integers("heads:slice", _KINDS)
        alternatives = saved.rows("head_alternatives:alternative", "alternatives")
        words = alternatives * _RANKS + saved.integers("head_alternatives:rank", _RANKS)
        self.numbers.join([first], saved.sizes("head_alternatives:head", count, least=1), words)
        blocks, columns = saved.integers("heads:block", count), saved.integers("heads:column")
        self.widths = np.bincount(blocks)
        self.block_count = len(self.widths)
        saved.require("heads:column", columns[np.argsort(blocks, kind="stable")] == places(self.widths))
        fill(self, "rows", block=blocks, column=columns)


@inlined
def begin_head(heads: Heads, agent: int, kind: int) -> None:
    begin(heads.numbers)
    push(heads.numbers, agent * _KINDS + kind)


@inlined
def add_alternative(heads: Heads, alternative: int, rank: int) -> None:
    push(heads.numbers, alternative * _RANKS + rank)


@inlined
def new_block(heads: Heads) -> int:
    heads.block_count += 1
    reserve(heads, "widths", heads.block_count)
    return heads.block_count - 1


@inlined
def add_column(heads: Heads, head: int, block: int) -> None:
    reserve(heads, "rows", head + 1)
    heads.rows[head].block, heads.rows[head].column = block, heads.widths[block]
    heads.widths[block] += 1
