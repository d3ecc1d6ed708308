"""From the reals of a state to the tiles that they activate (Sutton and Barto, section 9.5.4).

32 evenly offset tilings of one real are a *window* that slides over cells a 32nd of a tile wide, and count as one
feature here. Any other tiling is a feature of its own.
"""

from __future__ import annotations

from runtime.decisions.decision import Decision
from runtime.native import Rows, Struct, compiled, inlined, reserve
from runtime.native.interner import mixed
from runtime.values.queries import Group, Queries, Query, look

WINDOW = 32


class TileFeature:
    tile: int  # in a window, the cell
    window: bool
    share: float  # of an update, for each of its tiles


class Features(Struct):
    rows: Rows[TileFeature]
    count: int
    serial: int  # the number of the query that they are for,
    seen: int  # and of the view


@inlined
def activate(features: Features, queries: Queries, query: Query, group: Group, decision: Decision) -> None:
    """Works out the features of what a group sees, unless they are in hand."""
    if features.serial != query.serial or features.seen != group.seen:
        features.serial, features.seen = query.serial, group.seen
        look(queries, query, group, decision)
        _activate(features, queries, decision)


@compiled
def _activate(features: Features, queries: Queries, decision: Decision) -> None:
    """Each `tiles` term gets an even share of an update."""
    features.count = terms = 0
    for at in range(queries.part_count):
        terms += decision.parts[queries.parts[at]].tilings_end - decision.parts[queries.parts[at]].tilings
    for at in range(queries.part_count):
        part = decision.parts[queries.parts[at]]
        real = part.reals
        for number in range(part.tilings, part.tilings_end):
            tiling = decision.tilings[number]
            window = tiling.axes_end - tiling.axes == 1 and tiling.tilings == WINDOW
            reserve(features, "rows", features.count + tiling.tilings)
            first = features.count
            features.count += 1 if window else tiling.tilings
            for offset in range(first, features.count):
                feature = features.rows[offset]
                feature.tile, feature.window, feature.share = 0, window, 1 / (terms * tiling.tilings)
            for dimension in range(tiling.axes_end - tiling.axes):
                axis = decision.axes[tiling.axes + dimension]
                position = (decision.reals[real + dimension] - axis.low) * axis.scale * tiling.tilings
                cell = int(min(max(position, 0.0), axis.bins * tiling.tilings - 1))
                if window:
                    features.rows[first].tile = cell
                else:
                    _add_axis(features, first, cell, dimension)
            real += tiling.axes_end - tiling.axes


@inlined
def _add_axis(features: Features, first: int, cell: int, dimension: int) -> None:
    """Offsets of 1, 3, 5, ... cells along the axes keep the tilings off the diagonal. The loop avoids division."""
    rows, tilings = features.rows, features.count - first
    tile, within = divmod(cell, tilings)
    shift, stride = 0, (2 * dimension + 1) % tilings
    for at in range(first, first + tilings):
        rows[at].tile = mixed(rows[at].tile, tile + (within + shift >= tilings))
        shift += stride - (tilings if shift + stride >= tilings else 0)
