"""Spelling the `given` line that a finding suggests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hamlang.values import has_real
from hamrun.diagnosis.samples import Sample


def as_terms(calls: Iterable[str], samples: Sequence[Sample], in_tiles: bool) -> str:
    """These calls of sensors as terms. `in_tiles`, a single real has tiles over the range that it was seen to have."""
    terms = []
    for call in calls:
        readings = [sample.readings[call] for sample in samples if call in sample.readings]
        numbers = [reading for reading in readings if isinstance(reading, int | float)]
        is_tiled = in_tiles and any(map(has_real, numbers))
        terms.append(f"tiles({call}, low={min(numbers):.3g}, high={max(numbers):.3g})" if is_tiled else call)
    return ", ".join(terms)
