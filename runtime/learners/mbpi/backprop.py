"""A network with one layer of tanh units, trained one case at a time as in the paper.

docs/mbpi.md has the measurement that ruled out a library: these updates are too small and too many for Python.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from runtime.learners.mbpi.model import Floats, Integers
from runtime.native import Ints, RealMatrix, Reals, Struct, entry


@dataclass(frozen=True)
class Network:
    """Views into one vector. Keys are one-hot inputs, and come last so that the vector can grow with them."""

    output: Floats  # [unit], and a bias
    weights: Floats  # [unit, input]
    biases: Floats  # [key, unit]

    @classmethod
    def over(cls, vector: Floats, inputs: int, units: int) -> Network:
        output, weights, biases = np.split(vector, [units + 1, units * (1 + inputs) + 1])
        return cls(output, weights.reshape(units, inputs), biases.reshape(-1, units))

    def __call__(self, inputs: Floats, keys: Integers) -> Floats:
        return np.tanh(inputs @ self.weights.T + self.biases[keys]) @ self.output[:-1] + self.output[-1]

    def train(
        self, inputs: Floats, keys: Integers, targets: Floats, order: Integers, rate: float, logistic: bool
    ) -> None:
        """One step down the gradient for each case in `order`: of half the squared error, or of the log loss."""
        cases = {"inputs": inputs, "keys": keys, "targets": targets, "order": order}
        descend(_Lesson(**vars(self), **cases, rate=rate, logistic=logistic, hidden=np.zeros(len(self.weights))))


class _Lesson(Struct):
    output: Reals
    weights: RealMatrix
    biases: RealMatrix
    inputs: RealMatrix
    keys: Ints
    targets: Reals
    order: Ints
    rate: float
    logistic: bool
    hidden: Reals


@entry
def descend(lesson: _Lesson) -> int:
    output, weights, hidden, (units, width) = lesson.output, lesson.weights, lesson.hidden, lesson.weights.shape
    for case in lesson.order:
        inputs, biases, answer = lesson.inputs[case], lesson.biases[lesson.keys[case]], output[units]
        for unit in range(units):
            total = biases[unit]
            for at in range(width):
                total += weights[unit, at] * inputs[at]
            hidden[unit] = 1 - 2 / (math.exp(2 * total) + 1)  # tanh, at a third of the cost
            answer += output[unit] * hidden[unit]
        step = lesson.rate * (lesson.targets[case] - (1 / (1 + math.exp(-answer)) if lesson.logistic else answer))
        output[units] += step
        for unit in range(units):
            inner = step * output[unit] * (1 - hidden[unit] ** 2)
            output[unit] += step * hidden[unit]
            biases[unit] += inner
            for at in range(width):
                weights[unit, at] += inner * inputs[at]
    return 0
