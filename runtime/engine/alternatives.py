"""Numbering a choice's alternatives: by position, or, in a list, by value unless that is a real that may not recur."""

from __future__ import annotations

from hamlang.machine.recipes import NO_REAL, REAL_BY_VALUE
from runtime.cache.cells import INTEGER, REAL
from runtime.engine.evaluator import store
from runtime.engine.keys import flatten
from runtime.engine.operators import new_list, put
from runtime.engine.state import FAULT, NOBODY, Engine, Request, ask
from runtime.native import compiled, entry, inlined, reserve
from runtime.native.interner import MISSING, begin, clear, find, intern, push


@compiled
def alternative_of(engine: Engine, m: int, position: int, elements: int) -> int:
    """By the value at this position of a list in the heap or, if `elements` is negative, by the position."""
    _spell(engine, m, position, elements)
    alternative = intern(engine.numbering.alternatives)
    reserve(engine, "stamps", alternative + 1)
    return alternative


@inlined
def _spell(engine: Engine, m: int, position: int, elements: int) -> None:
    alternatives = engine.numbering.alternatives
    begin(alternatives)
    push(alternatives, m)
    if elements < 0:
        push(alternatives, position)
    else:
        flatten(engine, alternatives, engine.heap.cells[elements + position], True)


@compiled
def number_elements(engine: Engine, thread: int, situation: int, elements: int, count: int) -> int:
    """For a list that may have reals: where the heap has each element's alternative, or MISSING for a repeat."""
    listed, first = engine.listed, new_list(engine.heap, count) + 1
    clear(listed)
    for position in range(count):
        begin(listed)
        has_real, earlier = flatten(engine, listed, engine.heap.cells[elements + position], True), listed.count
        alternative = MISSING
        if intern(listed) == earlier:
            m, by_position = engine.situations[situation].m, 0
            if has_real and engine.needs_state:
                engine.sensed = True  # No menu is kept, since the list may yet go over to positions.
                by_position = _is_by_position(engine, thread, situation, position, elements)
            if by_position == FAULT:
                return FAULT
            m = engine.situations[situation].position_m if by_position else m
            alternative = alternative_of(engine, m, position, -1 if by_position else elements)
        put(engine.heap.cells[first + position], INTEGER, alternative)
    return first


@inlined
def _is_by_position(engine: Engine, thread: int, situation: int, position: int, elements: int) -> int:
    """1, 0 or FAULT."""
    own = engine.situations[situation]
    if not own.by_position:
        _spell(engine, own.m, position, elements)
        if find(engine.numbering.alternatives) != MISSING:
            return 0
    if own.position_m == NOBODY and ask(engine, Request.MEET_REAL, thread, situation) == FAULT:
        return FAULT
    return int(own.position_m != NOBODY)


@inlined
def bind_element(engine: Engine, thread: int, at: int, elements: int, position: int, alternative: int) -> None:
    """Gives the thread the element that it takes at this node."""
    node, cell = engine.graph.nodes[at], engine.heap.cells[elements + position]
    store(engine, thread, node.register, cell.tag, cell.bits)
    if node.position_register:
        store(engine, thread, node.position_register, INTEGER, _known_by(engine, position, alternative))


@entry
def bind(engine: Engine, thread: int, at: int, elements: int, position: int, alternative: int) -> None:
    """`bind_element`, for Python."""
    bind_element(engine, thread, at, elements, position, alternative)


@compiled
def _known_by(engine: Engine, position: int, alternative: int) -> int:
    """What tells an element from the others in its recipe."""
    table = engine.numbering.alternatives
    first, end = table.starts[alternative] + 1, table.starts[alternative + 1]
    if first + 1 == end:
        return position
    for at in range(first, end, 2):
        if table.words[at] == REAL:  # Where nothing is keyed, no limit on such values holds.
            return REAL_BY_VALUE if engine.needs_state else position
    return NO_REAL
