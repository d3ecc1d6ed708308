"""A Q-function that is linear in tile features. It is a table with, on top, a *page* of weights for each row and tile.

A page holds all its block's columns. A window's page holds 32 cells of each, and for each cell the *sum* of the tiles
that cover it: reading takes one weight instead of 32, and an update spreads over 63. Where there are tiles, the
table's own value is a constant that only a default sets.
"""

from __future__ import annotations

import numpy as np

from runtime.decisions.decision import Decision
from runtime.native import Ints, Sheet, Singles, compiled, entry, inlined, reserve
from runtime.native.arrays import dtype_of
from runtime.native.audit import LARGEST, Audit
from runtime.native.interner import MISSING, Interner, find_pair, intern_pair
from runtime.native.tables import SavedTables, Tables, starts_of, table_of
from runtime.values.contract import EligibilityTrace, Replacing, Traces
from runtime.values.queries import Queries, cell_of
from runtime.values.table import WORD_BYTES, Table, add_trace, read_entries, replaces, value_at
from runtime.values.tiling import WINDOW, Features, activate

_FEATURES = 1 << 20
_NARROW = 48
"""A window's page keeps each column's cells together, for quick updates, if its block has no more columns than this."""
_SPAN = 0.2
"""The mean of the weights looks back over about this share of all updates so far, and so needs to know no budget."""
_GROWTH = 1.02
"""The weights are folded into it each time the count of updates has grown by this factor: a few hundred times a run."""


class TracedFeature:
    """One tile of a trace, or those of a window that no later trace has replaced."""

    number: int
    window: bool
    at: int  # the weight; in a window, where the column starts in the page of `cell`
    below: int  # and in the pages on either side
    above: int
    stride: int  # from cell to cell
    cell: int
    low: int  # Its tiles. A window's are numbered by the last cell that they cover.
    high: int
    share: float


class TileTraces(Traces):
    features: Sheet[TracedFeature]  # [feature, agent]

    def __init__(self, agents: int) -> None:
        super().__init__(agents)
        self.features = np.zeros((0, agents), dtype_of(TracedFeature))

    def audit(self, audit: Audit) -> None:
        super().audit(audit)
        weights, windows = audit.beside(Tiles).weight_count, np.asarray(self.features)["window"]
        audit.within("rows.features", audit.within("rows.features_end", self.features.shape[0] + 1) + 1)
        audit.within("features.number", self.features.shape[0])
        audit.within("features.at", max(weights, 1))
        reach = (WINDOW - 1) * audit.within("features.stride", weights, 1, windows)
        for page in ("below", "at", "above"):
            audit.within(f"features.{page}", weights - reach, rows=windows)


