"""The weights behind recent choices, with their eligibility. Traces are replacing ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from runtime.native import Ints, Sheet, Struct, compiled, inlined, reserve
from runtime.native.arrays import dtype_of
from runtime.values.table import WINDOW, Code, Singles, Table, make_page, strides

if TYPE_CHECKING:
    from runtime.native.audit import Audit

FAINTEST = 0.01
"""A trace below this is dropped."""

_TABLE, _TILE, _WINDOW = range(3)


class Touch:
    """A table's entry, one tile, or the tiles of a window that no later choice has taken over."""

    kind: int
    entry: int  # the slab's column, in `values`
    term: int
    at: int  # the weight; in a window, where the column starts in the page of `cell`
    below: int  # and in the pages on either side
    above: int
    stride: int  # from cell to cell
    cell: int
    low: int  # a window's tiles are numbered by the last cell that they cover
    high: int
    share: float
    eligibility: float
    level: int  # a learner that splits values along the stack notes here which levels the touch answers for
    ceiling: int


class Traces(Struct):
    """Each agent has its own. The touches from `newest` on are those of its last choice."""

    touches: Sheet[Touch]  # [touch, agent]
    counts: Ints
    newest: Ints

    def __init__(self, agents: int) -> None:
        super().__init__(
            touches=np.zeros((0, agents), dtype_of(Touch)), counts=np.zeros(agents), newest=np.zeros(agents)
        )

    def audit(self, audit: Audit) -> None:
        """A touch that has been dropped still points into the table, which only grows."""
        table, room = audit.beside(Table), self.touches.shape[0]
        audit.same_lengths("counts", "newest")
        audit.within("counts", room + 1)
        audit.within("newest", max(room, 1))
        audit.within("touches.entry", table.values_end)
        audit.within("touches.term", min(room, (table.pages.first_words() % (1 << 20)).max(initial=0) + 1))
        kinds = audit.within("touches.kind", _WINDOW + 1)
        audit.within("touches.at", np.where(kinds == _TABLE, table.values_end, table.weights_end))
        reach = (WINDOW - 1) * audit.within("touches.stride", table.weights_end, 1, kinds == _WINDOW)
        for page in ("below", "at", "above"):
            audit.within(f"touches.{page}", table.weights_end - reach, rows=kinds == _WINDOW)


@inlined
def remember(traces: Traces, agent: int, table: Table, code: Code, slab: int, width: int, column: int) -> None:
    """Makes this column, in the coded state, the agent's newest choice."""
    touch_newest(traces, agent, table, code, slab, width, column)
    entry, newest = table.slab_rows[slab] + column, traces.newest[agent]
    for at in range(newest):
        old = traces.touches[at, agent]
        if old.entry == entry:
            _replace(old, traces.touches[newest + old.term, agent])


@inlined
def clear_alternatives(traces: Traces, agent: int, table: Table, slab: int, width: int) -> None:
    """After `remember`: the alternatives not taken lose their traces in this state (Singh and Sutton, 1996)."""
    newest = traces.newest[agent]
    for at in range(newest):
        old = traces.touches[at, agent]
        if 0 <= old.entry - table.slab_rows[slab] < width:
            _replace(old, traces.touches[newest + old.term, agent])


@inlined
def touch_newest(traces: Traces, agent: int, table: Table, code: Code, slab: int, width: int, column: int) -> None:
    """`remember`, leaving older touches of the same weights as they are."""
    entry, newest = table.slab_rows[slab] + column, traces.counts[agent]
    traces.newest[agent], traces.counts[agent] = newest, newest + max(code.term_count, 1)
    reserve(traces, "touches", traces.counts[agent])
    if code.term_count:
        _touch_tiles(traces, agent, table, code, slab, width, column)
    else:
        touch = traces.touches[newest, agent]
        touch.kind, touch.entry, touch.term, touch.at, touch.share, touch.eligibility = (
            _TABLE,
            entry,
            0,
            entry,
            1.0,
            1.0,
        )


