"""The values of a menu, from its leaves up: Qr of a call is the callee's own Qr + Qc at its greedy choice."""

from __future__ import annotations

from runtime.decisions.decision import Decision, Item, view_of
from runtime.learners.maxq.state import COMPLETION, INNER_COMPLETION, REWARD, State
from runtime.learners.picking import is_unproven
from runtime.native import compiled, entry, inlined, reserve
from runtime.native.interner import MISSING
from runtime.native.random import below
from runtime.values.slices import include_slice, slice_count, slice_of
from runtime.values.table import activate, find_slab, sum_tiles

_SLOTS = REWARD + 1
_TILED = -2  # In place of an entry: the slice must be looked up each time.


@inlined
def level_of(state: State, item: Item) -> int:
    return slice_of(state.slices, item.option, COMPLETION).level


@inlined
def block_of(state: State, decision: Decision, runner: int, option: int, slot: int, view: int) -> int:
    """Codes the state for a slice. Threads share a block, unless it is the whole state that they look at."""
    piece, state.code.part_count = slice_of(state.slices, option, slot), 0
    include_slice(state.code, decision, view, piece)
    activate(state.code, decision)
    return piece.key * len(decision.floors) + decision.runners[runner].rank * piece.sees_state


@inlined
def _read(state: State, decision: Decision, runner: int, item: Item, number: int, slot: int) -> tuple[float, int]:
    """A slice's value, and its visits. A menu is appraised before and after learning, but looked up once."""
    table, initial, at = state.memory.table, state.rates.initial_q * (slot != REWARD), _SLOTS * number + slot
    if slot >= slice_count(state.slices, item.option):
        return 0.0, 0
    entry, tiled = state.entries[at], False
    if state.appraised != runner or entry == _TILED:
        entry = _look_up(state, decision, runner, item, slot)
        tiled = state.code.term_count > 0
        state.entries[at] = _TILED if tiled else entry
    if entry == MISSING:
        return initial, 0
    return initial + table.values[entry] + (state.code.sums[0] if tiled else 0.0), int(table.visits[entry])


@compiled
def _look_up(state: State, decision: Decision, runner: int, item: Item, slot: int) -> int:
    """The slice's entry in the table, or MISSING. What its tiles add is left in the code."""
    table = state.memory.table
    block = block_of(state, decision, runner, item.option, slot, view_of(decision, runner, item))
    slab = find_slab(table, state.code, decision, block)
    if slab == MISSING:
        return MISSING
    if state.code.term_count:
        sum_tiles(table, state.code, slab, 1)
    return table.slab_rows[slab]


@inlined
def is_inside(state: State, decision: Decision, item: int) -> bool:
    """Whether the choice below an item is made before the item's own machine returns."""
    return decision.items[item].end > item + 1 and decision.items[item].floor >= level_of(state, decision.items[item])


@entry
def appraise(state: State, decision: Decision, runner: int) -> int:
    items, root = decision.items, decision.menus[decision.runners[runner].menu].root
    reserve(state, "worths", items[root].end - root)
    reserve(state, "entries", _SLOTS * (items[root].end - root))
    for at in range(items[root].end - 1, root - 1, -1):
        item, worth = items[at], state.worths[at - root]
        worth.best, worth.below = _best_child(state, decision, root, at), 0.0
        if at == root:
            break
        worth.plain = worth.inner = 0.0
        if is_inside(state, decision, at):
            child = state.worths[worth.best - root]
            worth.below = child.plain
            if level_of(state, items[worth.best]) == level_of(state, item):  # The same machine chooses again.
                worth.plain, worth.inner, worth.tries, worth.visits = child.plain, child.inner, child.tries, 0
                continue
        reward = worth.below + _read(state, decision, runner, item, at - root, REWARD)[0]
        completion, worth.visits = _read(state, decision, runner, item, at - root, COMPLETION)
        inner = _read(state, decision, runner, item, at - root, INNER_COMPLETION)[0] if state.all_states else completion
        worth.reward, worth.plain, worth.inner, worth.tries = reward, reward + completion, reward + inner, worth.visits
    state.appraised = runner
    return 0


@inlined
def _best_child(state: State, decision: Decision, root: int, parent: int) -> int:
    """Ties go to the default, and then break at random."""
    items, best, ties, child = decision.items, MISSING, 0, parent + 1
    fewest = items[parent].departures + 1
    while child < items[parent].end:
        fewest = min(fewest, items[child].departures)
        child = items[child].end
    child = parent + 1
    while child < items[parent].end:
        worth = state.worths[child - root]
        if not is_unproven(items[child].departures, fewest, worth.tries):
            gain = 1.0 if best == MISSING else worth.inner - state.worths[best - root].inner
            gain = gain if gain else float(items[best].departures - items[child].departures)
            ties = 1 if gain > 0 else ties + (gain == 0)
            if gain > 0 or (gain == 0 and below(decision.random, ties) == 0):
                best = child
        child = items[child].end
    return best
