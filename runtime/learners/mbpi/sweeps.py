"""Compiled passes over many states at once: drawing leaves, seeing states as a leaf does, and Q-learning."""

from __future__ import annotations

from runtime.decisions.decision import DIVERGED, DONE
from runtime.learners.mbpi.memory import Mind
from runtime.learners.mbpi.model import STRANDED
from runtime.learners.picking import BARRED, highest
from runtime.learners.rates import LARGEST_ERROR
from runtime.native import Ints, RealMatrix, Reals, Struct, call, entry, inlined
from runtime.native.random import below
from runtime.values.averages import count_update
from runtime.values.joint import visits_of
from runtime.values.traces import credit, newest_value, remember

ANY = -1
"""As a pick: at random, a leaf that has been taken in these keys, and over reals `enough` times. Or it stays so."""


class Choices(Struct):
    """States, with a joint leaf in each."""

    sites: Ints
    reals: RealMatrix
    picks: Ints

    # `look` writes:
    leaves: Ints
    slabs: Ints
    seen: RealMatrix


class Updates(Choices):
    rewards: Reals
    discounts: Reals
    rates: Reals
    next_sites: Ints
    next_reals: RealMatrix


@inlined
def _stage(mind: Mind, site: int, reals: Reals, with_values: bool) -> None:
    stage = mind.memory.experience.sites.stage
    for at in range(len(reals)):
        stage.reals[at] = reals[at]
    call(mind.weigh, mind, site, int(with_values))


@inlined
def _has_model(mind: Mind, pick: int) -> bool:
    visits = visits_of(mind.values, pick)
    if 0 < visits < mind.enough:
        call(mind.examine, mind, pick)
        return mind.seen_count == 0
    return visits > 0


@entry
def look(mind: Mind, choices: Choices) -> int:
    values = mind.values
    for row in range(len(choices.sites)):
        drawing, tried = choices.picks[row] == ANY, 0
        _stage(mind, choices.sites[row], choices.reals[row], drawing)
        for pick in range(values.plans[values.plan].leaves if drawing else 0):
            if values.q[pick] != BARRED and _has_model(mind, pick):
                tried += 1
                choices.picks[row] = pick if below(mind.random, tried) == 0 else choices.picks[row]
        if choices.picks[row] != ANY:
            call(mind.examine, mind, choices.picks[row])
            choices.leaves[row], choices.slabs[row] = mind.leaf, mind.slab
            for at in range(min(mind.seen_count, choices.seen.shape[1])):
                choices.seen[row, at] = mind.seen[at]
    return DONE


@entry
def learn(mind: Mind, updates: Updates) -> int:
    """Q(w, c) += alpha (R + g^t V(w') - Q(w, c)): lines 27 to 31 of the paper's Algorithm 1."""
    values, table, traces = mind.values, mind.memory.table, mind.traces
    for row in range(len(updates.sites)):
        following = 0.0
        if updates.next_sites[row] >= 0:
            _stage(mind, updates.next_sites[row], updates.next_reals[row], True)
            following = mind.initial_q + highest(values)
        _stage(mind, updates.sites[row], updates.reals[row], False)
        call(mind.examine, mind, updates.picks[row])
        cell = values.cells[values.plans[values.plan].cells + updates.picks[row]]
        remember(traces, 0, table, values.code, mind.slab, table.widths[values.groups[cell.group].block], cell.column)
        q = mind.initial_q + newest_value(traces, 0, table)
        error = (
            updates.rewards[row]
            + updates.discounts[row] * (q if updates.next_sites[row] == STRANDED else following)
            - q
        )
        credit(traces, 0, table, updates.rates[row] * error, 0.0)
        count_update(mind.memory.averages, table)
        if not abs(error) < LARGEST_ERROR:
            return DIVERGED
    return DONE
