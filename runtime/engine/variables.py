"""Showing a network the reals in live variables that m leaves out. Each variable is a part of the view."""

from __future__ import annotations

import math

from runtime.cache.cells import REAL, Cell
from runtime.engine.keys import next_within
from runtime.engine.operators import number
from runtime.engine.state import NOBODY, Engine
from runtime.engine.walk import add_real, add_to_view
from runtime.native import compiled, inlined, reserve
from runtime.native.interner import begin, intern


@compiled
def add_variables(engine: Engine, thread: int, at: int, above: int) -> None:
    """To the view that is being read at this node. `above` is that of the choice before it, as an item holds it."""
    graph, decision = engine.graph, engine.decision
    for index in range(graph.nodes[at].variables, graph.nodes[at].variables_end):
        variable, first = graph.variables[index], engine.real_count
        _add_reals(engine, engine.registers[thread, variable.register])
        if engine.real_count == first:
            continue
        known = _unchanged_part(engine, variable.name, first, above)
        if known != NOBODY:
            engine.real_count = first
            add_to_view(engine, known)
            continue
        begin(engine.numbering.keys)
        reserve(decision, "parts", engine.part_count + 1)
        part = decision.parts[engine.part_count]
        part.key, part.line = intern(engine.numbering.keys), variable.name
        part.reals, part.reals_end = first, engine.real_count
        part.tilings = part.tilings_end = part.neighbours = part.neighbours_end = 0
        add_to_view(engine, engine.part_count)
        engine.part_count += 1


@inlined
def _add_reals(engine: Engine, cell: Cell) -> None:
    """Its integers are in m already. Holding a NaN is no fault of the program's, so that counts as 0."""
    top = 0
    while True:
        if cell.tag == REAL:
            add_real(engine, 0.0 if math.isnan(number(cell)) else number(cell))
        at, top = next_within(engine, cell, top)
        if not top:
            return
        cell = engine.heap.cells[at]


@inlined
def _unchanged_part(engine: Engine, name: int, first: int, above: int) -> int:
    """The part that the choice before had for this variable, if it holds the reals from `first` on; or NOBODY."""
    if above < 0:
        return NOBODY
    decision, view, count = engine.decision, engine.first_view + above, engine.real_count - first
    for candidate in decision.view_parts[decision.view_starts[view] : decision.view_starts[view + 1]]:
        part = decision.parts[candidate]
        same = part.line == name and part.reals_end - part.reals == count
        for offset in range(count if same else 0):
            same &= decision.reals[part.reals + offset] == decision.reals[first + offset]
        if same:
            return candidate
    return NOBODY
