"""Following the cached graph from an edge to the next place where a thread stops."""

from __future__ import annotations

import math

from runtime import limits
from runtime.cache import graph as g
from runtime.cache import opcodes as op
from runtime.cache.cells import BOOLEAN, INTEGER, LIST, REAL, Cell
from runtime.decisions.decision import TOP_LEVEL
from runtime.engine.evaluator import evaluate_node
from runtime.engine.keys import flatten, next_within
from runtime.engine.operators import is_true, number
from runtime.engine.state import FAULT, NOBODY, Engine, Request, ask
from runtime.native import compiled, entry, inlined, reserve
from runtime.native.interner import begin, intern


@entry
def walk(engine: Engine, thread: int, edge: int) -> int:
    """The node where the thread stops, or FAULT. While `looking`, this leaves no trace but on the trail."""
    graph, floor = engine.graph, TOP_LEVEL
    while True:
        at = graph.edges[edge]
        if at == g.UNEXPLORED:
            at = ask(engine, Request.EXPLORE, thread, edge)
            if at == FAULT:
                return FAULT
        node = graph.nodes[at]
        edge, floor = node.edges, min(floor, graph.floors[edge])
        if g.CHOICE <= node.kind < g.FAIL:
            engine.floor = floor
            return at
        if node.kind == g.REPORT:
            if _report(engine, thread, at) == FAULT:
                return FAULT
            continue
        if graph.code[node.code].opcode != op.STOP and evaluate_node(engine, thread, at) == FAULT:
            return FAULT
        if node.kind == g.TEST:
            outcome = int(is_true(engine.heap, engine.stack[0]))
            edge += outcome
            engine.outcomes[min(engine.outcome_count, limits.RULE_CONDITIONS)] = outcome
            engine.outcome_count += 1
        elif node.kind == g.TURN:
            if _turned_too_long(engine, thread, at):
                return ask(engine, Request.ENDLESS_LOOP, thread, engine.threads[thread].culprit)
        elif node.kind == g.FAIL:
            return ask(engine, Request.FAIL, thread, at)
        elif node.kind == g.PRINT and not engine.looking and ask(engine, Request.OUTPUT, thread, at) == FAULT:
            return FAULT


@inlined
def leads_to_action(engine: Engine, edge: int) -> bool:
    """The usual case, which needs no walk."""
    stop = engine.graph.edges[edge]
    return stop != g.UNEXPLORED and engine.graph.nodes[stop].kind == g.ACT


@inlined
def _turned_too_long(engine: Engine, thread: int, at: int) -> bool:
    """As `hamlang.machine.thread.Thread` counts and blames."""
    own, nodes = engine.threads[thread], engine.graph.nodes
    own.turns += 1
    if own.turns <= engine.most_turns // 2:
        own.culprit = NOBODY
    elif own.culprit == NOBODY or nodes[at].number < nodes[own.culprit].number:
        own.culprit = at
    return own.turns > engine.most_turns


@inlined
def add_to_view(engine: Engine, part: int) -> None:
    decision = engine.decision
    end = decision.view_starts[engine.view_count + 1]
    reserve(decision, "view_parts", end + 1)
    decision.view_parts[end] = part
    decision.view_starts[engine.view_count + 1] = end + 1


@compiled
def _report(engine: Engine, thread: int, at: int) -> int:
    """Notes a default, or adds a `given` line's values to the view that is being read."""
    node, decision = engine.graph.nodes[at], engine.decision
    reader = NOBODY if node.shared else thread
    if (
        node.memo >= 0
        and engine.memos[node.memo].decision == engine.decisions
        and engine.memos[node.memo].thread == reader
    ):
        add_to_view(engine, engine.memos[node.memo].part)
        return 0
    if evaluate_node(engine, thread, at) == FAULT:
        return FAULT
    if node.tilings < 0:
        engine.default[0], engine.has_default = engine.stack[0], True
        return 0

    keys = engine.numbering.keys
    begin(keys)
    first_real, first_neighbour = engine.real_count, engine.neighbour_count
    for position in range(node.values):
        cell, engine.fractions = engine.stack[position], 0
        if position < node.keys and engine.needs_numbers:
            sound = _add_numbers(engine, cell)
        elif position < node.keys:
            flatten(engine, keys, cell, True)
            sound = not engine.fractions
        elif position < node.values - node.neighbours:
            sound = cell.tag >= REAL and add_real(engine, number(cell))
        else:
            sound = _add_neighbours(engine, cell)
        if not sound:
            engine.stack_top = position
            return ask(engine, Request.BAD_GIVEN, thread, at)

    reserve(decision, "parts", engine.part_count + 1)
    part = decision.parts[engine.part_count]
    part.key, part.reals, part.reals_end, part.line = intern(keys), first_real, engine.real_count, node.line
    part.tilings, part.tilings_end = node.number, node.number + node.tilings
    part.neighbours, part.neighbours_end = first_neighbour, engine.neighbour_count
    if node.memo >= 0:
        memo = engine.memos[node.memo]
        memo.decision, memo.thread, memo.part = engine.decisions, reader, engine.part_count
    add_to_view(engine, engine.part_count)
    engine.part_count += 1
    return 0


@inlined
def add_real(engine: Engine, real: float) -> bool:
    reserve(engine.decision, "reals", engine.real_count + 1)
    engine.decision.reals[engine.real_count] = real
    engine.real_count += 1
    return not math.isnan(real)


@compiled
def _add_numbers(engine: Engine, cell: Cell) -> bool:
    """For a network, every number in a value is a real. Only texts and named constants go into the key."""
    top, sound = 0, True
    while True:
        if REAL <= cell.tag <= INTEGER:
            sound &= add_real(engine, number(cell))
        elif cell.tag != LIST:
            flatten(engine, engine.numbering.keys, cell, True)
        at, top = next_within(engine, cell, top)
        if not top:
            return sound
        cell = engine.heap.cells[at]


@inlined
def _add_neighbours(engine: Engine, named: Cell) -> bool:
    count = engine.heap.cells[named.bits].bits if named.tag == LIST else 1
    reserve(engine.decision, "neighbours", engine.neighbour_count + count)
    for position in range(count):
        cell = engine.heap.cells[named.bits + 1 + position] if named.tag == LIST else named
        if cell.tag < BOOLEAN or not 0 <= cell.bits < len(engine.owners):
            return False
        engine.decision.neighbours[engine.neighbour_count] = cell.bits
        engine.neighbour_count += 1
    return True
