"""Finding what the learner cannot see although it changes which alternative is best.

That values differ among merged states is not enough: most useful `given` lines merge such states. So the test is
whether a rule that also sees the *clue*, a sensor or an earlier pick, earns more than the best rule that does not.
The probe's picks are random, so their returns compare the two without bias.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hamlang.machine.instructions import Choose
from hamlang.values import Value
from hamrun.diagnosis.samples import Probe, Sample, Site

Integers: TypeAlias = NDArray[np.int64]
Reals: TypeAlias = NDArray[np.float64]

HORIZONS = (1, 3, 8, 64)
"""In steps. A short one has little noise, and a long one sees what pays late."""
FALSE_ALARMS = 0.001
"""The chance of any, over all the tests of one probe."""
_FEWEST_SAMPLES, _MOST_CLASSES, _QUANTILES = 40, 12, (0.25, 0.5, 0.75)


class Crossover(NamedTuple):
    site: Site
    clue: str | Choose  # a call of a sensor, or the choice of the earlier pick
    own: bool  # it is in the reward until the machine with the `given` line returns
    horizon: int
    gain: float  # for each choice, from seeing the clue
    strength: float  # the t statistic of that gain
    samples: Sequence[Sample]


def crossovers(probe: Probe) -> list[Crossover]:
    """Those that chance does not explain, the strongest first."""
    totals = [np.cumsum([0.0, *episode.rewards]) for episode in probe.episodes]
    tests = [test for site, samples in probe.by_site().items() for test in _tests(site, samples, totals)]
    if not (promising := [test for test in tests if test.strength > 3]):  # This spares the import.
        return []
    from scipy.stats import t

    bar = FALSE_ALARMS / len(tests)
    found = [test for test in promising if t.sf(test.strength, len(test.samples) // 2 - 1) < bar]
    return sorted(found, key=lambda test: -test.strength)


def _tests(site: Site, everything: list[Sample], totals: list[Reals]) -> Iterator[Crossover]:
    for own in (True, False):
        samples = [each for each in everything if each.alternatives > 1 and (not own or each.own_key is not None)]
        if len(samples) < _FEWEST_SAMPLES:
            continue
        keys = _numbered([each.own_key if own else each.key for each in samples])
        picks, counts = np.array([(each.pick, each.alternatives) for each in samples]).T
        returns = {horizon: _returns(samples, totals, horizon, own) for horizon in HORIZONS}
        for (clue, classes), horizon in product(_clues(samples, keys, site.tiled), HORIZONS):
            gains = _gains(keys, classes, picks, counts, returns[horizon])
            if (spread := gains.std(ddof=1)) > 0:
                strength = gains.mean() / spread * np.sqrt(len(gains))
                yield Crossover(site, clue, own, horizon, float(gains.mean()), float(strength), samples)


def _returns(samples: list[Sample], totals: list[Reals], horizon: int, own: bool) -> Reals:
    returns = np.empty(len(samples))
    for at, sample in enumerate(samples):
        total = totals[sample.episode]
        end = sample.returned if own and sample.returned is not None else len(total) - 1
        returns[at] = total[min(sample.step + horizon, end)] - total[sample.step]
    return returns


def _clues(samples: list[Sample], keys: Integers, tiled: bool) -> Iterator[tuple[str | Choose, Integers]]:
    """Each that varies under some key, as the class of each sample.

    Tiles resolve more than the keys do, so with those a clue counts only if the key leaves most of it open.
    """
    terms = dict.fromkeys(term for each in samples for term in each.readings)
    choices = dict.fromkeys(choice for each in samples for choice in each.earlier)
    columns: list[tuple[str | Choose, list[Value]]] = [
        *((term, [each.readings.get(term) for each in samples]) for term in terms),
        *((choice, [each.earlier.get(choice) for each in samples]) for choice in choices),
    ]
    for clue, column in columns:
        classes = _classes(column)
        if _misses(keys, classes) > (_misses(0 * keys, classes) / 2 if tiled else 0):
            yield clue, classes


def _misses(keys: Integers, classes: Integers) -> int:
    """How many samples are not in their key's commonest class."""
    pairs, most = _pairs(keys, classes), np.zeros(keys.max() + 1, np.int64)
    np.maximum.at(most, keys, np.bincount(pairs)[pairs])
    return len(keys) - int(most.sum())


def _classes(column: list[Value]) -> Integers:
    classes = _numbered(column)
    if classes.max() < _MOST_CLASSES or not all(isinstance(value, int | float) for value in column):
        return classes
    numbers = np.array(column, float)
    return np.searchsorted(np.quantile(numbers, _QUANTILES, method="lower"), numbers)


def _gains(keys: Integers, classes: Integers, picks: Integers, counts: Integers, returns: Reals) -> Reals:
    """For each sample of the later half, an estimate of what the rule that the earlier half suggests would gain.

    The rule without the clue is fitted on both halves, so that luck is on its side.
    """
    half, cells = len(keys) // 2, _pairs(keys, classes)
    plain = _best(keys, picks, returns, keys.max() + 1)[keys]
    informed = _best(cells[:half], picks[:half], returns[:half], cells.max() + 1)[cells]
    seen = np.bincount(cells[:half], minlength=cells.max() + 1)
    usual = (np.bincount(cells[:half], returns[:half], len(seen)) / np.maximum(seen, 1))[cells]
    agreement = (picks == informed).astype(float) - (picks == plain)
    gains: Reals = np.where(seen[cells] > 0, counts * agreement * (returns - usual), 0.0)
    return gains[half:]


def _best(groups: Integers, picks: Integers, returns: Reals, count: int) -> Integers:
    """Each group's pick with the highest mean return."""
    pairs = _pairs(groups, picks)
    means = (np.bincount(pairs, returns) / np.bincount(pairs))[pairs]
    order = np.lexsort((picks, -means, groups))
    present, first = np.unique(groups[order], return_index=True)
    best = np.zeros(count, np.int64)
    best[present] = picks[order][first]
    return best


def _pairs(first: Integers, second: Integers) -> Integers:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _numbered(values: Sequence[Hashable]) -> Integers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])
