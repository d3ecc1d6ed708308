"""Dense layers, each with layer normalisation (Ba and others, 2016) and ReLU, in single precision.

All weights lie in one vector, so that one loop steps them all. It begins with the output's bias and the layers' own
weights. An input or an output has a row of weights further on, which is added when it is first met.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from runtime.native import Array, Ints, Singles, Struct, inlined, reserve, vectorised
from runtime.native.tables import starts_of

SingleMatrix = Annotated[NDArray[np.float32], Array(np.float32, 2)]

OUTPUT_BIAS = 0
_FIRST_LAYER = 16  # Rows then start on whole cache lines.
_BIAS, _GAIN, _SHIFT, _MATRIX = range(4)
_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-5)


class Batch(Struct):
    """Some states on their way through the layers. Inputs are sparse, since different choices see different things."""

    widths: Ints  # [layer]
    starts: Ints  # [layer], and one more: where its weights are
    count: int
    input_ends: Ints  # [state]
    input_rows: Ints  # where each input's weights are
    inputs: Singles
    input_count: int
    normalised: SingleMatrix  # [layer, state and unit]
    outputs: SingleMatrix
    errors: SingleMatrix  # the gradient of the loss by those
    inverse_spreads: SingleMatrix  # [layer, state]

    def __init__(self, widths: Sequence[int], size: int) -> None:
        sizes = [width * (_MATRIX + below) for below, width in zip((0, *widths), widths, strict=False)]
        sheets = {name: np.zeros((len(widths), size * max(widths))) for name in ("normalised", "outputs", "errors")}
        super().__init__(
            widths=widths,
            starts=_FIRST_LAYER + starts_of(sizes),
            input_ends=np.zeros(size),
            inverse_spreads=np.zeros((len(widths), size)),
            **sheets,
        )

    def first_weights(self, random: np.random.Generator) -> NDArray[np.float32]:
        weights = np.zeros(self.starts[-1], np.float32)
        for layer, (start, width) in enumerate(zip(self.starts, self.widths, strict=False)):
            own = weights[start : self.starts[layer + 1]].reshape(-1, width)
            own[:] = random.uniform(-1, 1, own.shape) / math.sqrt(self.widths[layer - 1] if layer else 4)
            own[_GAIN], own[_SHIFT] = 1, 0
        return weights


@inlined
def clear(batch: Batch) -> None:
    batch.count = batch.input_count = 0


@inlined
def add_input(batch: Batch, row: int, value: float) -> None:
    reserve(batch, "input_rows", batch.input_count + 1)
    reserve(batch, "inputs", batch.input_count + 1)
    batch.input_rows[batch.input_count], batch.inputs[batch.input_count] = row, value
    batch.input_count += 1


@inlined
def end_state(batch: Batch) -> None:
    batch.input_ends[batch.count] = batch.input_count
    batch.count += 1


@inlined
def _sheet(batch: Batch, sheets: SingleMatrix, layer: int) -> SingleMatrix:
    return sheets[layer][: batch.count * batch.widths[layer]].reshape((batch.count, batch.widths[layer]))


@inlined
def _own(batch: Batch, weights: Singles, layer: int) -> SingleMatrix:
    own = weights[batch.starts[layer] : batch.starts[layer + 1]]
    return own.reshape((len(own) // batch.widths[layer], batch.widths[layer]))


@inlined
def top(batch: Batch, sheets: SingleMatrix, state: int) -> Singles:
    """The last layer's `outputs` or `errors` for one state."""
    width = batch.widths[len(batch.widths) - 1]
    return sheets[len(batch.widths) - 1][state * width : (state + 1) * width]


@vectorised
def dot(vector: Singles, weights: Singles, row: int) -> float:
    total, own = _ZERO, weights[row:]
    for at in range(len(vector)):
        total += vector[at] * own[at]
    return float(total)


@vectorised
def add_scaled(into: Singles, vector: Singles, factor: float, count: int) -> None:
    single = np.float32(factor)
    for at in range(count):
        into[at] += single * vector[at]


@vectorised
def forward(batch: Batch, weights: Singles) -> None:
    for layer in range(len(batch.widths)):
        own, width = _own(batch, weights, layer), batch.widths[layer]
        sums, outputs = _sheet(batch, batch.normalised, layer), _sheet(batch, batch.outputs, layer)
        if layer:
            np.dot(_sheet(batch, batch.outputs, layer - 1), own[_MATRIX:], sums)
        else:
            _take_inputs(batch, weights, sums)
        bias, gain, shift, share = own[_BIAS], own[_GAIN], own[_SHIFT], np.float32(1 / width)
        for state in range(batch.count):
            row, output, mean, variance = sums[state], outputs[state], _ZERO, _ZERO
            for unit in range(width):
                row[unit] += bias[unit]
                mean += row[unit]
            mean *= share
            for unit in range(width):
                variance += (row[unit] - mean) * (row[unit] - mean)
            inverse = batch.inverse_spreads[layer, state] = _ONE / np.sqrt(variance * share + _TINY)
            for unit in range(width):
                row[unit] = (row[unit] - mean) * inverse
                output[unit] = max(row[unit] * gain[unit] + shift[unit], _ZERO)


@vectorised
def _take_inputs(batch: Batch, weights: Singles, sums: SingleMatrix) -> None:
    first, width = 0, batch.widths[0]
    for state in range(batch.count):
        row = sums[state]
        for unit in range(width):
            row[unit] = 0
        for at in range(first, batch.input_ends[state]):
            add_scaled(row, weights[batch.input_rows[at] :], batch.inputs[at], width)
        first = batch.input_ends[state]


@vectorised
def backward(batch: Batch, weights: Singles, gradient: Singles) -> None:
    """From the last layer's `errors`. The `gradient` must be zero but for the outputs' rows."""
    for layer in range(len(batch.widths) - 1, -1, -1):
        own, slopes, width = _own(batch, weights, layer), _own(batch, gradient, layer), batch.widths[layer]
        errors, share = _sheet(batch, batch.errors, layer), np.float32(1 / width)
        normalised, outputs = _sheet(batch, batch.normalised, layer), _sheet(batch, batch.outputs, layer)
        gain, by_bias, by_gain, by_shift = own[_GAIN], slopes[_BIAS], slopes[_GAIN], slopes[_SHIFT]
        for state in range(batch.count):
            error, row, output, mean, along = errors[state], normalised[state], outputs[state], _ZERO, _ZERO
            for unit in range(width):
                error[unit] *= np.float32(output[unit] > 0)
            for unit in range(width):
                by_shift[unit] += error[unit]
                by_gain[unit] += error[unit] * row[unit]
            for unit in range(width):
                mean += error[unit] * gain[unit]
                along += error[unit] * gain[unit] * row[unit]
            inverse, mean, along = batch.inverse_spreads[layer, state], mean * share, along * share
            for unit in range(width):
                error[unit] = inverse * (error[unit] * gain[unit] - mean - row[unit] * along)
            add_scaled(by_bias, error, 1.0, width)
        if layer:
            np.dot(_sheet(batch, batch.outputs, layer - 1).T, errors, slopes[_MATRIX:])
            np.dot(errors, own[_MATRIX:].T, _sheet(batch, batch.errors, layer - 1))
    first, errors = 0, _sheet(batch, batch.errors, 0)
    for state in range(batch.count):
        for at in range(first, batch.input_ends[state]):
            add_scaled(gradient[batch.input_rows[at] :], errors[state], batch.inputs[at], batch.widths[0])
        first = batch.input_ends[state]
