"""`random` and `numpy.random`, for a domain that draws from them. They are seeded for it, and the caller's are kept."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from runtime.domains.episode_seeds import global_seed, run_seeds

if TYPE_CHECKING:
    from runtime.native.random import Stream

_CHECKS = 256
"""Episodes between two seedings, for a domain that has drawn nothing."""
_DRAWS = -1


class GlobalGenerators:
    """Once a domain has drawn from them, each episode seeds them with its own seed.

    Seeding costs as much as a step, and most domains never draw. So until then an episode only checks that the next
    number of each generator is the one expected.
    """

    def __init__(self) -> None:
        self._own: np.random.MT19937 | None = None
        self._callers: tuple[Any, Any, Any] | None = None
        self._seed, self._left = 0, 0  # the last seed, and the checks until the next seeding; or _DRAWS
        self._expected: list[tuple[float, float]] = []  # by checks left

    def seed(self, seed: int) -> None:
        """They are the domain's from now until `give_back`."""
        self._left = _DRAWS
        self._take(seed)

    def give_back(self) -> None:
        if self._callers:
            (python, bits, numpy), self._callers, self._left = self._callers, None, 0
            random.setstate(python)
            set_bit_generator(bits)
            if numpy["has_gauss"]:  # Changing the bit generator drops the spare one of a pair of normal numbers.
                np.random.set_state(numpy)

    def begin_episode(self, stream: Stream) -> None:
        if self._left > 0:
            if self._callers is None:  # The run has just been resumed.
                self._expect(self._seed, self._left)
            self._left = self._left - 1 if _draw() == self._expected[-self._left] else _DRAWS
        if self._left == _DRAWS:
            self._take(global_seed(stream))
        elif self._left == 0:
            self._expect(global_seed(stream), _CHECKS)

    def snapshot(self) -> list[int]:
        """What a resumed run needs in order to go on alike. Before the first episode, nothing."""
        left = self._left
        if left > 0 and self._callers:
            python, numpy = random.getstate(), np.random.get_state()
            left = left if _draw() == self._expected[-left] else _DRAWS
            random.setstate(python)
            np.random.set_state(numpy)
        return [self._seed, left] if left else []

    def restore(self, seed: int, left: int) -> None:
        if not (0 <= seed < 2**32 and _DRAWS <= left <= _CHECKS):
            raise ValueError("not a state of the global generators")
        self._seed, self._left = seed, left

    def _take(self, seed: int) -> None:
        if self._callers is None:
            self._callers = random.getstate(), get_bit_generator(), np.random.get_state(legacy=False)
            self._own = self._own or np.random.MT19937(0)
            set_bit_generator(self._own)
        random.seed(seed)
        np.random.seed(seed)

    def _expect(self, seed: int, left: int) -> None:
        self._take(seed)
        self._expected = list(
            zip([random.random() for _ in range(_CHECKS)], np.random.rand(_CHECKS).tolist(), strict=True)
        )
        self._take(seed)
        for _ in range(_CHECKS - left):
            _draw()
        self._seed, self._left = seed, left


def _draw() -> tuple[float, float]:
    return random.random(), np.random.random()


@contextmanager
def fixed_chance(seed: int | None = None) -> Iterator[None]:
    """Around code outside any episode. A constructor that draws a maze then draws the same one throughout a run."""
    generators = GlobalGenerators()
    generators.seed(run_seeds[-1] % 2**32 if seed is None else seed)
    try:
        yield
    finally:
        generators.give_back()
