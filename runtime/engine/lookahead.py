"""Listing one thread's menu: every chain of choices that it could make before it acts.

This is where internal transitions are short-circuited. An alternative that leads to another choice with no action
is no leaf, so no learner keeps a value for it.
"""

from __future__ import annotations

from hamlang import limits
from hamlang.machine.thread import Prospect
from runtime import limits as engine_limits
from runtime.cache import graph as g
from runtime.cache.cells import Cell
from runtime.decisions.decision import TOP_LEVEL, WHOLE_STATE
from runtime.engine.alternatives import alternative_of, bind_element, number_elements
from runtime.engine.evaluator import evaluate_node, undo_to
from runtime.engine.keys import flatten
from runtime.engine.operators import equal
from runtime.engine.state import FAULT, NOBODY, Engine, Request, ask
from runtime.engine.variables import add_variables
from runtime.engine.walk import add_to_view, leads_to_action
from runtime.learners.contract import ShortCircuit
from runtime.native import compiled, entry, inlined, reserve
from runtime.native.interner import MISSING, begin, find_pair, intern

NOTHING, EXIT, PROGRESS = map(int, Prospect)
_ONCE_SEEN, _ALWAYS = int(ShortCircuit.ONCE_SEEN), int(ShortCircuit.ALWAYS)
_PROBING = -2  # In place of a parent item: only whether the choice leads anywhere is wanted.


@entry
def expand(engine: Engine, thread: int, at: int, situation: int, parent: int) -> int:
    """Adds the items of the node `at` below `parent`. Returns the best prospect among them, or FAULT.

    The thread's visit to this situation has been noted. At an action, the parent becomes the only leaf.
    """
    node, decision, heap = engine.graph.nodes[at], engine.decision, engine.heap
    view = _read_view(engine, thread, at, parent) if parent != _PROBING else -1
    if view < -1:
        return FAULT
    m = engine.situations[situation].m
    if node.kind == g.ACT:
        decision.items[parent].alternative, decision.items[parent].view_number = alternative_of(engine, m, 0, -1), view
        return PROGRESS
    count, elements = node.alternatives, -1
    if not count:
        if evaluate_node(engine, thread, at) == FAULT:
            return FAULT
        elements = engine.stack[0].bits + 1
        count = heap.cells[elements - 1].bits
        if not count:
            return ask(engine, Request.EMPTY_CHOICE, thread, at)
    default = _default_position(engine, elements, count) if parent != _PROBING else -1
    numbers = number_elements(engine, thread, situation, elements, count) if node.may_list_reals else 0
    if numbers == FAULT:
        return FAULT

    best, listing = NOTHING, engine.listings + 1
    engine.listings = listing
    for position in range(count):
        alternative = heap.cells[numbers + position].bits if numbers else alternative_of(engine, m, position, elements)
        if alternative == MISSING or engine.stamps[alternative] == listing:  # An equal element came before.
            continue
        item, trail_top = engine.item_count, engine.trail_top
        if parent != _PROBING:
            add_item(engine, parent, alternative, position, view, default >= 0 and position != default)
        if node.register:
            bind_element(engine, thread, at, elements, position, alternative)
        edge = node.edges + 1 + (0 if node.register else position)
        prospect = _follow(engine, thread, edge, alternative, item if parent != _PROBING else _PROBING, node.ends_menu)
        undo_to(engine, thread, trail_top)
        engine.stamps[alternative] = listing
        if engine.fatal:
            return FAULT
        best = max(best, prospect)
        if parent == _PROBING:
            if best == PROGRESS:
                break
        elif prospect == NOTHING:
            engine.item_count = item
        else:
            decision.items[item].end, decision.items[item].exits = engine.item_count, prospect == EXIT
            if engine.item_count - decision.menus[engine.menu_numbers.count].root > 2 * limits.ALTERNATIVES:
                return ask(engine, Request.TOO_MANY_ALTERNATIVES, thread, at)
    return best


@inlined
def _follow(engine: Engine, thread: int, edge: int, alternative: int, item: int, ends_menu: bool) -> int:
    """Where an alternative leads. A fault on the way is the program's only if it is chosen, so it makes a leaf."""
    if leads_to_action(engine, edge):
        return PROGRESS
    engine.threads[thread].turns = 0
    stop = engine.walk(engine, thread, edge)
    if stop == FAULT:
        return PROGRESS
    node = engine.graph.nodes[stop]
    if node.may_spin:
        engine.sensed = True
        return EXIT if node.kind == g.EXIT else ask(engine, Request.FORK_PROSPECT, thread, stop)
    if node.kind != g.CHOICE:
        return PROGRESS
    if item != _PROBING:
        engine.decision.items[item].floor = engine.floor
    situation = engine.locate(engine, thread, stop)
    if situation == FAULT:
        return PROGRESS
    chain = _chain_length(engine, thread, situation)
    if chain < 0:
        return NOTHING
    if chain >= limits.CHOICE_CHAIN:
        return ask(engine, Request.ENDLESS_CHOICES, thread, stop)
    if engine.listings - engine.first_listing > engine_limits.CHOICES_AHEAD:
        return ask(engine, Request.TOO_MANY_ALTERNATIVES, thread, NOBODY)
    if item != _PROBING and (ends_menu or not _short_circuits(engine, alternative, engine.situations[situation].m)):
        item = _PROBING
    items = engine.item_count
    visit(engine, thread, situation)
    prospect = engine.expand(engine, thread, stop, situation, item)
    engine.visit_count -= 1
    engine.last_visits[engine.threads[thread].effector] = engine.visits[engine.visit_count].previous
    if prospect == FAULT:
        engine.item_count, engine.sensed = items, True
        return PROGRESS
    return prospect


