"""Learned values. A table is the case of no tiles.

Alternatives that are weighed together are the *columns* of a *block*. A block has a *slab* for each key that it has
been learned in, and the slab has *pages* of tile weights wherever it has been touched. Every row holds all the
block's columns, so one look-up values a whole choice.

32 evenly offset tilings of one real are a window that slides over cells a 32nd of a tile wide. Their pages hold each
cell's *sum* over the window: reading takes one row instead of 32, and an update spreads over 63.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import NDArray

from runtime import limits
from runtime.decisions.decision import Decision
from runtime.native import Array, Ints, Reals, Rows, Struct, compiled, inlined, reserve
from runtime.native.interner import (
    MISSING,
    Interner,
    begin,
    find,
    find_pair,
    intern,
    intern_pair,
    mixed,
    push,
    recall_pair,
)

if TYPE_CHECKING:
    from runtime.native.audit import Audit

WINDOW = 32
_NARROW = 48
"""A window's page keeps each column's cells together, for quick updates, if its block has no more columns than this."""

_MOST_VISITS = 2**31 - 1

Singles = Annotated[NDArray[np.float32], Array(np.float32)]


class Table(Struct):
    widths: Ints  # [block]
    blocks: int
    slabs: Interner  # a block and its keys
    slab_rows: Ints  # [slab]: where its row starts in `values` and `visits`
    values: Reals  # less the initial value. With tiles, a constant that only a default sets.
    visits: Annotated[NDArray[np.int32], Array(np.int32)]
    values_end: int
    pages: Interner  # a slab, a term, and a tile
    page_starts: Ints
    weights: Singles
    weights_end: int

    def __init__(self) -> None:
        super().__init__(slabs=Interner(), pages=Interner())

    def audit(self, audit: Audit) -> None:
        audit.finite("values", "weights")
        audit.count("blocks", "widths")
        audit.count("values_end", "values", "visits")
        audit.count("weights_end", "weights")
        widths = audit.within("widths", limits.JOINT_ALTERNATIVES + 1)[self.slabs.first_words()]
        rows = np.append(self.slab_rows[: self.slabs.count], self.values_end)
        audit.require("slab_rows", rows[0] == 0 and widths.all() and np.array_equal(np.diff(rows), widths))
        widths = widths[self.pages.first_words() >> 20]
        sizes = np.diff(
            np.append(audit.within("page_starts", self.weights_end, rows=slice(len(widths))), self.weights_end)
        )
        audit.require("page_starts", len(sizes) == len(widths) and (sizes == widths) | (sizes == WINDOW * widths))


class Term:
    """One row of weights that a state activates."""

    tile: int  # in a window, the cell
    window: bool
    share: float  # of an update, for each of its tiles


class Code(Struct):
    """A state as the table sees it: the parts of a decision that matter, and the terms that their reals activate."""

    parts: Ints
    part_count: int
    terms: Rows[Term]
    term_count: int
    sums: Singles


@compiled
def new_block(table: Table) -> int:
    table.blocks += 1
    reserve(table, "widths", table.blocks)
    return table.blocks - 1


@inlined
def count_visit(table: Table, entry: int) -> None:
    table.visits[entry] += table.visits[entry] < _MOST_VISITS


@inlined
def is_full(table: Table) -> bool:
    return 12 * table.values_end + 8 * table.weights_end + 24 * (table.slabs.end + table.pages.end) > limits.TABLE_BYTES


@inlined
def include(code: Code, part: int) -> None:
    for at in range(code.part_count):
        if code.parts[at] == part:
            return
    reserve(code, "parts", code.part_count + 1)
    code.parts[code.part_count] = part
    code.part_count += 1


@inlined
def include_view(code: Code, decision: Decision, view: int) -> None:
    for at in range(decision.view_starts[view], decision.view_starts[view + 1]):
        include(code, decision.view_parts[at])


@inlined
def activate(code: Code, decision: Decision) -> None:
    """Works out the terms, once the parts are in. Each tiling gets an even share of an update."""
    code.term_count = groups = 0
    for at in range(code.part_count):
        groups += decision.parts[code.parts[at]].tilings_end - decision.parts[code.parts[at]].tilings
    if groups:
        _activate_tiles(code, decision, groups)


@compiled
def _activate_tiles(code: Code, decision: Decision, groups: int) -> None:
    for at in range(code.part_count):
        part = decision.parts[code.parts[at]]
        real = part.reals
        for number in range(part.tilings, part.tilings_end):
            tiling = decision.tilings[number]
            window = tiling.axes_end - tiling.axes == 1 and tiling.tilings == WINDOW
            reserve(code, "terms", code.term_count + tiling.tilings)
            first = code.term_count
            code.term_count += 1 if window else tiling.tilings
            for offset in range(first, code.term_count):
                term = code.terms[offset]
                term.tile, term.window, term.share = 0, window, 1 / (groups * tiling.tilings)
            for dimension in range(tiling.axes_end - tiling.axes):
                axis = decision.axes[tiling.axes + dimension]
                position = (decision.reals[real + dimension] - axis.low) * axis.scale * tiling.tilings
                cell = int(min(max(position, 0.0), axis.bins * tiling.tilings - 1))
                if window:
                    code.terms[first].tile = cell
                else:
                    _add_axis(code, first, cell, dimension)
            real += tiling.axes_end - tiling.axes


@inlined
def _add_axis(code: Code, first: int, cell: int, dimension: int) -> None:
    """Offsets of 1, 3, 5, ... cells along the axes keep the tilings off the diagonal. The loop avoids division."""
    terms, tilings = code.terms, code.term_count - first
    tile, within = divmod(cell, tilings)
    shift, stride = 0, (2 * dimension + 1) % tilings
    for at in range(first, first + tilings):
        terms[at].tile = mixed(terms[at].tile, tile + (within + shift >= tilings))
        shift += stride - (tilings if shift + stride >= tilings else 0)


@inlined
def _spell_slab(table: Table, code: Code, decision: Decision, block: int) -> None:
    begin(table.slabs)
    push(table.slabs, block)
    for at in range(code.part_count):
        push(table.slabs, decision.parts[code.parts[at]].key)


@inlined
def find_slab(table: Table, code: Code, decision: Decision, block: int) -> int:
    if code.part_count == 1:
        return recall_pair(table.slabs, block, decision.parts[code.parts[0]].key)
    _spell_slab(table, code, decision, block)
    return find(table.slabs)


@compiled
def make_slab(table: Table, code: Code, decision: Decision, block: int) -> int:
    slab = find_slab(table, code, decision, block)
    if slab == MISSING:
        _spell_slab(table, code, decision, block)
        slab = intern(table.slabs)
        reserve(table, "slab_rows", slab + 1)
        table.slab_rows[slab] = table.values_end
        table.values_end += table.widths[block]
        reserve(table, "values", table.values_end)
        reserve(table, "visits", table.values_end)
    return slab


@compiled
def make_page(table: Table, slab: int, term: int, tile: int, size: int) -> int:
    """Where the page's weights start."""
    fresh = table.pages.count
    page = intern_pair(table.pages, slab << 20 | term, tile)
    if page == fresh:
        reserve(table, "page_starts", page + 1)
        table.page_starts[page] = table.weights_end
        table.weights_end += size
        reserve(table, "weights", table.weights_end)
    return table.page_starts[page]


@inlined
def strides(width: int) -> tuple[int, int]:
    """How far apart neighbouring cells, and neighbouring columns, lie in a window's page."""
    return (1, WINDOW) if width <= _NARROW else (width, 1)


@compiled
def sum_tiles(table: Table, code: Code, slab: int, width: int) -> None:
    """Leaves what the tiles add to each column in `code.sums`."""
    reserve(code, "sums", width)
    sums = code.sums[:width]
    for column in range(width):
        sums[column] = 0
    for number in range(code.term_count):
        term = code.terms[number]
        page = find_pair(table.pages, slab << 20 | number, term.tile // WINDOW if term.window else term.tile)
        if page == MISSING:
            continue
        cell_stride, column_stride = strides(width) if term.window else (0, 1)
        row = table.weights[table.page_starts[page] + term.tile % WINDOW * cell_stride :]
        if column_stride == 1:  # On its own, so that LLVM can vectorise it.
            for column in range(width):
                sums[column] += row[column]
        else:
            for column in range(width):
                sums[column] += row[column * WINDOW]
