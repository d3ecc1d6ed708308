"""A hash table that numbers lists of integers 0, 1, 2, ... in the order in which it first sees them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from runtime.native.arrays import Ints, Rows, dtype_of
from runtime.native.audit import Audit
from runtime.native.compiler import compiled, entry, inlined
from runtime.native.structs import Struct, reserve
from runtime.native.tables import starts_of

MISSING = -1
_MOST_RECENT = 1 << 14


class Recent:
    """A pair that `recall_pair` has found."""

    first: int
    second: int
    following: int  # its number plus one, or zero


class Interner(Struct, forward=True):
    """Spell a key with `begin` and `push`, then `find` or `intern` it. It is new if its number is the old `count`."""

    count: int
    words: Ints  # every key, and after them the one that is being spelled
    starts: Ints  # [number], and one more
    slots: Ints  # open addressing: a number plus one, or zero
    end: int
    recent: Rows[Recent]  # never saved

    def __init__(self) -> None:
        recent = np.zeros(1, dtype_of(Recent))
        super().__init__(words=np.zeros(16), starts=np.zeros(16), slots=np.zeros(16), recent=recent)

    def _leaves(self, prefix: str = "") -> Iterator[tuple[str, Struct, str]]:
        return (leaf for leaf in super()._leaves(prefix) if leaf[2] != "recent")

    def key(self, number: int) -> list[int]:
        return self.words[self.starts[number] : self.starts[number + 1]].tolist()

    def split(self, leading: int = 1) -> tuple[Ints, Ints, Ints]:
        """The `leading` words of each key, as [word, key]; how many follow those in each; and all that follow."""
        starts = self.starts[: self.count + 1]
        first = starts[:-1] + np.arange(leading)[:, None]
        return self.words[first], np.diff(starts) - leading, np.delete(self.words[: starts[-1]], first.ravel())

    def join(self, leading: Sequence[Ints], sizes: Ints, following: Ints) -> None:
        """Undoes `split`, in a table that is still empty."""
        self.count, self.starts = len(sizes), starts_of(sizes + len(leading))
        self.words, follows = np.zeros(self.starts[-1], np.int64), np.ones(self.starts[-1], bool)
        for at, words in enumerate(leading):
            self.words[self.starts[:-1] + at], follows[self.starts[:-1] + at] = words, False
        self.words[follows] = following
        self.slots = np.zeros(max(16, 1 << (2 * self.count).bit_length()), np.int64)
        _place_all(self)

    def audit(self, audit: Audit) -> None:
        count = int(audit.within("count", min(len(self.starts), len(self.slots) // 2 + 1)))
        audit.count("end", "words")
        audit.require("starts", np.diff(audit.within("starts", len(self.words) + 1, rows=slice(count + 1))) >= 0)
        audit.require("slots", len(self.slots).bit_count() == 1)
        audit.require("slots", np.count_nonzero(audit.within("slots", count + 1)) == count)


@inlined
def begin(table: Interner) -> None:
    table.end = table.starts[table.count]


@inlined
def push(table: Interner, word: int) -> None:
    end = table.end
    reserve(table, "words", end + 1)
    table.words[end] = word
    table.end = end + 1


@inlined
def mixed(digest: int, word: int) -> int:
    """A running hash. Unsigned, because LLVM assumes that signed integers never wrap."""
    bits = (np.uint64(digest) ^ np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return int(np.int64(bits ^ (bits >> np.uint64(32))))


@compiled
def _slot(table: Interner, start: int, end: int) -> int:
    """Where the key `words[start:end]` is, or would go."""
    words, starts, slots = table.words, table.starts, table.slots
    digest = 0
    for at in range(start, end):
        digest = mixed(digest, words[at])
    mask = len(slots) - 1
    slot = digest & mask
    while slots[slot]:
        following = slots[slot]
        other, at = starts[following - 1], start
        if starts[following] - other == end - start:
            while at < end and words[at] == words[other + at - start]:
                at += 1
            if at == end:
                break
        slot = (slot + 1) & mask
    return slot


@inlined
def find(table: Interner) -> int:
    return table.slots[_slot(table, table.starts[table.count], table.end)] - 1


@inlined
def intern(table: Interner) -> int:
    number = find(table)
    return number if number != MISSING else _add(table)


@inlined
def find_pair(table: Interner, first: int, second: int) -> int:
    """`find` for a key of two words, with no need to spell it. The hottest keys are of this kind."""
    mask = len(table.slots) - 1
    slot = mixed(mixed(0, first), second) & mask
    while True:
        number = table.slots[slot] - 1
        if number == MISSING:
            return MISSING
        at = table.starts[number]
        if table.starts[number + 1] == at + 2 and table.words[at] == first and table.words[at + 1] == second:
            return number
        slot = (slot + 1) & mask


@inlined
def recall_pair(table: Interner, first: int, second: int) -> int:
    """`find_pair` in one read from memory, for the same few keys. The table may not be cleared or restored later."""
    recent = _recent(table, first, second)
    if recent.following and recent.first == first and recent.second == second:
        return recent.following - 1
    return _find_and_keep(table, first, second)


@inlined
def _recent(table: Interner, first: int, second: int) -> Recent:
    return table.recent[(mixed(0, second) + first) & (len(table.recent) - 1)]


@compiled
def _find_and_keep(table: Interner, first: int, second: int) -> int:
    number = find_pair(table, first, second)
    if number != MISSING:
        reserve(table, "recent", min(4 * len(table.slots), _MOST_RECENT))
        recent = _recent(table, first, second)
        recent.first, recent.second, recent.following = first, second, number + 1
    return number


@compiled
def intern_pair(table: Interner, first: int, second: int) -> int:
    number = find_pair(table, first, second)
    if number != MISSING:
        return number
    begin(table)
    push(table, first)
    push(table, second)
    return _add(table)


@compiled
def _add(table: Interner) -> int:
    number = first_unplaced = table.count
    table.count += 1
    reserve(table, "starts", table.count + 1)
    table.starts[table.count] = table.end
    if 2 * table.count > len(table.slots):
        reserve(table, "slots", 2 * len(table.slots))
        _empty_slots(table)
        first_unplaced = 0
    _place(table, first_unplaced)
    return number


@inlined
def _place(table: Interner, first: int) -> None:
    for each in range(first, table.count):
        table.slots[_slot(table, table.starts[each], table.starts[each + 1])] = each + 1


@entry
def _place_all(table: Interner) -> None:
    _place(table, 0)


@inlined
def clear(table: Interner) -> None:
    table.count = 0
    _empty_slots(table)


@inlined
def _empty_slots(table: Interner) -> None:
    for slot in range(len(table.slots)):
        table.slots[slot] = 0