class Tiles(Table):
    """With `averaging`, frozen play uses a running mean of the weights (Polyak and Juditsky, 1992).

    Every update shakes the weights that its state shares with others, and their mean is far steadier. A table's entries
    share nothing, so their mean would only lag.
    """

    page_numbers: Interner  # a row and a feature; a tile
    page_starts: Ints
    weights: Singles
    weight_count: int
    features: Features
    sums: Singles
    traced: TileTraces  # the same as `traces`

    means: Singles
    mean_count: int
    updates: int
    folded_at: int

    def __init__(self, agents: int, replacing: Replacing, averaging: bool) -> None:
        traces = TileTraces(agents)
        functions = {
            "evaluate": _evaluate,
            "trace": _trace,
            "predict": _predict,
            "update": _update,
            "average": _average,
        }
        parts = {"page_numbers": Interner(), "features": Features(), "traces": traces, "traced": traces}
        super().__init__(agents, replacing, averaging=averaging, **parts, **functions)

    def freeze(self) -> None:
        """Weights that are newer than the last fold stay as they are."""
        if self.averaging:
            self.weights[: self.mean_count] = self.means[: self.mean_count]

    def export(self) -> Tables:
        (first, tile), _, _ = self.page_numbers.split(2)
        starts, row_starts = self.page_starts[: len(tile)], self.row_starts[: self.row_numbers.count]
        row = np.searchsorted(row_starts, first // _FEATURES)
        widths = np.diff(row_starts, append=self.entry_count)[row]
        cells = np.diff(starts, append=self.weight_count) // widths
        pages = table_of(
            row=row, feature=first % _FEATURES, tile=tile, first_weight=starts, cells=cells, by_cell=widths > _NARROW
        )
        return super().export() | {
            "pages": pages,
            "weights": self.weights[: self.weight_count],
            "mean_weights": self.means[: self.mean_count],
            "averaging": table_of(updates=[self.updates], folded_at=self.folded_at),
        }

    def load(self, saved: SavedTables) -> None:
        self._load_entries(saved)
        if "pages" not in saved.tables:
            return
        row, cells = saved.rows("pages:row", "rows"), saved.integers("pages:cells")
        widths, first = np.diff(self.row_starts)[row], self.row_starts[row] * _FEATURES
        saved.require("pages:cells", (cells == 1) | (cells == WINDOW))
        saved.require("pages:by_cell", saved.integers("pages:by_cell") == (widths > _NARROW))
        keys = [first + saved.integers("pages:feature", _FEATURES), saved.integers("pages:tile")]
        self.page_numbers.join(keys, np.zeros_like(row), row[:0])
        self.page_starts = starts_of(cells * widths)
        saved.require("pages:first_weight", saved.integers("pages:first_weight") == self.page_starts[:-1])
        self.weights, self.means = saved.reals("weights"), saved.reals("mean_weights")
        self.weight_count, self.mean_count = len(self.weights), len(self.means)
        saved.require("weights", self.mean_count <= self.weight_count == self.page_starts[-1])
        self.updates = saved.integers("averaging:updates", LARGEST).sum()
        self.folded_at = saved.integers("averaging:folded_at", self.updates + 1).sum()
        self.size += 8 * self.weight_count + 2 * WORD_BYTES * len(row)


@inlined
def _strides(width: int) -> tuple[int, int]:
    """How far apart neighbouring cells, and neighbouring columns, lie in a window's page."""
    return (1, WINDOW) if width <= _NARROW else (width, 1)


@entry
def _evaluate(tiles: Tiles, queries: Queries, number: int, decision: Decision) -> None:
    query = queries.rows[number]
    read_entries(tiles, queries, query, decision)
    for at in range(queries.layouts[query.layout].groups, queries.layouts[query.layout].groups_end):
        group = queries.groups[at]
        if group.row == MISSING:
            continue
        activate(tiles.features, queries, query, group, decision)
        if tiles.features.count:
            _sum(tiles, group.row, tiles.heads.widths[group.block])
            cell = group.cell
            while cell != MISSING:
                queries.values[query.start + cell] += tiles.sums[cell_of(queries, query, cell).column]
                cell = cell_of(queries, query, cell).next


@inlined
def _sum(tiles: Tiles, row: int, width: int) -> None:
    """Leaves in `sums` what the features add to each column."""
    reserve(tiles, "sums", width)
    sums = tiles.sums[:width]
    for column in range(width):
        sums[column] = 0
    for number in range(tiles.features.count):
        feature = tiles.features.rows[number]
        tile = feature.tile // WINDOW if feature.window else feature.tile
        page = find_pair(tiles.page_numbers, row * _FEATURES + number, tile)
        if page == MISSING:
            continue
        cell_stride, column_stride = _strides(width) if feature.window else (0, 1)
        weights = tiles.weights[tiles.page_starts[page] + feature.tile % WINDOW * cell_stride :]
        if column_stride == 1:  # On its own, so that LLVM can vectorise it.
            for column in range(width):
                sums[column] += weights[column]
        else:
            for column in range(width):
                sums[column] += weights[column * WINDOW]


@entry
def _trace(tiles: Tiles, queries: Queries, number: int, cell: int, decision: Decision, agent: int) -> None:
    query, traces, first = queries.rows[number], tiles.traced, _compact(tiles.traced, agent)
    own, new = cell_of(queries, query, cell), add_trace(tiles, queries, query, cell, decision, agent)
    activate(tiles.features, queries, query, queries.groups[own.group], decision)
    new.features, new.features_end = first, first + tiles.features.count
    reserve(traces, "features", new.features_end)
    width = tiles.heads.widths[queries.groups[own.group].block]
    cell_stride, column_stride = _strides(width)
    for at in range(tiles.features.count):
        feature, traced = tiles.features.rows[at], traces.features[first + at, agent]
        traced.number, traced.window, traced.share, key = at, feature.window, feature.share, new.row * _FEATURES + at
        if feature.window:
            page, size, offset = feature.tile // WINDOW, WINDOW * width, own.column * column_stride
            traced.stride, traced.cell = cell_stride, feature.tile
            traced.low, traced.high = feature.tile, feature.tile + WINDOW
            traced.below = _page(tiles, key, page - 1, size) + offset
            traced.at = _page(tiles, key, page, size) + offset
            traced.above = _page(tiles, key, page + 1, size) + offset
        else:
            traced.at, traced.low, traced.high = _page(tiles, key, feature.tile, width) + own.column, 0, 1
    for at in range(traces.counts[agent] - 1):
        if replaces(tiles, new, traces.rows[at, agent]):
            _replace(traces, agent, traces.rows[at, agent], new)


@inlined
def _compact(traces: TileTraces, agent: int) -> int:
    """Closes the gaps that dropped traces and replaced tiles have left. Returns how many features remain."""
    features, kept = traces.features, 0
    for number in range(traces.counts[agent]):
        trace, first = traces.rows[number, agent], kept
        for at in range(trace.features, trace.features_end):
            if features[at, agent].low < features[at, agent].high:
                if kept < at:
                    features[kept, agent] = features[at, agent]
                kept += 1
        trace.features, trace.features_end = first, kept
    return kept


@compiled
def _page(tiles: Tiles, key: int, tile: int, size: int) -> int:
    """Where its weights start. It is made if need be."""
    known, page = tiles.page_numbers.count, intern_pair(tiles.page_numbers, key, tile)
    if page == known:
        reserve(tiles, "page_starts", page + 1)
        tiles.page_starts[page] = tiles.weight_count
        tiles.weight_count += size
        tiles.size += 8 * size + 2 * WORD_BYTES
        reserve(tiles, "weights", tiles.weight_count)
    return tiles.page_starts[page]


@inlined
def _replace(traces: TileTraces, agent: int, old: EligibilityTrace, new: EligibilityTrace) -> None:
    """Windows are equally long, so what the new one leaves of the old is still a run of tiles."""
    remains = False
    for at in range(old.features, old.features_end):
        own = traces.features[at, agent]
        other = traces.features[min(new.features + own.number, new.features_end - 1), agent]
        if not own.window:
            own.high *= own.at - old.entry != other.at - new.entry  # the same page, in any column
        elif other.cell <= own.cell:
            own.low = max(own.low, other.high)
        else:
            own.high = min(own.high, other.low)
        remains |= own.low < own.high
    old.eligibility *= remains


@entry
def _predict(tiles: Tiles, agent: int, number: int) -> float:
    trace = tiles.traces.rows[number, agent]
    value = value_at(tiles, trace.entry)
    for at in range(trace.features, trace.features_end):
        traced = tiles.traced.features[at, agent]
        value += tiles.weights[traced.at + (traced.cell % WINDOW * traced.stride if traced.window else 0)]
    return value


@entry
def _update(tiles: Tiles, agent: int, number: int, change: float) -> None:
    trace = tiles.traces.rows[number, agent]
    if trace.features == trace.features_end:
        tiles.values[trace.entry] += change
    for at in range(trace.features, trace.features_end if change else 0):
        traced = tiles.traced.features[at, agent]
        if traced.low >= traced.high:
            continue
        if traced.window:
            _spread(tiles.weights, traced, change * traced.share)
        else:
            tiles.weights[traced.at] += change * traced.share


@inlined
def _spread(weights: Singles, traced: TracedFeature, step: float) -> None:
    """Adds `step` to each of a window's tiles: a cell's sum gains once for each of them that covers it."""
    origin = traced.cell // WINDOW * WINDOW - WINDOW
    low, high = traced.low - origin, traced.high - origin
    _spread_in_page(weights[traced.below :], traced.stride, low, high, step)
    _spread_in_page(weights[traced.at :], traced.stride, low - WINDOW, high - WINDOW, step)
    _spread_in_page(weights[traced.above :], traced.stride, low - 2 * WINDOW, high - 2 * WINDOW, step)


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


@entry
def _average(tiles: Tiles) -> None:
    tiles.updates += tiles.weight_count > 0
    if tiles.updates > _GROWTH * tiles.folded_at:
        rate = np.float32(min(1.0, (1 - tiles.folded_at / tiles.updates) / _SPAN))
        tiles.folded_at, tiles.mean_count = tiles.updates, tiles.weight_count
        reserve(tiles, "means", tiles.weight_count)
        means, weights = tiles.means, tiles.weights
        for at in range(tiles.weight_count):
            means[at] += rate * (weights[at] - means[at])
