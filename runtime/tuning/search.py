"""CMA-ES over the unit cube, on returns that may be noisy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from cmaes import CMA
from numpy.typing import NDArray

from runtime.saving.decoding import require

Point = NDArray[np.float64]

_FEWEST_CANDIDATES = 8  # The library's own 4, for one real, is soon led astray by noise.
_CONVERGED = 1e-9
_MOST_CONDITION = 1e12
_UNCLEAR, _CLEAR = 2.0, 8.0
"""Ratios of the variance between candidates to what noise alone would give."""
_GROWTH = 1.3
_OUTSIDE = 0.3  # the charge for a standard deviation past a bound, in those of the returns
_PROBE_EVERY = 3  # generations. One round cannot show that there is noise.
_MOST_SHARE = 0.1  # of all the episodes so far, that one generation may take
_LIBRARY_STATE = (
    *("_mean", "_sigma", "_C", "_B", "_D", "_p_sigma", "_pc", "_g"),
    *("_Emean", "_ESigma", "_Vmean", "_VSigma", "_eta_mean", "_eta_Sigma"),
)
"""The fields of `CMA` that change. It can save itself only by pickle, which a run must not hold."""
_OWN_STATE = ("_candidates", "_returns", "_rounds", "_rounds_needed")


class Search:
    """A generation is played in *rounds*, of one episode for each candidate.

    The episodes of a round are meant to share their luck. Rounds are added while noise hides the candidates' order.
    """

    def __init__(self, mean: Point, spread: Point, seed: int, played: int = 0) -> None:
        spread = np.clip(spread, _CONVERGED, 1)
        sigma, size = float(spread.max()), max(_FEWEST_CANDIDATES, CMA(mean, 1.0).population_size)
        # With `lr_adapt`, noise makes it take smaller steps, where it would otherwise narrow its search too soon.
        self._cma = CMA(mean, sigma, population_size=size, cov=np.diag((spread / sigma) ** 2), lr_adapt=True)
        self._seed, self.played = seed, played
        self._rounds_needed = 1.0
        self._begin_generation()

    @property
    def mean(self) -> Point:
        return np.clip(self._cma.mean, 0, 1)

    @property
    def spread(self) -> Point:
        """The standard deviation of the candidates along each axis."""
        return self._cma._sigma * np.sqrt(np.abs(np.diag(self._cma._C)))

    @property
    def candidate(self) -> Point:
        return self._candidates[len(self._returns) % len(self._candidates)].clip(0, 1)

    @property
    def round(self) -> int:
        """A number that only the episodes of the present round have."""
        return self.played - len(self._returns) % len(self._candidates)

    def tell(self, earned: float) -> None:
        """The return of an episode with the present candidate."""
        self._returns.append(earned)
        self.played += 1
        if len(self._returns) >= self._rounds * len(self._candidates):
            self._learn(np.reshape(self._returns, (-1, len(self._candidates))))
            self._begin_generation()

    def _learn(self, returns: Point) -> None:
        means = returns.mean(axis=0)
        if self._has_converged():
            return
        if len(returns) > 1:
            noise = (returns - means - returns.mean(axis=1, keepdims=True) + means.mean()).var() / (len(returns) - 1)
            change = _GROWTH if means.var() < _UNCLEAR * noise else 1 / _GROWTH if means.var() > _CLEAR * noise else 1
            most = _MOST_SHARE * self.played / len(means)
            self._rounds_needed = max(1.0, min(self._rounds_needed * change, most))
        # What lies outside was played at the bound. It is charged for that, or the mean could drift off for good.
        varies, outside = means.min() < means.max(), (self._candidates - self._candidates.clip(0, 1)) / self.spread
        costs = _OUTSIDE * (means.std() if varies else 1) * (outside**2).sum(axis=1) - (means - means.max())
        # Where all tie, as on a plateau, the order says nothing unless the mean has to be brought back inside.
        if varies or (self.mean != self._cma.mean).any():
            self._cma.tell(list(zip(self._candidates, costs.tolist(), strict=True)))

    def _has_converged(self) -> bool:
        """Further steps would be lost in rounding."""
        return bool(self.spread.max() < _CONVERGED or np.linalg.cond(self._cma._C) > _MOST_CONDITION)

    def _begin_generation(self) -> None:
        cma = self._cma
        cma.reseed_rng(int(np.random.SeedSequence([self._seed, self.played]).generate_state(1)[0]))
        self._candidates = np.array([cma.ask() for _ in range(cma.population_size)])
        self._rounds = max(round(self._rounds_needed), 1 + (cma.generation % _PROBE_EVERY == _PROBE_EVERY - 1))
        self._returns: list[float] = []

    def dump(self) -> dict[str, NDArray[Any]]:
        """All of it, for the same version of the library to go on from."""
        return {name[1:]: np.array(getattr(holder, name)) for holder, name in self._fields()}

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        """Undoes `dump`."""
        for holder, name in self._fields():
            old, new, is_list = saved[name[1:]], np.array(getattr(holder, name)), name == "_returns"
            require(old.dtype == new.dtype and (old.ndim == 1 if is_list else old.shape == new.shape))
            require(np.isfinite(old).all())
            setattr(holder, name, old.tolist() if is_list or not old.ndim else old.copy())
        require(self._cma._sigma > 0 and self._cma.generation >= 0)
        require(len(self._returns) < self._rounds * len(self._candidates) and len(self._returns) <= self.played)

    def _fields(self) -> list[tuple[object, str]]:
        return [*((self._cma, name) for name in _LIBRARY_STATE), *((self, name) for name in _OWN_STATE)]
