"""Which choices know the sensed reals of their lists by position, since a real's value may never come again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable

from hamlang.machine.instructions import Choose
from hamlang.machine.stacks import Stack, path_of
from hamlang.values import Value, has_real
from runtime import limits


class Position(int):
    """An alternative that stands for whichever real is at this position of a list. It equals no element's key."""

    def __repr__(self) -> str:
        return f"<element {int(self)}>"


class RealLists:
    """All that it knows follows from the alternatives, which are saved, so a resumed run decides as the first did."""

    def __init__(self, count: Callable[[], int], alternative: Callable[[int], tuple[Stack, Value]]) -> None:
        self._count, self._alternative = count, alternative
        self._read: int | None = None  # how many of the alternatives; None until any saved ones are in place
        self._values: defaultdict[Hashable, set[Value]] = defaultdict(set)  # by path: the reals that count by value
        self._by_position: set[Hashable] = set()

    def is_by_position(self, stack: Stack) -> bool:
        if self._read is None:
            self._catch_up()
        return path_of(stack) in self._by_position

    def go_by_position(self, stack: Stack) -> None:
        self._by_position.add(path_of(stack))

    def wants_positions(self, stack: Stack) -> bool:
        """A list that is written out does from the start, unless the run has learned it by value."""
        self._catch_up()
        choice, values = stack[-1].instruction, self._values[path_of(stack)]
        assert isinstance(choice, Choose)
        is_new = choice.is_written_out and not values
        return is_new or len(values) >= limits.LISTED_REALS or self.is_by_position(stack)

    def _catch_up(self) -> None:
        for stack, alternative in map(self._alternative, range(self._read or 0, self._count())):
            if has_real(alternative):
                self._values[path_of(stack)].add(alternative)
            elif isinstance(alternative, Position) and self._read is None:
                self.go_by_position(stack)
        self._read = self._count()
