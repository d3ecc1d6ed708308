"""From the network's encoding of queries to the arguments of a `Model`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime.native import IntMatrix, RealMatrix, exported
from runtime.native.interner import MISSING
from runtime.native.tables import Integers
from runtime.values.network.units import Units, scaled
from runtime.values.torch.model import Sums


def padded_ranges(firsts: Integers, ends: Integers) -> Integers:
    """A row for each range, which repeats its last element up to the length of the longest."""
    return np.minimum(firsts[:, None] + np.arange((ends - firsts).max()), ends[:, None] - 1)


def input_sums(units: Units, inputs: Any, firsts: Integers, ends: Integers) -> Sums:
    """Of these ranges of `Input` records."""
    at = padded_ranges(firsts, ends)
    records = np.asarray(inputs)[at]
    numbers, values = records["unit"].copy(), records["value"].copy()
    _scale(units, numbers, values)
    is_own = np.arange(at.shape[1]) < (ends - firsts)[:, None]
    return Sums(numbers, (values * is_own).astype(np.float32))


@exported
def _scale(units: Units, numbers: IntMatrix, values: RealMatrix) -> None:
    for state in range(numbers.shape[0]):
        for at in range(numbers.shape[1]):
            values[state, at] = scaled(units.rows[numbers[state, at]], values[state, at])


def output_sums(outputs: NDArray[np.void], shared: Integers) -> Sums:
    """From `Outputs` records by state and cell, and the output that each state's cells share."""
    along, ones = outputs["along"], np.ones(outputs.shape)
    terms = (
        (np.broadcast_to(shared[:, None], outputs.shape), ones),
        (outputs["leaf"], ones),
        (outputs["default"], ones),
        (outputs["slope"], along),
        (outputs["curve"], along**2),
    )
    units, factors = (np.stack(column, -1) for column in zip(*terms, strict=True))
    return Sums(np.maximum(units, 0), (factors * (units != MISSING)).astype(np.float32))
