"""What has followed each entry of the table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from runtime import limits
from runtime.native import Ints, Rows, Struct
from runtime.native.interner import Interner
from runtime.values.table import Table

if TYPE_CHECKING:
    from runtime.native.audit import Audit

NOTHING = 0
"""Ends a linked list. Links are row numbers plus one, so that a fresh row of zeros is an empty list."""


class Situation:
    """A choice as the table sees it: a menu, and the entries whose sum is the value of each leaf."""

    leaves: int  # a range of `leaves`, in the order of the menu
    leaves_end: int
    outcomes: int  # a list of those that lead here
    waiting: bool  # in the queue for a sweep
    next_waiting: int


class Leaf:
    barred: bool  # it would only bring its thread's parent back to the same `parallel`
    floor: int  # the lowest level on the way to it
    departures: int  # from the defaults, beyond the fewest that its situation allows
    terms: int  # a range of `terms`
    terms_end: int


class Term:
    """One slice of a leaf's value."""

    entry: int
    level: int  # the slice holds what is earned from this level of the stack up to `ceiling`
    ceiling: int
    situation: int
    next_of_entry: int


class Tally:
    """An entry's value is `total / count`."""

    count: float
    total: float  # of its rewards, and of each outcome's weight times its worth
    announced: float  # its value when its situations were last told to wait for a sweep
    terms: int  # a list of those that read it


class Outcome:
    """The times that an entry led to one situation, with the stack unwound equally far."""

    entry: int
    level: int
    ceiling: int
    floor: int
    weight: float  # the sum of their discounts
    worth: float  # the entry's part of the situation's value, as its total now has it
    next_of_situation: int


class Model(Struct):
    in_use: bool
    situation_numbers: Interner
    situations: Rows[Situation]
    leaves: Rows[Leaf]
    leaf_count: int
    terms: Rows[Term]
    term_count: int
    tallies: Rows[Tally]  # [entry]
    outcome_numbers: Interner
    outcomes: Rows[Outcome]

    first_waiting: int
    last_waiting: int
    taken: int  # the leaf whose outcome is not yet known, plus one
    surprises: float  # the mean square by which recent outcomes differed from their values
    surprise_count: float

    def __init__(self, in_use: bool) -> None:
        super().__init__(in_use=in_use, situation_numbers=Interner(), outcome_numbers=Interner())

    def audit(self, audit: Audit) -> None:
        """Each list links only to earlier rows, and so ends."""
        count, outcomes = self.situation_numbers.count, self.outcome_numbers.count
        leaves, terms = audit.count("leaf_count", "leaves"), audit.count("term_count", "terms")
        entries = min(len(self.tallies), audit.beside(Table).values_end)
        audit.require("situations", len(self.situations) >= count)
        audit.require("outcomes", len(self.outcomes) >= outcomes)
        firsts = audit.within("situations.leaves", leaves.stop, rows=slice(count))
        ends = audit.within("situations.leaves_end", leaves.stop + 1, firsts + 1, slice(count))
        audit.require("situations.leaves_end", ends - firsts == self.situation_numbers.first_words())
        firsts = audit.within("leaves.terms", terms.stop, rows=leaves)
        audit.within("leaves.terms_end", terms.stop + 1, firsts + 1, leaves)
        audit.within("terms.entry", entries, rows=terms)
        audit.within("terms.situation", count, rows=terms)
        audit.within("outcomes.entry", entries, rows=slice(outcomes))
        audit.within("terms.next_of_entry", np.arange(len(self.terms)) + 1)
        audit.within("outcomes.next_of_situation", np.arange(len(self.outcomes)) + 1)
        audit.within("tallies.terms", terms.stop + 1)
        audit.within("situations.outcomes", outcomes + 1)
        audit.within("situations.next_waiting", count + 1)
        audit.within("last_waiting", count + 1, min(audit.within("first_waiting", count + 1), 1))
        audit.within("taken", leaves.stop + 1)
        audit.finite("tallies.count", "tallies.total", "outcomes.weight", "outcomes.worth", "surprises")


class Planner(Struct):
    """What planning needs and does not save."""

    backups: int
    curiosity: float
    patience: float  # the highest discount for a choice that costs nothing
    most_rows: int
    seen: Interner  # a menu, and the slabs that it was read from
    situations: Ints  # [seen]
    first_leaf: int  # of this decision's situation

    def __init__(self, backups: int, curiosity: float, patience: float) -> None:
        super().__init__(
            backups=backups, curiosity=curiosity, patience=patience, most_rows=limits.MODEL_ROWS, seen=Interner()
        )
