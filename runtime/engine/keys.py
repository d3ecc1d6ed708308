"""From cells to the numbers of situations, alternatives and keys."""

from __future__ import annotations

from runtime.cache.cells import INTEGER, LIST, REAL, Cell
from runtime.engine.operators import number
from runtime.engine.state import FAULT, Engine, Request, ask
from runtime.native import compiled, entry, inlined
from runtime.native.interner import MISSING, Interner, begin, find, intern, mixed, push, recall_pair


@inlined
def flatten(engine: Engine, table: Interner, cell: Cell, keep_reals: bool) -> int:
    """Spells a value into a key. Returns a hash of the reals in it, and counts their fractions in the engine."""
    if cell.tag != LIST and cell.tag != REAL:
        push(table, min(cell.tag, INTEGER))  # A named constant counts as its number.
        push(table, cell.bits)
        return 0
    return _flatten_any(engine, table, cell, keep_reals)


@compiled
def _flatten_any(engine: Engine, table: Interner, cell: Cell, keep_reals: bool) -> int:
    cells, top, reals = engine.heap.cells, 0, 0
    while True:
        push(table, min(cell.tag, INTEGER))
        if cell.tag == LIST:
            push(table, cells[cell.bits].bits)
        elif cell.tag == REAL:
            push(table, cell.bits if keep_reals and number(cell) != 0 else 0)
            reals = mixed(reals, cell.bits) | 1
            engine.fractions += number(cell) % 1 != 0
        else:
            push(table, cell.bits)
        at, top = next_within(engine, cell, top)
        if not top:
            return reals
        cell = cells[at]


@inlined
def next_within(engine: Engine, cell: Cell, top: int) -> tuple[int, int]:
    """Steps through all that a value holds, depth first: the next heap cell, and `top`, which is 0 at both ends."""
    cells, pending = engine.heap.cells, engine.flattening  # (next, end) for each list that is open
    if cell.tag == LIST:
        pending[top], pending[top + 1] = cell.bits + 1, cell.bits + 1 + cells[cell.bits].bits
        top += 2
    while top and pending[top - 2] == pending[top - 1]:
        top -= 2
    if not top:
        return 0, 0
    pending[top - 2] += 1
    return pending[top - 2] - 1, top


@inlined
def situation_at(engine: Engine, thread: int, node: int) -> int:
    """`locate`, sparing the call in the usual case."""
    is_pair, word = _sole_word(engine, thread, node)
    situation = recall_pair(engine.situation_numbers, node, word) if is_pair else MISSING
    engine.threads[thread].reals = 0
    return situation if situation != MISSING else engine.locate(engine, thread, node)


@inlined
def _sole_word(engine: Engine, thread: int, node: int) -> tuple[bool, int]:
    """Whether the live registers come to one integer at most. Only such a situation has a key of two words."""
    first, end = engine.graph.nodes[node].live, engine.graph.nodes[node].live_end
    if first == end:
        return True, 0
    cell = engine.registers[thread, engine.graph.live[first]]
    return first + 1 == end and cell.tag >= INTEGER, cell.bits


@entry
def locate(engine: Engine, thread: int, node: int) -> int:
    """The thread's situation at this node, or FAULT. The hash of its reals is left in the thread."""
    table, graph, reals = engine.situation_numbers, engine.graph, 0
    begin(table)
    push(table, node)
    is_pair, word = _sole_word(engine, thread, node)
    if is_pair:
        push(table, word)
    else:
        for at in range(graph.nodes[node].live, graph.nodes[node].live_end):
            found = flatten(engine, table, engine.registers[thread, graph.live[at]], False)
            if found:
                reals = mixed(reals, found) | 1
    engine.threads[thread].reals = reals
    situation = find(table)
    if situation != MISSING:
        return situation
    return FAULT if ask(engine, Request.MEET, thread, node) == FAULT else intern(table)
