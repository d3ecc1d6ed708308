"""Weighing each error by how large errors usually are in its state.

A few states that exploration has strayed into can have errors that drown all the others'. The weight depends on the
state alone, and not on the outcome, so values still tend to the mean: a rare disaster counts in full.
"""

from __future__ import annotations

import math

from runtime.native import Singles, Struct, inlined
from runtime.native.audit import Audit
from runtime.values.network.layers import add_scaled, dot

_REMEMBERED = 5_000
_RATE = 3e-4
_FLOOR, _POWER = 0.2, 1.5
"""Inverse variance would have a power of 2. The floor keeps a state with no error from drowning the rest."""


class Weighting(Struct):
    mean_error: float  # fading, over all states
    errors: float  # how many that mean is of
    weights: Singles  # on the last hidden layer: they give the logarithm of a state's usual error over that mean

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("weights")


@inlined
def weighted(weighting: Weighting, hidden: Singles, error: float) -> float:
    """It learns from the error too, by gamma regression."""
    usual = math.exp(min(max(dot(hidden, weighting.weights, 0), -6), 4))
    weighting.errors = min(weighting.errors + 1, _REMEMBERED)
    weighting.mean_error += (abs(error) - weighting.mean_error) / weighting.errors
    excess = abs(error) / (weighting.mean_error * usual + 1e-12) - 1
    add_scaled(weighting.weights, hidden, _RATE * min(excess, 10), len(hidden))
    return error / (usual + _FLOOR) ** _POWER
