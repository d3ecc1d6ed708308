"""The threads' real moves: running on, acting, forking and joining, in the order of `hamlang.machine.team`."""

from __future__ import annotations

from runtime import limits
from runtime.cache import graph as g
from runtime.cache import opcodes as op
from runtime.cache.cells import BOOLEAN, INTEGER, LIST
from runtime.decisions.decision import TOP_LEVEL
from runtime.domains.kernel import IDLE
from runtime.engine.evaluator import evaluate_node, pass_arguments
from runtime.engine.keys import situation_at
from runtime.engine.levels import set_floor
from runtime.engine.operators import new_list, put
from runtime.engine.state import FAULT, NOBODY, Engine, Request, ask
from runtime.engine.walk import leads_to_action
from runtime.native import compiled, entry, inlined, reserve
from runtime.native.interner import MISSING, begin, find, intern, intern_pair, push

TOP = 0
"""The first thread, which outlives the others."""


@entry
def settle(engine: Engine) -> int:
    """Runs every thread that is free to, until none is. Returns how many then stand at a choice, or FAULT."""
    again, choosing = True, 0
    while again:
        again, choosing, kept = False, 0, 0
        for position in range(engine.thread_count):
            thread = engine.order[position]
            own = engine.threads[thread]
            if own.in_use and own.edge != NOBODY and _run(engine, thread) == FAULT:
                return FAULT
        top = engine.threads[TOP]
        if engine.thread_count == 1 and top.edge == NOBODY:  # Top is alone, so there is nobody to clear away.
            return int(engine.graph.nodes[top.node].kind == g.CHOICE)
        for position in range(engine.thread_count):
            thread = engine.order[position]
            own = engine.threads[thread]
            if own.in_use:
                engine.order[kept] = thread
                kept += 1
                again |= own.edge != NOBODY
                choosing += engine.graph.nodes[own.node].kind == g.CHOICE
            else:
                engine.free[engine.free_count] = thread
                engine.free_count += 1
        engine.thread_count = kept
    return choosing


@inlined
def _run(engine: Engine, thread: int) -> int:
    own = engine.threads[thread]
    edge, alternative, engine.outcome_count = own.edge, own.alternative, 0
    own.edge = own.alternative = NOBODY
    if leads_to_action(engine, edge):
        at, engine.floor = engine.graph.edges[edge], engine.graph.floors[edge]
    else:
        at = engine.walk(engine, thread, edge)
        if at == FAULT:
            return FAULT
    if engine.needs_levels and engine.floor < TOP_LEVEL:
        set_floor(engine, thread, engine.floor)
    node = engine.graph.nodes[at]
    if node.kind == g.HALT:  # It is still waiting for its threads.
        return 0
    if own.children:
        _abandon_threads_of(engine, thread)
    is_hop = engine.graph.edges[edge] == at and not own.reals and not engine.graph.nodes[own.node].register
    own.node = at
    if node.kind == g.CHOICE:
        start, own.situation = own.situation, situation_at(engine, thread, at)
        if own.situation == FAULT:
            return FAULT
        if alternative != NOBODY:
            _note_rule(engine, start, alternative, edge, own.situation, is_hop)
        return 0
    if node.values and _evaluate(engine, thread, at) == FAULT:
        return FAULT
    if node.kind == g.ACT:
        engine.port.actions[own.effector] = node.number
        signature, arguments = engine.graph.first_action + node.number, engine.port.action_arguments[own.effector]
        if not pass_arguments(engine, thread, signature, 0, node.values, arguments):
            return ask(engine, Request.PASS_ACTION, thread, at)
    elif node.kind == g.FORK:
        return _fork(engine, thread, at)
    elif node.kind == g.EXIT:
        _release(engine, thread, own.parent)
        engine.threads[own.parent].children -= 1
        _join(engine, own.parent)
    return 0


@inlined
def _evaluate(engine: Engine, thread: int, node: int) -> int:
    """Spares the call for a lone constant, which is what most actions are given."""
    code, at = engine.graph.code, engine.graph.nodes[node].code
    if code[at].opcode == op.CONSTANT and code[at + 1].opcode == op.STOP:
        engine.stack[0] = engine.graph.constants[code[at].operand]
        return 0
    return evaluate_node(engine, thread, node)


@compiled
def _note_rule(engine: Engine, start: int, alternative: int, edge: int, end: int, is_hop: bool) -> None:
    """Counts an internal transition that has really been made."""
    cases = engine.case_numbers
    begin(cases)
    for word in (start, alternative, edge, end):
        push(cases, word)
    for at in range(min(engine.outcome_count, limits.RULE_CONDITIONS)):
        push(cases, engine.outcomes[at])
    case = find(cases)
    if case == MISSING:
        if engine.learns:
            intern_pair(engine.numbering.discovered, alternative, engine.situations[end].m)
        if cases.count >= limits.RULE_CASES or engine.outcome_count > limits.RULE_CONDITIONS:
            engine.uncounted_hits += 1
            return
        case = intern(cases)
        reserve(engine, "case_hits", case + 1)
        if is_hop:
            hop = intern_pair(engine.hop_numbers, start, edge)
            reserve(engine, "hops", hop + 1)
            engine.hops[hop].situation, engine.hops[hop].case = end, case
    engine.case_hits[case] += 1


