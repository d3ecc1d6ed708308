"""A session's tuned reals: their values in each episode, and what is saved of them."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hamlang import syntax
from hamlang.checked import Checked
from hamlang.naming import Names
from hamlang.operators import between
from hamlang.ranges import Span
from runtime.domains.episode_seeds import next_seed
from runtime.native.random import Stream
from runtime.saving.decoding import decoding, require
from runtime.saving.snapshot import Saved

if TYPE_CHECKING:
    from runtime.tuning.search import Search

KEY = "tuned_reals"
"""Of their part in a run's index, and in its checkpoint."""

_FIRST_SPREAD = 0.25  # of the range
_OWN_STREAM = 3  # A session's are 0 and 1, and selection's is 2.
_SEEDS = 2**31


class _Real(NamedTuple):
    machine: str
    at: str
    component: int | None
    label: str
    span: Span


class Tuner:
    """Until it has learned something, it gives each real its default, or else one at random."""

    def __init__(self, checked: Checked, random: Stream, takes_defaults: bool = True) -> None:
        self._reals, self._random, self._takes_defaults = list(_tuned_reals(checked)), random, takes_defaults
        self._values: list[float] | None = None
        self._spread = np.full(len(self._reals), _FIRST_SPREAD)
        self._search: Search | None = None
        self._seed, self._luck = 0, (-1, 0)

    @property
    def is_searching(self) -> bool:
        return self._search is not None

    def value(self, number: int) -> float:
        """Each is asked for once an episode."""
        span = self._reals[number].span
        if self._search:
            return between(span.low, span.high, self._search.candidate.item(number))
        if self._values:
            return self._values[number]
        if span.default is not None and self._takes_defaults:
            return span.default
        return between(span.low, span.high, next_seed(self._random) / _SEEDS)

    def forget(self, random: Stream) -> None:
        """Makes it play as the untrained program does, by this chance."""
        self._values, self._random, self._takes_defaults = None, random, True

    def start_search(self, seed: int, episodes: int) -> None:
        """From what was learned, or else from the defaults, or else from the middle of each range."""
        from runtime.tuning.search import Search  # The library takes most of a second to load.

        defaults = [real.span.default for real in self._reals]
        values = self._values or defaults
        mean = np.array([_fraction(real.span, value) for real, value in zip(self._reals, values, strict=True)])
        self._seed, self._search = seed, Search(mean, self._spread, seed, episodes)

    def luck(self) -> int:
        """The state of the domain's random numbers for the next episode. Candidates that are compared share it."""
        assert self._search
        if self._luck[0] != (number := self._search.round):
            self._luck = number, Stream.seeded(self._seed, _OWN_STREAM, number).state
        return self._luck[1]

    def tell(self, earned: float) -> None:
        """The return of the episode that has just ended."""
        assert self._search
        self._search.tell(earned)

    def export(self) -> dict[str, Any]:
        """For the index of what was learned."""
        if not self._search:
            return {}
        rows = zip(self._reals, self._search.mean.tolist(), self._search.spread.tolist(), strict=True)
        return {
            KEY: [
                {**_names(real), "value": between(real.span.low, real.span.high, mean), "spread": spread}
                for real, mean, spread in rows
            ]
        }

    def load(self, learned: Saved) -> None:
        if KEY not in learned.index:
            return
        with decoding(learned.index_file, KEY):
            rows = {(row["machine"], row["at"], row["component"]): row for row in learned.index[KEY]}
            saved = [rows[real.machine, real.at, real.component] for real in self._reals]
            values, self._spread = (np.array([row[key] for row in saved], float) for key in ("value", "spread"))
            require(values.shape == self._spread.shape == (len(saved),) and np.isfinite([values, self._spread]).all())
        spans = (real.span for real in self._reals)
        self._values = [
            min(max(value, span.low), span.high) for value, span in zip(values.tolist(), spans, strict=True)
        ]

    def with_search(self, checkpoint: Saved) -> Saved:
        """The checkpoint, with the generation that is under way."""
        if not self._search:
            return checkpoint
        arrays = {f"{KEY}.{name}": array for name, array in self._search.dump().items()}
        return Saved({**checkpoint.index, KEY: version("cmaes")}, checkpoint.arrays | arrays)

    def fits(self, checkpoint: Saved) -> bool:
        return not self._search or checkpoint.index.get(KEY) == version("cmaes")

    def restore(self, checkpoint: Saved) -> None:
        arrays = checkpoint.arrays
        if self._search:
            with decoding(checkpoint.arrays_file, KEY):
                self._search.restore({name.removeprefix(f"{KEY}."): array for name, array in arrays.items()})


def _tuned_reals(checked: Checked) -> Iterator[_Real]:
    """In the order of their numbers."""
    machines = checked.program.machines if checked.ranges else ()
    nodes = ((machine, node) for machine in machines for node in syntax.walk(machine))
    choices = {node.place: (machine, node) for machine, node in nodes if isinstance(node, syntax.Choose)}
    for place, chosen in checked.ranges.items():
        machine, node = choices[place]
        for at, span in enumerate(chosen.spans if chosen.tuned else ()):
            point, label = Names(machine).of_point(node), node.label_in(machine.name)
            yield _Real(machine.name, point, at if chosen.length else None, label, span)


def _names(real: _Real) -> dict[str, Any]:
    return {"machine": real.machine, "at": real.at, "component": real.component, "label": real.label}


def _fraction(span: Span, value: float | None) -> float:
    return 0.5 if value is None or span.low == span.high else (value - span.low) / (span.high - span.low)
