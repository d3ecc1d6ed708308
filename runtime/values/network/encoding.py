"""A query as the network sees it: one list of inputs for all its cells, and a few outputs for each cell.

The inputs are all that any cell sees, with the variables at each runner's first choice. What is chosen further down a
chain tells the outputs apart, so that one pass serves a whole menu.
"""

from __future__ import annotations

import math

from runtime.decisions.decision import WHOLE_STATE, Decision, leaf_item, menu_of
from runtime.native import Ints, Rows, Struct, compiled, inlined, reserve
from runtime.native.interner import MISSING, find, push
from runtime.values.network.alternatives import Alternatives
from runtime.values.network.units import ENDLESS, Role, Units, spell, spelled_unit, unit_of
from runtime.values.queries import Queries, Query, cell_of, leaf_of, look

_MOST_KEYS = 2048
"""Discrete states beyond so many have no input of their own. Each would slow every update, and teach nothing."""
_FEWEST_FOR_A_CURVE = 4


class Input:
    unit: int
    value: float


class Outputs:
    """A cell's, as units. Any may be MISSING."""

    leaf: int
    slope: int  # It counts `along` times, and the curve the square of that.
    curve: int
    default: int
    along: float  # where the leaf lies among its neighbours, from -1 to 1


class Encoded:
    inputs: int  # a range of `inputs`
    inputs_end: int
    state: int  # the output that all its cells share


class Encoding(Struct):
    """Of each query since the last `forget`."""

    units: Units
    alternatives: Alternatives
    queries: Rows[Encoded]
    inputs: Rows[Input]
    outputs: Rows[Outputs]  # [query.start + cell]
    end: int
    parts: Ints
    key_count: int


@compiled
def encode(encoding: Encoding, queries: Queries, number: int, decision: Decision) -> None:
    query = queries.rows[number]
    reserve(encoding, "queries", number + 1)
    reserve(encoding, "outputs", query.start + query.count)
    own = encoding.queries[number]
    own.inputs = encoding.end = encoding.queries[number - 1].inputs_end if number else 0
    _add_parts(encoding, queries, query, decision)
    for runner in range(query.first, query.end):
        _add_machine_state(encoding, decision, runner, runner - query.first)
    own.inputs_end = encoding.end
    place = encoding.alternatives.rows[_first_alternative(decision, query.first)].place
    own.state = unit_of(encoding.units, Role.STATE, query.agent, place, 0)
    for cell in range(query.count):
        _set_outputs(encoding, queries, query, decision, cell)


@inlined
def _first_alternative(decision: Decision, runner: int) -> int:
    menu = menu_of(decision, runner)
    return decision.items[menu.root + (menu.depth > 0)].alternative


@inlined
def _add(encoding: Encoding, unit: int, value: float) -> None:
    if unit != MISSING:
        reserve(encoding, "inputs", encoding.end + 1)
        own = encoding.inputs[encoding.end]
        own.unit, own.value = unit, min(max(value, -ENDLESS), ENDLESS)
        encoding.end += 1


@inlined
def _add_parts(encoding: Encoding, queries: Queries, query: Query, decision: Decision) -> None:
    layout, count = queries.layouts[query.layout], 0
    for group in range(layout.groups, layout.groups_end):
        look(queries, query, queries.groups[group], decision)
        reserve(encoding, "parts", count + queries.part_count)
        for each in queries.parts[: queries.part_count]:
            is_new, repeats = True, 0  # Several threads, or several calls, can read the same line.
            for earlier in encoding.parts[:count]:
                is_new, repeats = is_new and earlier != each, repeats + _are_of_one_line(decision, earlier, each)
            if is_new:
                encoding.parts[count], count = each, count + 1
                _add_part(encoding, decision, each, repeats)


@inlined
def _are_of_one_line(decision: Decision, first: int, second: int) -> bool:
    return decision.parts[first].line == decision.parts[second].line


@compiled
def _add_part(encoding: Encoding, decision: Decision, number: int, repeats: int) -> None:
    units, part = encoding.units, decision.parts[number]
    for at in range(part.reals, part.reals_end):
        _add(encoding, unit_of(units, Role.READING, part.line, repeats, at - part.reals), decision.reals[at])
    if number != WHOLE_STATE or decision.has_state_keys:
        spell(units, Role.KEY, part.line, repeats, part.key)
        unit = find(units.numbers)
        if unit == MISSING and encoding.key_count < _MOST_KEYS:
            unit = spelled_unit(units)
            encoding.key_count += unit != MISSING
        _add(encoding, unit, 1.0)


@inlined
def _add_machine_state(encoding: Encoding, decision: Decision, runner: int, seat: int) -> None:
    units, own = encoding.units, encoding.alternatives.rows[_first_alternative(decision, runner)]
    _add(encoding, unit_of(units, Role.PLACE, seat, own.place, decision.runners[runner].rank), 1.0)
    for at in range(own.variables, own.variables_end):
        variable = encoding.alternatives.variables[at]
        is_label = math.isnan(variable.value)
        role = Role.LABEL if is_label else Role.VARIABLE
        _add(encoding, unit_of(units, role, seat, variable.name, 0), 1.0 if is_label else variable.value)


@inlined
def _set_outputs(encoding: Encoding, queries: Queries, query: Query, decision: Decision, cell: int) -> None:
    units, described, own = encoding.units, encoding.alternatives.rows, encoding.outputs[query.start + cell]
    spell(units, Role.LEAF, query.agent, 0, 0)
    for runner in range(query.first, query.end):
        item = leaf_item(decision, runner, leaf_of(decision, query.first, query.end, cell, runner))
        push(units.numbers, described[item.alternative].label)
        while item.depth > 1:
            item = decision.items[item.parent]
            push(units.numbers, described[item.alternative].label)
        push(units.numbers, MISSING)
    own.leaf = spelled_unit(units)
    own.slope, own.curve, own.default, own.along = MISSING, MISSING, MISSING, 0.0
    last = described[
        leaf_item(decision, query.first, leaf_of(decision, query.first, query.end, cell, query.first)).alternative
    ]
    span = encoding.alternatives.spans[last.place]
    if span.labels >= _FEWEST_FOR_A_CURVE and span.low < span.high and math.isfinite(last.quantity):
        own.slope = unit_of(units, Role.SLOPE, query.agent, last.place, 0)
        own.curve = unit_of(units, Role.CURVE, query.agent, last.place, 0)
        own.along = 2 * (last.quantity - span.low) / (span.high - span.low) - 1
    if queries.layouts[query.layout].has_default and not cell_of(queries, query, cell).departures:
        own.default = unit_of(units, Role.DEFAULT, query.agent, last.place, 0)