@compiled
def _touch_tiles(traces: Traces, agent: int, table: Table, code: Code, slab: int, width: int, column: int) -> None:
    cell_stride, column_stride = strides(width)
    for number in range(code.term_count):
        term, touch = code.terms[number], traces.touches[traces.newest[agent] + number, agent]
        touch.entry, touch.term, touch.stride = table.slab_rows[slab] + column, number, cell_stride
        touch.kind, touch.share, touch.eligibility = _WINDOW if term.window else _TILE, term.share, 1.0
        if term.window:
            page, size = term.tile // WINDOW, WINDOW * width
            touch.cell, touch.low, touch.high = term.tile, term.tile, term.tile + WINDOW
            touch.below = make_page(table, slab, number, page - 1, size) + column * column_stride
            touch.at = make_page(table, slab, number, page, size) + column * column_stride
            touch.above = make_page(table, slab, number, page + 1, size) + column * column_stride
        else:
            touch.at = make_page(table, slab, number, term.tile, width) + column


@inlined
def _replace(old: Touch, new: Touch) -> None:
    """Windows are equally long, so what the new one leaves of the old is still a run of tiles."""
    if old.kind == _WINDOW:
        if new.cell <= old.cell:
            old.low = max(old.low, new.high)
        else:
            old.high = min(old.high, new.low)
    if old.low >= old.high if old.kind == _WINDOW else old.at - old.entry == new.at - new.entry:  # in any column
        old.eligibility = 0.0


@inlined
def newest_value(traces: Traces, agent: int, table: Table) -> float:
    """What the agent's last choice is worth now, less the initial value."""
    return touched_value(traces, agent, table, traces.newest[agent], traces.counts[agent])


@inlined
def touched_value(traces: Traces, agent: int, table: Table, first: int, end: int) -> float:
    """The value behind the touches of one `remember`."""
    value = table.values[traces.touches[first, agent].entry]
    for at in range(first, end):
        touch = traces.touches[at, agent]
        if touch.kind != _TABLE:
            value += table.weights[touch.at + (touch.cell % WINDOW * touch.stride if touch.kind == _WINDOW else 0)]
    return value


@inlined
def credit(traces: Traces, agent: int, table: Table, change: float, decay: float) -> None:
    """Moves every traced value by `change` times its eligibility, and then lets that fade."""
    for at in range(traces.counts[agent]):
        move(table, traces.touches[at, agent], change * traces.touches[at, agent].eligibility)
    fade(traces, agent, decay)


@inlined
def move(table: Table, touch: Touch, change: float) -> None:
    if touch.kind == _TABLE:
        table.values[touch.at] += change
    elif touch.kind == _TILE:
        table.weights[touch.at] += change * touch.share
    elif change:
        _spread(table, touch, change * touch.share)


@inlined
def fade(traces: Traces, agent: int, decay: float) -> None:
    kept = 0
    for at in range(traces.counts[agent] if decay else 0):
        touch = traces.touches[at, agent]
        eligibility = touch.eligibility * decay
        if eligibility >= FAINTEST:
            if kept < at:  # Copied first, since reading a record that has just been written to stalls.
                traces.touches[kept, agent] = touch
            traces.touches[kept, agent].eligibility = eligibility
            kept += 1
    traces.counts[agent] = kept


@compiled
def _spread(table: Table, touch: Touch, step: float) -> None:
    """Adds `step` to each of the window's tiles: a cell's sum gains once for each of them that covers it."""
    origin = touch.cell // WINDOW * WINDOW - WINDOW
    low, high = touch.low - origin, touch.high - origin
    _spread_in_page(table.weights[touch.below :], touch.stride, low, high, step)
    _spread_in_page(table.weights[touch.at :], touch.stride, low - WINDOW, high - WINDOW, step)
    _spread_in_page(table.weights[touch.above :], touch.stride, low - 2 * WINDOW, high - 2 * WINDOW, step)


@inlined
def _spread_in_page(sums: Singles, stride: int, low: int, high: int, step: float) -> None:
    first, end = max(0, low - WINDOW + 1), min(WINDOW, high)
    if stride == 1 and first < end:  # A whole page is four vector operations.
        for cell in range(WINDOW):
            sums[cell] += np.float32(step) * _covering(cell, low, high)
    else:
        for cell in range(first, end):
            sums[np.uint64(cell * stride)] += np.float32(step) * _covering(cell, low, high)


@inlined
def _covering(cell: int, low: int, high: int) -> np.float32:
    first, last = max(np.int32(cell), np.int32(low)), min(np.int32(cell + WINDOW), np.int32(high))
    return np.float32(max(np.int32(last - first), np.int32(0)))
