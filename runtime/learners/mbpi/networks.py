"""The paper's model: for each leaf, one network for the reward and one for termination."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from runtime.learners.mbpi.counts import Counts
from runtime.learners.mbpi.model import Floats, Starts

if TYPE_CHECKING:
    from runtime.learners.mbpi.backprop import Network  # loads numba, which checking the option `model` must not


class Networks(Counts):
    """A leaf that sees no reals has nothing for a network to generalise over, and keeps to its counts."""

    def fit(self, earlier: Floats | None, effort: float, random: np.random.Generator) -> Floats:
        """Each network goes on from its earlier weights."""
        known, options = self.known, self.options
        if not self._width:
            return super().fit(earlier, effort, random)
        parameters = self._grown(earlier, random)
        reward, termination = self._networks_in(parameters)
        inputs, keys = self.standardised(known.starts), known.starts.keys

        mean, spread = self._reward_scale
        order = random.integers(len(known), size=round(effort * options.reward_updates))
        reward.train(inputs, keys, (known.rewards - mean) / (spread or 1), order, options.reward_rate, logistic=False)

        if self._ends_sometimes:  # Endings and the rest are drawn equally often.
            count = round(effort * options.termination_updates)
            ending, going = (random.choice(np.flatnonzero(rows), count) for rows in (known.ended, ~known.ended))
            order = np.where(random.random(count) < 0.5, ending, going)
            termination.train(inputs, keys, known.ended.astype(float), order, options.termination_rate, logistic=True)
        return parameters

    def reward(self, starts: Starts) -> Floats:
        if not self._width:
            return super().reward(starts)
        mean, spread = self._reward_scale
        return mean + spread * self._networks[0](self.standardised(starts), starts.keys)

    def termination(self, starts: Starts) -> Floats:
        if not (self._width and self._ends_sometimes):
            return super().termination(starts)
        return (self._networks[1](self.standardised(starts), starts.keys) > 0).astype(float)

    @property
    def _width(self) -> int:
        return self.known.starts.features.shape[1]

    @cached_property
    def _ends_sometimes(self) -> bool:
        return bool(self.known.ended.any() and not self.known.ended.all())

    @cached_property
    def _reward_scale(self) -> tuple[float, float]:
        return float(self.known.rewards.mean()), float(self.known.rewards.std())

    @cached_property
    def _networks(self) -> tuple[Network, Network]:
        return self._networks_in(self.parameters)

    def _networks_in(self, parameters: Floats) -> tuple[Network, Network]:
        from runtime.learners.mbpi.backprop import Network

        first, second = self.options.reward_hidden, self.options.termination_hidden
        # Each has one output bias, and the rest of the vector is theirs in proportion to their units.
        split = (len(parameters) - 2) * first // (first + second) + 1
        return Network.over(parameters[:split], self._width, first), Network.over(
            parameters[split:], self._width, second
        )

    def _grown(self, earlier: Floats | None, random: np.random.Generator) -> Floats:
        """Small random weights, with the earlier ones in their places."""
        units = self.options.reward_hidden + self.options.termination_hidden
        size = units * (1 + self._width + self.known.starts.keys.max() + 1) + 2
        parameters = random.uniform(-1, 1, size) / math.sqrt(self._width + 1)
        if earlier is not None:
            for new, old in zip(self._networks_in(parameters), self._networks_in(earlier), strict=True):
                new.output[:], new.weights[:], new.biases[: len(old.biases)] = old.output, old.weights, old.biases
        return parameters
