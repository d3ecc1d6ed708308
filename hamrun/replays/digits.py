"""Printing a choice's values with enough digits to tell the pick from the rest."""

from __future__ import annotations

from collections.abc import Iterator

from runtime.tracing.trace import Alternative, Choice

_FORMATS = (*(f".{places}f" for places in range(3, 7)), *(f"#.{digits}g" for digits in range(3, 18)))
_LONGEST_FIXED = 1e12


def value_format(choice: Choice) -> str:
    """The shortest that serves this choice and all those below it. Values that are not equal never print alike."""
    contests = list(_contests(choice))
    huge = any(abs(value) >= _LONGEST_FIXED for _, values in contests for value in values)
    return next(
        spec
        for spec in _FORMATS
        if not (huge and spec.endswith("f"))
        and all(
            float(format(value, spec)) != float(format(leader, spec))
            for leader, values in contests
            for value in values
            if value != leader
        )
    )


def ties_with_pick(alternative: Alternative, choice: Choice) -> bool:
    picks = [each.value for each in choice.alternatives if each.picked]
    return not alternative.picked and alternative.value is not None and alternative.value in picks


def _contests(choice: Choice) -> Iterator[tuple[float, list[float]]]:
    """At each choice, the value of the pick or else the best, and all its values."""
    valued = [(each.picked, each.value) for each in choice.alternatives if each.value is not None]
    if valued:
        yield max(valued)[1], [value for _, value in valued]
    for each in choice.alternatives:
        if each.then:
            yield from _contests(each.then)
