"""Where a fault is, and how it is shown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

_CALLS_AT_EACH_END = 8


@dataclass(frozen=True, eq=False)
class Source:
    """One file of a program. `name` is the path that messages show; `text` ends its lines with a bare newline."""

    name: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(frozen=True)
class Place:
    """A character in a source. Lines and columns count from 1."""

    source: Source
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line, and a caret under the column."""
        text = self.source.lines[self.line - 1]
        margin = "".join(character if character == "\t" else " " for character in text[: self.column - 1])
        return f"    {text}\n    {margin}^"


class HamError(Exception):
    """A fault in the user's program, settings or files. It prints as the whole message that the user sees."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place
        self.calls: tuple[tuple[str, str, Place], ...] = ()
        """At run time, how the program got there: each machine with its caller and the call, innermost first."""

    def __str__(self) -> str:
        if not self.place:
            return self.message
        return "\n".join([f"{self.place}: {self.message}", self.place.excerpt(), *self._call_lines()])

    def _call_lines(self) -> list[str]:
        lines = []
        for (callee, caller, place), repeats in groupby(self.calls):
            count = len(list(repeats))
            lines.append(f"  in {callee}, called by {caller} at {place}" + f" ({count:,} times)" * (count > 1))
        if len(lines) > 2 * _CALLS_AT_EACH_END + 1:
            lines[_CALLS_AT_EACH_END:-_CALLS_AT_EACH_END] = ["  ..."]
        return lines

    def at(self, place: Place | None) -> HamError:
        """This fault, located at `place` unless it already knows better."""
        self.place = self.place or place
        return self


class CheckError(HamError):
    """All the faults that were found in a program without running it."""

    def __init__(self, faults: Sequence[HamError]) -> None:
        super().__init__(faults[0].message, faults[0].place)
        self.args = (faults,)
        self.faults = tuple(faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `name`: the nearest known one, if any is near."""
    from difflib import get_close_matches  # Only a faulty program pays for it.

    spellings = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), spellings, n=1)
    return f"; did you mean '{spellings[nearest[0]]}'?" if nearest else ""


def in_order(faults: Iterable[HamError]) -> tuple[HamError, ...]:
    """The faults by file, line and column, each said once."""

    def position(fault: HamError) -> tuple[str, int, int]:
        return (fault.place.source.name, fault.place.line, fault.place.column) if fault.place else ("", 0, 0)

    return tuple(sorted({(fault.place, fault.message): fault for fault in faults}.values(), key=position))
