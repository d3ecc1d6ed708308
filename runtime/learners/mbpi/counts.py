"""A model that counts what has followed each key. It moves real features by regression, or by the domain's rule."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from runtime.learners.mbpi.model import Arrivals, Floats, Integers, Model, Starts, Transitions

_RIDGE = 10.0
"""As if so many more cases had shown no slope, so that a handful cannot send a prediction far afield."""


class Counts(Model):
    """Mean rewards and frequencies for each key. It has nothing to fit, since the transitions are the counts."""

    def fit(self, earlier: Floats | None, effort: float, random: np.random.Generator) -> Floats:
        return np.zeros(0)

    def reward(self, starts: Starts) -> Floats:
        return self._means[0][starts.keys]

    def termination(self, starts: Starts) -> Floats:
        return self._means[1][starts.keys]

    def arrivals(self, starts: Starts, random: np.random.Generator) -> Arrivals:
        """A recorded arrival from the same keys, shifted by what the difference in the start is expected to make."""
        ruled = None
        if self.rule and np.isfinite(starts.snapshots).all():
            ruled = self.rule.predict(self._going.starts.snapshots, self._going.arrivals.snapshots, starts.snapshots)
        like = self._going[self._draw(starts.keys, random, usual_only=bool(ruled))]
        reals = like.arrivals.reals
        if starts.features.size and not (ruled and ruled.features.shape == reals.shape):
            difference = self.standardised(starts) - self.standardised(like.starts)
            for layout in np.unique(like.arrivals.layouts):
                rows = like.arrivals.layouts == layout
                reals[rows] += difference[rows] @ self._slopes(layout)
        if not ruled:
            return replace(like.arrivals, snapshots=np.full_like(starts.snapshots, np.nan))
        reals[:, : ruled.features.shape[1]] = ruled.features
        return replace(like.arrivals, snapshots=ruled.snapshots)

    def standardised(self, starts: Starts) -> Floats:
        centre, spread = self._scale
        return (starts.features - centre) / spread

    @cached_property
    def _scale(self) -> tuple[Floats, Floats]:
        features = self.known.starts.features
        spread = features.std(axis=0)
        return features.mean(axis=0), np.where(spread > 1e-9, spread, 1.0)

    @cached_property
    def _means(self) -> list[Floats]:
        keys = self.known.starts.keys
        return [np.bincount(keys, values) / np.bincount(keys) for values in (self.known.rewards, self.known.ended)]

    @cached_property
    def _going(self) -> Transitions:
        """Those that went on, by key."""
        rows = np.flatnonzero(~self.known.ended)
        return self.known[rows[np.argsort(self.known.starts.keys[rows], kind="stable")]]

    def _draw(self, keys: Integers, random: np.random.Generator, usual_only: bool) -> Integers:
        """A row of `_going` with each key. A rule describes the usual outcome, so it goes with the usual layout."""
        recorded, layouts = self._going.starts.keys, self._going.arrivals.layouts
        rows = np.arange(len(recorded))
        if usual_only:
            kinds, counts = np.unique(layouts, return_counts=True)
            usual = layouts == kinds[counts.argmax()]
            rows = rows[usual | ~np.isin(recorded, recorded[usual])]
        recorded = recorded[rows]
        return rows[random.integers(recorded.searchsorted(keys, "left"), recorded.searchsorted(keys, "right"))]

    def _slopes(self, layout: int) -> Floats:
        """[feature, next real], by ridge regression."""
        cases = self._going[self._going.arrivals.layouts == layout]
        inputs = self.standardised(cases.starts)
        inputs -= inputs.mean(axis=0)
        spread = inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1])
        return np.linalg.solve(spread, inputs.T @ cases.arrivals.reals).astype(float)
