"""Laying out a joint choice for the learner: the state, the threads in their order, and their menus."""

from __future__ import annotations

import math

from runtime.cache import graph as g
from runtime.decisions.decision import WHOLE_STATE
from runtime.engine.lookahead import EXIT, NOTHING, add_item, visit
from runtime.engine.state import FAULT, NOBODY, Engine, Request, ask
from runtime.engine.threads import descends
from runtime.native import compiled, entry, inlined, reserve
from runtime.native.interner import begin, intern, push


@entry
def offer(engine: Engine) -> int:
    """Fills in the decision. Returns 0 or FAULT."""
    decision = engine.decision
    if engine.observes and _observe(engine) == FAULT:
        return FAULT
    _line_up(engine)
    engine.decisions += 1
    engine.view_count, engine.part_count, engine.real_count = 1, 1, engine.state_reals
    engine.neighbour_count, decision.grouped, exits = 0, False, False
    for index in range(decision.runner_count):
        runner = decision.runners[index]
        runner.first_view = engine.first_view = engine.view_count
        runner.menu = _menu(engine, runner.thread, runner.choosing)
        if runner.menu == FAULT:
            return FAULT
        runner.view_end = engine.view_count
        exits |= decision.menus[runner.menu].has_exit
    if engine.needs_state and len(engine.port.key) > 1:
        _number_state(engine)
    return _group(engine) if exits else 0


@inlined
def _observe(engine: Engine) -> int:
    port, decision = engine.port, engine.decision
    if engine.observe(engine.domain, port) < 0:
        return FAULT
    if len(port.key) == 1:
        decision.parts[WHOLE_STATE].key = port.key[0]
    for at in range(len(port.features)):
        decision.reals[at] = port.features[at]
        if math.isnan(port.features[at]):
            return ask(engine, Request.NOT_FINITE, NOBODY, at)
    return 0


@compiled
def _number_state(engine: Engine) -> None:
    """Not before some choice has seen the whole state: a large team's never repeats, and its numbers would pile up."""
    states = engine.numbering.states
    if states.count or _sees_state(engine):
        begin(states)
        for word in engine.port.key:
            push(states, word)
        engine.decision.parts[WHOLE_STATE].key = intern(states)


@inlined
def _sees_state(engine: Engine) -> bool:
    decision, seen = engine.decision, False
    for index in range(decision.runner_count):
        root = decision.menus[decision.runners[index].menu].root
        for at in range(root + decision.runners[index].choosing, decision.items[root].end):
            seen |= decision.items[at].view_number < 0
    for at in range(decision.view_starts[WHOLE_STATE + 1], decision.view_starts[engine.view_count]):
        seen |= decision.view_parts[at] == WHOLE_STATE
    return seen


@inlined
def _line_up(engine: Engine) -> None:
    decision, count = engine.decision, 0
    for rank in range(len(engine.owners)):
        effector = engine.port.ranking[rank]
        thread = engine.threads[engine.owners[effector]]
        kind = engine.graph.nodes[thread.node].kind
        if thread.effector == effector and (kind == g.CHOICE or (kind == g.ACT and engine.needs_state)):
            runner = decision.runners[count]
            runner.thread, runner.effector, runner.alone = engine.owners[effector], effector, thread.alone
            runner.rank, runner.choosing, runner.group, runner.pick = rank, kind == g.CHOICE, NOBODY, 0
            count += 1
    decision.runner_count = count
    if engine.needs_levels:
        for index in range(count):
            engine.threads[decision.runners[index].thread].runner = index
        for effector in range(len(engine.owners)):
            thread = engine.threads[engine.owners[effector]]
            decision.runner_of[effector] = NOBODY if thread.children else thread.runner


