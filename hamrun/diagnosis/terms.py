"""Spelling the `given` line that a finding suggests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hamlang.values import has_real
from hamrun.diagnosis.samples import Sample


def as_terms(calls: Iterable[str], samples: Sequence[Sample]) -> str:
    """These calls of sensors as terms, with tiles over the range that a real was seen to have."""
    terms = []
    for call in calls:
        readings = [sample.readings[call] for sample in samples if call in sample.readings]
        if not any(map(has_real, readings)):
            terms.append(call)
        elif numbers := [reading for reading in readings if isinstance(reading, int | float)]:
            terms.append(f"tiles({call}, low={min(numbers):.3g}, high={max(numbers):.3g})")
        else:
            terms.append(f"tiles({call}[...], low=..., high=...)")
    return ", ".join(terms)