@inlined
def _short_circuits(engine: Engine, alternative: int, m: int) -> bool:
    if engine.short_circuit != _ONCE_SEEN:
        return engine.short_circuit == _ALWAYS
    return find_pair(engine.numbering.discovered, alternative, m) != MISSING


@inlined
def visit(engine: Engine, thread: int, situation: int) -> None:
    effector = engine.threads[thread].effector
    reserve(engine, "visits", engine.visit_count + 1)
    note = engine.visits[engine.visit_count]
    note.situation, note.reals, note.previous = situation, engine.threads[thread].reals, engine.last_visits[effector]
    engine.last_visits[effector] = engine.visit_count
    engine.visit_count += 1


@inlined
def _chain_length(engine: Engine, thread: int, situation: int) -> int:
    """How many choices lead here with no action between, or -1 if this is one of them."""
    own, whole = engine.threads[thread], engine.situations[situation].whole
    at, length = engine.last_visits[own.effector], 0
    while at != NOBODY:
        note = engine.visits[at]
        if engine.situations[note.situation].whole == whole and note.reals == own.reals:
            return -1
        at, length = note.previous, length + 1
    return length


@inlined
def add_item(engine: Engine, parent: int, alternative: int, position: int, view: int, departs: bool) -> None:
    decision = engine.decision
    reserve(decision, "items", engine.item_count + 1)
    item = decision.items[engine.item_count]
    item.alternative, item.parent, item.position, item.view_number = alternative, parent, position, view
    item.depth = decision.items[parent].depth + 1 if parent >= 0 else 0
    item.departures = decision.items[parent].departures + departs if parent >= 0 else 0
    item.floor = TOP_LEVEL
    engine.item_count += 1


@inlined
def _default_position(engine: Engine, elements: int, count: int) -> int:
    if not engine.has_default:
        return -1
    default = engine.default[0]
    if elements < 0:
        return default.bits
    for position in range(count):
        if _same(engine, default, engine.heap.cells[elements + position]):
            return position
    return -1


@compiled
def _same(engine: Engine, left: Cell, right: Cell) -> bool:
    simple = equal(left, right)
    if simple >= 0:
        return simple == 1
    keys, numbers = engine.numbering.keys, 0
    for side in range(2):
        begin(keys)
        flatten(engine, keys, right if side else left, True)
        numbers = intern(keys) - numbers
    return numbers == 0


@compiled
def _read_view(engine: Engine, thread: int, at: int, parent: int) -> int:
    """Reads the `given` lines and the default at a node, and for a network the reals in its variables.

    Returns the view as an item holds it, or less for a fault.
    """
    node, decision = engine.graph.nodes[at], engine.decision
    engine.has_default = False
    if engine.untiled and (node.state_first or node.state_last):
        return ask(engine, Request.UNTILED_STATE, thread, at) - 1
    shows_variables = engine.needs_numbers and node.variables < node.variables_end
    if not (node.has_view or shows_variables):
        return -1
    engine.sensed, view = True, engine.view_count
    reserve(decision, "view_starts", view + 2)
    starts = decision.view_starts
    starts[view + 1] = starts[view]
    if node.state_first:
        add_to_view(engine, WHOLE_STATE)
    if node.has_view:
        trail_top, engine.threads[thread].turns = engine.trail_top, 0
        stop = engine.walk(engine, thread, node.edges + g.VIEW_EDGE)
        undo_to(engine, thread, trail_top)
        if stop == FAULT:
            return FAULT - 1
    if node.state_last:
        add_to_view(engine, WHOLE_STATE)
    if shows_variables:
        add_variables(engine, thread, at, decision.items[parent].view_number)
    length = starts[view + 1] - starts[view]
    if length == int(node.state_first):
        return -1
    # Choices that see the same can share a row of values.
    same = view > engine.first_view and starts[view] - starts[view - 1] == length
    for offset in range(length):
        same = same and decision.view_parts[starts[view] + offset] == decision.view_parts[starts[view - 1] + offset]
    engine.view_count += not same
    return engine.view_count - 1 - engine.first_view
