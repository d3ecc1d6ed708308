"""The network behind the Q-function contract. It has no traces: `runtime.learners.neural` trains it by replay."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from runtime.decisions.decision import Decision, leaf_count
from runtime.native import Reals, Rows, Singles, Struct, entry, inlined, reserve
from runtime.native.audit import Audit
from runtime.native.interner import MISSING, Interner
from runtime.native.random import Stream
from runtime.native.tables import SavedTables, Tables, table_of
from runtime.values.contract import Replacing
from runtime.values.network.alternatives import Alternatives
from runtime.values.network.encoding import Encoding, Input, Outputs, encode
from runtime.values.network.layers import OUTPUT_BIAS, Batch, add_input, clear, dot, end_state, forward, top
from runtime.values.network.units import Role, Units, scaled
from runtime.values.queries import Queries, Query
from runtime.values.table import Table, read_entries

WIDENING = 0.5
"""Advantage learning (Baird, 1999; Bellemare and others, 2016) takes this share of a leaf's gap from the best off its
target. The network's gaps are so 1 / (1 - WIDENING) times the true ones, and stand out from its errors. Saved runs
depend on this number."""
_BYTES_A_WEIGHT = 24  # with what training keeps beside it


class Acting(Struct):
    """The weights that pick. In training the units' own are an average of these, and so are steadier."""

    weights: Singles
    count: int

    def audit(self, audit: Audit) -> None:
        audit.within("count", min(len(self.weights), audit.beside(Network).units.weight_count) + 1)


class Network(Table):
    """As a table it only counts visits, by what is discrete in a state."""

    units: Units
    encoding: Encoding
    single: Batch
    acting: Acting
    apart: bool  # Each thread learns for itself, with its neighbours' picks held.
    centre: float  # A value is this, plus `spread` times the network's output.
    spread: float

    def __init__(self, hidden: Sequence[int], seed: int, frozen: bool, apart: bool = False) -> None:
        single = Batch(hidden, 1)
        weights = single.first_weights(np.random.default_rng(seed))
        units = Units(
            numbers=Interner(),
            weights=weights,
            weight_count=len(weights),
            input_width=hidden[0],
            output_width=hidden[-1],
            grows=not frozen,
            random=Stream.seeded(seed),
        )
        encoding = Encoding(units=units, alternatives=Alternatives())
        super().__init__(
            1,
            Replacing.NONE,
            units=units,
            encoding=encoding,
            single=single,
            acting=Acting(),
            apart=apart,
            spread=1,
            evaluate=_evaluate,
        )

    def export(self) -> Tables:
        scale = table_of(centre=[self.centre], spread=self.spread)
        return super().export() | self.units.export() | {"layers": self.single.widths, "value_scale": scale}

    def load(self, saved: SavedTables) -> None:
        super().load(saved)
        saved.require("layers", np.array_equal(saved.integers("layers"), self.single.widths))
        self.units.load(saved)
        self.encoding.key_count = int(np.count_nonzero(saved.integers("units:role") == Role.KEY))
        self.centre, self.spread = (saved.reals(f"value_scale:{name}").sum() for name in ("centre", "spread"))
        saved.require("value_scale:spread", self.spread > 0)


@inlined
def catch_up(network: Network) -> None:
    """Gives the acting weights a copy of any that are new."""
    units, acting = network.units, network.acting
    reserve(acting, "weights", units.weight_count)
    for at in range(acting.count, units.weight_count):
        acting.weights[at] = units.weights[at]
    network.size += _BYTES_A_WEIGHT * (units.weight_count - acting.count)
    acting.count = units.weight_count


@inlined
def add_state(batch: Batch, units: Units, inputs: Rows[Input], first: int, end: int) -> None:
    for at in range(first, end):
        unit = units.rows[inputs[at].unit]
        add_input(batch, unit.row, scaled(unit, inputs[at].value))
    end_state(batch)


@inlined
def output_of(units: Units, hidden: Singles, weights: Singles, unit: int) -> float:
    return dot(hidden, weights, units.rows[unit].row) if unit != MISSING else 0.0


@inlined
def own_part(units: Units, hidden: Singles, weights: Singles, outputs: Outputs) -> float:
    return output_of(units, hidden, weights, outputs.leaf) + output_of(units, hidden, weights, outputs.default)


@inlined
def advantage(units: Units, hidden: Singles, weights: Singles, outputs: Outputs) -> float:
    """What one cell's value has beyond the part that all of its query's share."""
    total = own_part(units, hidden, weights, outputs) + outputs.along * output_of(units, hidden, weights, outputs.slope)
    return total + outputs.along**2 * output_of(units, hidden, weights, outputs.curve)


@inlined
def shared_part(units: Units, hidden: Singles, weights: Singles, state: int) -> float:
    return weights[OUTPUT_BIAS] + output_of(units, hidden, weights, state)


@entry
def _evaluate(network: Network, queries: Queries, number: int, decision: Decision) -> None:
    query, encoding, units, batch = queries.rows[number], network.encoding, network.units, network.single
    read_entries(network, queries, query, decision)
    if query.count == 1 and not _is_choosing(query, decision):  # Nothing is learned of threads that act.
        reserve(encoding, "queries", number + 1)
        encoding.queries[number].inputs_end = encoding.queries[number - 1].inputs_end if number else 0
        return
    encode(encoding, queries, number, decision)
    catch_up(network)
    own = encoding.queries[number]
    clear(batch)
    add_state(batch, units, encoding.inputs, own.inputs, own.inputs_end)
    forward(batch, network.acting.weights)
    hidden = top(batch, batch.outputs, 0)
    shared = shared_part(units, hidden, network.acting.weights, own.state)
    for at in range(query.start, query.start + query.count):
        output = shared + advantage(units, hidden, network.acting.weights, encoding.outputs[at])
        queries.values[at] = network.centre + network.spread * output
    rivals = leaf_count(decision, query.first) if network.apart else query.count
    for first in range(query.start, query.start + query.count, rivals):
        _narrow_gaps(queries.values, first, first + rivals)


@inlined
def _is_choosing(query: Query, decision: Decision) -> bool:
    choosing = False
    for runner in range(query.first, query.end):
        choosing |= decision.runners[runner].choosing
    return choosing


@inlined
def _narrow_gaps(values: Reals, first: int, end: int) -> None:
    best = values[first]
    for at in range(first, end):
        best = max(best, values[at])
    for at in range(first, end):
        values[at] += WIDENING * (best - values[at])
