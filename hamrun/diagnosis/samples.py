"""What a probe saw, as plain data."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hamlang.machine.instructions import Choose, Report
from hamlang.spelling import spell
from hamlang.values import Value

_QUANTILES = 8


class Site(NamedTuple):
    """A choice, with the `given` lines that hold there. None is the domain's whole state."""

    choice: Choose
    during: Report | None
    after: tuple[Report | None, ...]
    tiled: bool  # or under a network: either tells reals apart more finely than a sample's key does

    @property
    def lines(self) -> tuple[Report | None, ...]:
        return self.during, *self.after


@dataclass
class Sample:
    """One thread's pick at one choice."""

    site: Site
    episode: int  # an index into the probe's
    step: int  # how many that episode had taken
    key: Hashable  # equal where the learner sees the same
    pick: int
    alternatives: int
    readings: Mapping[str, Value]  # by the call of a sensor, as a program would spell it
    earlier: Mapping[Choose, Value]  # the thread's last pick at each choice, in this episode
    inputs: tuple[float, ...] = ()  # a network's
    # For a learner that keeps apart what is earned until a machine with a `given` line returns:
    own_key: Hashable = None  # the key of that part
    returned: int | None = None  # the step at which it returned, if it did


@dataclass
class Episode:
    rewards: list[float] = field(default_factory=list)
    ended: bool = False  # by itself, and not at a limit


@dataclass
class Probe:
    samples: list[Sample] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)

    def by_site(self) -> dict[Site, list[Sample]]:
        groups: dict[Site, list[Sample]] = {}
        for sample in self.samples:
            groups.setdefault(sample.site, []).append(sample)
        return groups


def coarsen_inputs(samples: list[Sample]) -> None:
    """Adds a network's inputs to the keys: whole numbers as they are, and other reals by their quantile."""
    groups: dict[Hashable, list[Sample]] = {}
    for sample in samples:
        if sample.inputs:
            groups.setdefault((sample.site, len(sample.inputs)), []).append(sample)
    for group in groups.values():
        columns = [*map(_cells, np.transpose([sample.inputs for sample in group]))]
        for sample, cells in zip(group, np.transpose(columns).tolist(), strict=True):
            sample.key = sample.key, *cells


def _cells(column: NDArray[np.float64]) -> NDArray[Any]:
    if (column == np.floor(column)).all():
        return column
    return np.sort(column).searchsorted(column) * _QUANTILES // len(column)


def is_named(call: str, lines: Iterable[Report | None]) -> bool:
    return any(spell(source) == call for line in lines if line for source in line.sources)


def varying(samples: list[Sample]) -> list[str]:
    """The sensors that gave more than one reading where the learner saw the same."""
    first: dict[Hashable, Value] = {}
    varied = {
        term
        for sample in samples
        for term, reading in sample.readings.items()
        if first.setdefault((sample.key, term), reading) != reading
    }
    return sorted(varied)