@inlined
def _menu(engine: Engine, thread: int, choosing: bool) -> int:
    own = engine.threads[thread]
    if not choosing:
        own.situation = engine.locate(engine, thread, own.node)
        if own.situation == FAULT:
            return FAULT
    # Reals and earlier choices can steer the look-ahead too, and are no part of the situation.
    cacheable = not choosing or (own.reals == 0 and engine.last_visits[own.effector] == NOBODY)
    if choosing:
        visit(engine, thread, own.situation)
    discoveries, known = engine.numbering.discovered.count, engine.situations[own.situation]
    if cacheable and known.menu != NOBODY and known.discoveries == discoveries:
        return known.menu
    reals, engine.sensed = own.reals, False
    menu = _list_menu(engine, thread)
    own.reals = reals
    if cacheable and not engine.sensed:
        known = engine.situations[own.situation]
        known.menu, known.discoveries = menu, discoveries
    return menu


@compiled
def _list_menu(engine: Engine, thread: int) -> int:
    decision, numbers, own = engine.decision, engine.menu_numbers, engine.threads[thread]
    fresh, root = numbers.count, engine.item_count
    reserve(decision, "menus", fresh + 1)
    decision.menus[fresh].root = root
    add_item(engine, NOBODY, NOBODY, 0, -1, False)
    looking, engine.looking, engine.trail_top = engine.looking, True, 0
    engine.first_listing = engine.listings
    prospect = engine.expand(engine, thread, own.node, own.situation, root)
    engine.looking = looking
    end, engine.item_count = engine.item_count, root
    if prospect <= NOTHING:
        return FAULT if prospect == FAULT else ask(engine, Request.STUCK_CHOICE, thread, own.node)
    decision.items[root].end, decision.items[root].exits = end, prospect == EXIT

    begin(numbers)
    for at in range(root, end):
        item = decision.items[at]
        push(numbers, item.alternative << 32 | item.position << 10 | item.depth << 1 | item.exits)
        push(numbers, item.view_number << 22 | item.floor << 10 | item.departures)
    menu = intern(numbers)
    if menu == fresh:
        engine.item_count = end
        _number_leaves(engine, menu)
    return menu


@inlined
def _number_leaves(engine: Engine, number: int) -> None:
    decision = engine.decision
    menu, items = decision.menus[number], decision.items
    menu.leaves, menu.leaf_count, menu.depth, menu.has_default = engine.leaf_count, 0, 0, False
    menu.has_exit = False
    reserve(decision, "leaves", engine.leaf_count + items[menu.root].end - menu.root)
    for at in range(menu.root, items[menu.root].end):
        items[at].first_leaf = menu.leaf_count
        if items[at].end == at + 1:
            decision.leaves[menu.leaves + menu.leaf_count] = at
            menu.leaf_count += 1
            menu.depth = max(menu.depth, items[at].depth)
            menu.has_default |= items[at].departures > 0
            menu.has_exit |= items[at].exits
            above = at
            while above != NOBODY:
                items[above].leaf_end, above = menu.leaf_count, items[above].parent
    engine.leaf_count += menu.leaf_count


@compiled
def _group(engine: Engine) -> int:
    """Finds the forks whose threads could all exit at once, and would so bring their parent back to this choice."""
    decision, threads = engine.decision, engine.threads
    for position in range(engine.thread_count):
        threads[engine.order[position]].exiting = 0
    for index in range(decision.runner_count):
        if decision.menus[decision.runners[index].menu].has_exit:
            threads[threads[decision.runners[index].thread].parent].exiting += 1
    for position in range(engine.thread_count - 1, -1, -1):  # Youngest first, since an exit can set off another.
        thread = engine.order[position]
        own = threads[thread]
        if own.children and own.exiting == own.children:
            prospect = ask(engine, Request.JOIN_PROSPECT, thread, own.node)
            if prospect == EXIT:
                threads[own.parent].exiting += 1
            elif prospect == FAULT or (prospect == NOTHING and _forbid_exits_under(engine, thread) == FAULT):
                return FAULT
    return 0


@inlined
def _forbid_exits_under(engine: Engine, ancestor: int) -> int:
    decision, first, bound = engine.decision, NOBODY, True
    decision.grouped = True
    for index in range(decision.runner_count):
        runner = decision.runners[index]
        if descends(engine, runner.thread, ancestor):
            runner.group, first = ancestor, runner.thread if first == NOBODY else first
            bound &= decision.items[decision.menus[runner.menu].root].exits
    return ask(engine, Request.STUCK_CHOICE, first, engine.threads[first].node) if bound else 0
