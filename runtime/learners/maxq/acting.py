"""The values of a menu, from its leaves up: Qr of a call is the callee's own Qr + Qc at its greedy choice."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from runtime.decisions.decision import Decision, Status, ancestor, leaf_count, leaf_item, may_exit, menu_of
from runtime.learners.contract import Estimate
from runtime.learners.defaults import has_earned
from runtime.learners.exploration import consider, explore, none_yet
from runtime.learners.maxq.slicing import COMPLETION, INNER_COMPLETION, REWARD, SLOTS
from runtime.learners.schedules import Schedule
from runtime.native import Ints, Rows, Struct, compiled, entry, inlined, reserve
from runtime.native.interner import MISSING, begin, push, recall_pair
from runtime.native.random import below
from runtime.values.contract import QFunction
from runtime.values.queries import Queries, add_query, begin_slice, forget, new_layout, place, seat
from runtime.values.slices import slice_count, slice_of

CELLS = len(SLOTS)
"""A menu's query has so many cells for each item."""
_WHOLE_MENU = 0  # With a seat, the key of its layout.


class ItemValue:
    plain: float  # Qr + Qc
    inner: float  # the same, as its machine chooses by it
    below: float  # the part of Qr that the choices inside it answer for
    reward: float  # Qr
    visits: int  # its own or, if the same machine chooses again below it, those of the best choice there
    best: int  # its best child


class MaxqActor(Struct):
    q: QFunction
    queries: Queries
    epsilon: Schedule
    initial_q: float
    all_states: bool  # It is MAXQ-Q.
    items: Rows[ItemValue]  # in step with the queries' cells
    query_of: Ints  # [runner]
    weigh: Callable[[MaxqActor, Decision, int], None]

    def __init__(self, q: QFunction, **fields: Any) -> None:
        super().__init__(q=q, queries=Queries(q.heads), weigh=_weigh, **fields)


@inlined
def offset_of(actor: MaxqActor, decision: Decision, runner: int) -> int:
    """Added to an item's number, its place in `actor.items`."""
    return actor.queries.rows[actor.query_of[runner]].start // CELLS - menu_of(decision, runner).root


@inlined
def level_of(actor: MaxqActor, decision: Decision, item: int) -> int:
    return slice_of(actor.queries.slices, decision.items[item].alternative, COMPLETION).level


@inlined
def is_inside(actor: MaxqActor, decision: Decision, item: int) -> bool:
    """Whether there is a choice below an item that is made before the item's own machine returns."""
    return decision.items[item].end > item + 1 and decision.items[item].floor >= level_of(actor, decision, item)


@inlined
def chooses_again(actor: MaxqActor, decision: Decision, item: int) -> bool:
    """Whether that choice is the same machine's. The item then needs no value of its own."""
    return is_inside(actor, decision, item) and level_of(actor, decision, item + 1) == level_of(actor, decision, item)


@inlined
def learns_slot(actor: MaxqActor, decision: Decision, item: int, slot: int) -> bool:
    has_slot = slot < slice_count(actor.queries.slices, decision.items[item].alternative)
    return has_slot and (slot != INNER_COMPLETION or actor.all_states) and not chooses_again(actor, decision, item)


@compiled
def _lay_out(actor: MaxqActor, decision: Decision, runner: int) -> int:
    """Threads share a head, unless it is the whole state that they look at."""
    queries, root = actor.queries, menu_of(decision, runner).root
    begin(queries.layout_numbers)
    push(queries.layout_numbers, _WHOLE_MENU)
    push(queries.layout_numbers, seat(decision, runner))
    number = new_layout(queries, CELLS * (decision.items[root].end - root))
    queries.layouts[number].has_default = menu_of(decision, runner).has_default
    for at in range(root + 1, decision.items[root].end):
        for slot in range(CELLS):
            if learns_slot(actor, decision, at, slot):
                piece = slice_of(queries.slices, decision.items[at].alternative, slot)
                rank = decision.runners[runner].rank * piece.sees_state
                begin_slice(queries, 0, piece, rank, decision.items[at].view_number)
                place(queries, queries.layouts[number], CELLS * (at - root) + slot)
    return number


