"""The best expected total reward of a process, also where policies never end.

Value iteration finds better policies, and each is evaluated exactly. The last is greedy for its own exact value, which
proves it optimal. A policy that never ends is left circling in an end component, whose mean reward decides its worth:
unbounded if that is positive or negative, nothing more if every reward is 0, and undefined if rewards merely cancel.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from runtime.solver.graphs import end_components, leading_to, sure_routes, trapped
from runtime.solver.process import NOWHERE, STOP, Mask, Numbers, Process, Values

_SWEEPS = 100
"""Of value iteration, between two exact evaluations."""
_ROUNDING = 1e-11
"""A gain below this share of the largest value is rounding error."""


class Optimum(NamedTuple):
    values: Values  # [node]: infinite if unbounded, NaN if undefined
    policy: Numbers  # NOWHERE unless the value is finite

    def expected(self, start: Values) -> float:
        with np.errstate(invalid="ignore"):  # Infinities of both signs have no mean.
            return float(start[start > 0] @ self.values[start > 0])


def optimum(process: Process) -> Optimum:
    everything = np.ones(len(process.owner), bool)
    resting = _lingering(process, process.reward == 0)
    gaining, cancelling = _profitable_circles(process)
    values, policy = _best_that_ends(process, resting, gaining)
    if (cancelling & ~resting).any():  # A sum that swings for ever matters only where it could beat ending.
        hoped = _best_that_ends(process, resting | cancelling, gaining).values
        values[~np.isclose(values, hoped)] = np.nan
    if gaining.any():
        safe, _ = sure_routes(process, resting | cancelling | gaining)
        values[leading_to(process, everything, gaining)] = np.nan  # unless no endless loss is risked on the way
        values[leading_to(process, safe, gaining)] = np.inf
    return Optimum(values, np.where(np.isfinite(values), policy, NOWHERE))


def _lingering(process: Process, rows: Mask) -> Mask:
    """The nodes where these rows can let time pass for ever."""
    circling, component = end_components(process, rows)
    return np.isin(component, component[process.owner[circling & process.timed]])


def _profitable_circles(process: Process) -> tuple[Mask, Mask]:
    """The nodes where a policy can circle for ever at a mean reward above 0, and those where rewards cancel."""
    rows, component = end_components(process, np.ones(len(process.owner), bool))
    rows = rows & np.isin(component, component[process.owner[rows & (process.reward > 0)]])[process.owner]
    gaining = np.zeros(len(process.start), bool)
    while rows.any():
        # A policy that is free to stop anywhere goes on for ever only if that pays.
        values, policy = _improved(process, rows, np.full(len(gaining), STOP))
        if not (endless := trapped(process, policy)).any():
            lossless = process.backup(values) >= values[process.owner] - _tolerance(values)
            return gaining, _lingering(process, rows & lossless)
        gaining |= np.isin(component, component[endless])
        rows = rows & ~gaining[process.owner]
    return gaining, np.zeros_like(gaining)


def _best_that_ends(process: Process, stops: Mask, gaining: Mask) -> Optimum:
    """The best of the policies that surely end, or stop at one of these nodes. Minus infinity where there is none."""
    rows, policy = sure_routes(process, stops | gaining)
    rows = rows & ~gaining[process.owner]  # Their values are not sought here.
    values, policy = _improved(process, rows, policy)
    # Ties go to the first row, so that alike states are treated alike, unless the policy would then circle.
    tied = rows & (process.backup(values) >= values[process.owner] - _tolerance(values))
    first = np.where(policy >= 0, np.minimum(process.first_of(tied), policy), policy)
    return Optimum(np.where(policy == NOWHERE, -np.inf, values), policy if trapped(process, first).any() else first)


def _improved(process: Process, rows: Mask, policy: Numbers) -> Optimum:
    """The best policy on these rows, from one that surely ends or stops; or else the first that gains for ever."""
    while True:
        exact = values = process.evaluate(policy)
        for sweep in range(_SWEEPS):
            q = np.where(rows, process.backup(values), -np.inf)
            best, held = process.best_of(q), np.where(policy >= 0, q[policy.clip(0)], 0.0)
            better = best > held + _tolerance(values)
            if better.any():
                policy = np.where(better, process.first_of(q == best[process.owner]), policy)
            elif sweep == 0:
                return Optimum(exact, policy)
            values = np.where(better, best, held)
        if trapped(process, policy).any():
            return Optimum(values, policy)


def _tolerance(values: Values) -> float:
    return _ROUNDING * np.abs(values).max()