@inlined
def start_top(engine: Engine) -> None:
    _spawn(engine, NOBODY, g.ROOT_EDGE, len(engine.owners))
    for effector in range(len(engine.owners)):
        _give(engine, TOP, effector, effector)


@compiled
def _spawn(engine: Engine, parent: int, edge: int, effectors: int) -> int:
    if engine.free_count:
        engine.free_count -= 1
    else:
        for_one_more = engine.thread_count + 1
        reserve(engine, "threads", for_one_more)
        reserve(engine, "registers", for_one_more)
        reserve(engine, "order", for_one_more)
        reserve(engine, "free", for_one_more)
        engine.free[0] = engine.thread_count
    thread = engine.order[engine.thread_count] = engine.free[engine.free_count]
    engine.thread_count += 1
    own = engine.threads[thread]
    own.in_use, own.parent, own.children, own.alone = True, parent, 0, effectors == 1
    own.node, own.edge, own.alternative, own.turns = 0, edge, NOBODY, 0
    put(engine.registers[thread, g.OWNED_REGISTER], LIST, new_list(engine.heap, effectors))
    return thread


@inlined
def _give(engine: Engine, thread: int, position: int, effector: int) -> None:
    put(engine.heap.cells[engine.registers[thread, g.OWNED_REGISTER].bits + 1 + position], INTEGER, effector)
    engine.owners[effector], engine.port.actions[effector] = thread, IDLE
    if position == 0:
        engine.threads[thread].effector = effector


@compiled
def _fork(engine: Engine, parent: int, at: int) -> int:
    node, heap, elements = engine.graph.nodes[at], engine.heap, engine.stack[0].bits + 1
    for element in range(elements, elements + heap.cells[elements - 1].bits):
        if engine.thread_count >= limits.THREADS:
            return ask(engine, Request.TOO_MANY_THREADS, parent, at)
        first, count = element, 1
        if heap.cells[element].tag == LIST and heap.cells[heap.cells[element].bits].bits:
            first, count = heap.cells[element].bits + 1, heap.cells[heap.cells[element].bits].bits
        thread = _spawn(engine, parent, node.edges + g.CHILD_EDGE, count)
        engine.threads[parent].children += 1
        for position in range(count):
            cell = heap.cells[first + position]
            if cell.tag < BOOLEAN or not 0 <= cell.bits < len(engine.owners) or engine.owners[cell.bits] != parent:
                return ask(engine, Request.BAD_FORK, parent, at)
            _give(engine, thread, position, cell.bits)
        for live in range(node.live, node.live_end):
            engine.registers[thread, engine.graph.live[live]] = engine.registers[parent, engine.graph.live[live]]
        engine.registers[thread, node.register] = heap.cells[element]
    _join(engine, parent)
    return 0


@inlined
def _join(engine: Engine, parent: int) -> None:
    own = engine.threads[parent]
    if not own.children:
        own.edge = engine.graph.nodes[own.node].edges + g.JOINED_EDGE


@compiled
def _release(engine: Engine, thread: int, heir: int) -> None:
    engine.threads[thread].in_use = False
    owned = engine.registers[thread, g.OWNED_REGISTER].bits
    for position in range(engine.heap.cells[owned].bits):
        effector = engine.heap.cells[owned + 1 + position].bits
        engine.owners[effector], engine.port.actions[effector] = heir, IDLE


@compiled
def _abandon_threads_of(engine: Engine, ancestor: int) -> None:
    engine.threads[ancestor].children = 0
    for position in range(engine.thread_count):
        thread = engine.order[position]
        if engine.threads[thread].in_use and descends(engine, thread, ancestor):
            _release(engine, thread, ancestor)


@inlined
def descends(engine: Engine, thread: int, ancestor: int) -> bool:
    above = engine.threads[thread].parent
    while above not in (NOBODY, ancestor):
        above = engine.threads[above].parent
    return above == ancestor


@inlined
def after_step(engine: Engine) -> None:
    """Frees the threads that have acted, and those that wait inside an `until`."""
    for position in range(engine.thread_count):
        own = engine.threads[engine.order[position]]
        node, own.turns = engine.graph.nodes[own.node], 0
        if node.kind == g.ACT:
            own.edge, engine.port.actions[own.effector] = node.edges + 1, IDLE
        elif node.has_guards:
            own.edge = node.edges + g.GUARDS_EDGE
