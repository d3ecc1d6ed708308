"""The values that a run keeps: the counted model's, with caution for optimism and no more discount than is needed."""

from __future__ import annotations

import math

import numpy as np

from runtime.learners.decomposed.sweeping.backups import is_candidate, mean_of, share_of, tries_of, value_of
from runtime.learners.decomposed.sweeping.model import NOTHING, CountedModel
from runtime.native import Ints, Reals, Struct, entry, inlined
from runtime.native.tables import columns_of
from runtime.values.contract import usual_surprise

_TIE_BREAK = 1e-9
"""The least hazard. It makes going to the goal better than going round in circles, where that costs nothing."""
_CAUTION = 2.0
"""Under a hazard, an entry with n tries is charged this many usual surprises over n.

Training then looks less far ahead than this does, and so has not tested each lucky loop that would draw the policy in.
"""
_STEP = 0.9
"""Full steps would swing for ever on a loop of fixed length."""
_LEAST_SWEEPS, _WORK = 100, 20_000_000


class Solver(Struct):
    model: CountedModel
    hazard: float
    tried: Ints  # entries
    untried: Ints  # those that contenders read
    untried_count: int
    contenders: Ints  # leaves, state by state
    ends: Ints  # [state]: where its contenders end
    values: Reals  # [entry]
    totals: Reals
    charges: Reals
    worst: float


def solved(model: CountedModel, hazard: float) -> Reals:
    """A value for each entry of the table."""
    count = model.table.entry_count
    is_tried = columns_of(model.tallies, count, "count")["count"] > 0
    solver = Solver(
        model=model,
        hazard=hazard,
        tried=np.flatnonzero(is_tried),
        untried=np.zeros(model.term_count),
        contenders=np.zeros(model.leaf_count),
        ends=np.zeros(model.state_numbers.count),
        values=model.table.values[:count] - 2 * model.hope,  # From above, a free loop would keep what it began with.
        totals=np.zeros(count),
        charges=np.zeros(count),
    )
    if is_tried.any():
        _iterate(solver, max(_LEAST_SWEEPS, _WORK // (len(solver.tried) + model.outcome_numbers.count)))
    return np.where(is_tried, solver.values, solver.worst)


@entry
def _iterate(solver: Solver, sweeps: int) -> None:
    """All values move at once, so that, if time runs out, they have all looked equally far ahead."""
    model, values, totals, hazard = solver.model, solver.values, solver.totals, max(solver.hazard, _TIE_BREAK)
    _list_contenders(solver)
    _set_charges(solver)
    _shun_untried(solver)
    for _ in range(sweeps):
        _add_up(solver)
        largest = moved = 0.0
        for each in solver.tried:
            error = mean_of(model, model.tallies[each], totals[each], hazard) - solver.charges[each] - values[each]
            values[each] += _STEP * error
            largest, moved = max(largest, abs(values[each])), max(moved, abs(error))
        _shun_untried(solver)
        if moved <= 1e-4 * hazard * largest:
            break


@inlined
def _add_up(solver: Solver) -> None:
    model, values, first = solver.model, solver.values, 0
    for each in solver.tried:
        solver.totals[each] = model.tallies[each].rewards
    for state in range(len(solver.ends)):
        best, highest, link = first, -math.inf, model.states[state].outcomes
        for at in range(first, solver.ends[state]):
            value = value_of(model, values, model.leaves[solver.contenders[at]])
            best, highest = (at, value) if value > highest else (best, highest)
        leaf, first = model.leaves[solver.contenders[best]], solver.ends[state]
        while link != NOTHING:
            outcome = model.outcomes[link - 1]
            solver.totals[outcome.entry] += outcome.weight * share_of(model, values, leaf, outcome)
            link = outcome.next_of_state


@inlined
def _list_contenders(solver: Solver) -> None:
    """The leaves that frozen play may pick and that have been tried, and one that has not. Large models have few."""
    model, count = solver.model, 0
    for state in range(len(solver.ends)):
        has_untried = False
        for at in range(model.states[state].leaves, model.states[state].leaves_end):
            leaf = model.leaves[at]
            if is_candidate(model, leaf, model.table.proof) and (tries_of(model, leaf) > 0 or not has_untried):
                solver.contenders[count], count, has_untried = at, count + 1, has_untried or not tries_of(model, leaf)
                for term in range(leaf.terms, leaf.terms_end):
                    solver.untried[solver.untried_count] = model.terms[term].entry
                    solver.untried_count += not model.tallies[model.terms[term].entry].count
        solver.ends[state] = count


@inlined
def _set_charges(solver: Solver) -> None:
    """Leaving a default costs a standard error more. As a charge, and not a margin in play, that causes no loop."""
    model, charges, surprise = solver.model, solver.charges, usual_surprise(solver.model.table)
    for each in solver.tried:
        charges[each] = surprise / math.sqrt(model.tallies[each].count)
    for at in range(model.leaf_count):
        leaf = model.leaves[at]
        for term in range(leaf.terms + (leaf.departures > leaf.fewest), leaf.terms_end):
            charges[model.terms[term].entry] = 0.0
    for each in solver.tried[: len(solver.tried) if solver.hazard else 0]:
        charges[each] = max(charges[each], _CAUTION * surprise / model.tallies[each].count)


@inlined
def _shun_untried(solver: Solver) -> None:
    """What was never tried is taken to be as bad as the worst that was."""
    solver.worst = math.inf
    for each in solver.tried:
        solver.worst = min(solver.worst, solver.values[each])
    for each in solver.untried[: solver.untried_count]:
        solver.values[each] = solver.worst