@entry
def _weigh(actor: MaxqActor, decision: Decision, runner: int) -> None:
    q, queries, root = actor.q, actor.queries, menu_of(decision, runner).root
    layout = recall_pair(queries.layout_numbers, _WHOLE_MENU, seat(decision, runner))
    number = add_query(
        queries, layout if layout != MISSING else _lay_out(actor, decision, runner), 0, runner, runner + 1
    )
    q.evaluate(q, queries, number, decision)
    reserve(actor, "items", queries.end // CELLS)
    reserve(actor, "query_of", runner + 1)
    actor.query_of[runner] = number
    offset, values = offset_of(actor, decision, runner), queries.values
    for at in range(decision.items[root].end - 1, root, -1):
        own, cells = actor.items[offset + at], CELLS * (offset + at)
        own.best = _best_child(actor, decision, offset, at) if decision.items[at].end > at + 1 else MISSING
        own.below = actor.items[offset + own.best].plain if is_inside(actor, decision, at) else 0.0
        if chooses_again(actor, decision, at):
            child = actor.items[offset + own.best]
            own.plain, own.inner, own.visits = child.plain, child.inner, child.visits
            continue
        own.reward = own.below + values[cells + REWARD]
        own.plain = own.reward + (actor.initial_q + values[cells + COMPLETION])
        own.inner = own.reward + (actor.initial_q + values[cells + INNER_COMPLETION]) if actor.all_states else own.plain
        own.visits = q.visits(q, queries.entries[cells + COMPLETION]) if menu_of(decision, runner).has_default else 0
    actor.items[offset + root].best = _best_child(actor, decision, offset, root)


@inlined
def fewest_departures(decision: Decision, parent: int) -> int:
    child, fewest = parent + 1, decision.items[parent].departures + 1
    while child < decision.items[parent].end:
        child, fewest = decision.items[child].end, min(fewest, decision.items[child].departures)
    return fewest


@inlined
def _best_child(actor: MaxqActor, decision: Decision, offset: int, parent: int) -> int:
    best, child, fewest, departs = none_yet(MISSING), parent + 1, fewest_departures(decision, parent), False
    while child < decision.items[parent].end:
        own, departures = actor.items[offset + child], decision.items[child].departures
        if departures == fewest:
            best = consider(best, child, own.inner, departures, decision.random)
        child, departs = decision.items[child].end, departs or departures > fewest
    default, child = actor.items[offset + best.pick], parent + 1
    while departs and child < decision.items[parent].end:
        own, departures = actor.items[offset + child], decision.items[child].departures
        if departures > fewest and has_earned(actor.q, decision, own.inner - default.inner, own.visits, default.visits):
            best = consider(best, child, own.inner, departures, decision.random)
        child = decision.items[child].end
    return best.pick


@entry
def act(actor: MaxqActor, decision: Decision) -> int:
    forget(actor.queries)
    for runner in range(decision.runner_count):
        own = decision.runners[runner]
        if own.choosing:
            actor.weigh(actor, decision, runner)
            own.explored = menu_of(decision, runner).root
            _exploit(actor, decision, runner, runner + 1)
            explore(decision, actor.epsilon, runner, runner + 1, _exploit, actor, stops_at_leaf=True)
            while leaf_item(decision, runner, own.pick).exits and not may_exit(decision, runner):
                own.pick = below(decision.random, leaf_count(decision, runner))
    return Status.DONE


@inlined
def _exploit(actor: MaxqActor, decision: Decision, runner: int, end: int) -> None:
    at, offset = decision.runners[runner].explored, offset_of(actor, decision, runner)
    while decision.items[at].end > at + 1:
        at = actor.items[offset + at].best
    decision.runners[runner].pick = decision.items[at].first_leaf


def estimates(actor: MaxqActor, decision: Decision, runner: int) -> list[Estimate]:
    """A leaf's value to the machine that stands at the choice: Qc of each machine on the chain, and the leaf's Qr."""
    offset, found = offset_of(actor, decision, runner), []
    for leaf in range(leaf_count(decision, runner)):
        depths = range(1, leaf_item(decision, runner, leaf).depth + 1)
        chain = [offset + ancestor(decision, runner, leaf, depth) for depth in depths]
        value = float(sum(actor.items[at].plain - actor.items[at].below for at in chain))
        reward = float(actor.items[chain[-1]].reward)
        visits = actor.q.visits(actor.q, int(actor.queries.entries[CELLS * chain[-1] + COMPLETION]))
        found.append(Estimate(value, visits, (("Qr", reward), ("Qc", value - reward))))
    return found
