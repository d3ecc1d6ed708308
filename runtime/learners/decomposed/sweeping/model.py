"""What has followed each entry of the table."""

from __future__ import annotations

from typing import Any

import numpy as np

from runtime import limits
from runtime.decisions.decision import TOP_LEVEL
from runtime.native import Rows, compiled, entry, inlined, reserve
from runtime.native.audit import LARGEST
from runtime.native.interner import Interner, begin, intern, intern_pair, push
from runtime.native.tables import SavedTables, Tables, Tabulated, columns_of, fill, owners, starts_of, table_of
from runtime.values.table import Table

NOTHING = 0
"""Ends a linked list. Links are row numbers plus one, so that a fresh row of zeros is an empty list."""


class ModelState:
    """A choice as the table sees it: a menu, and the entries whose sum is the value of each leaf."""

    leaves: int  # a range of `leaves`, in the order of the menu
    leaves_end: int
    starts: int  # how many episodes have begun here
    outcomes: int  # a list of those that lead here
    ticket: int  # while it waits for a sweep, a number that rises along the queue; else 0
    next_waiting: int


class Leaf:
    alternative: int
    barred: bool  # it would only bring its thread's parent back to the same `parallel`
    floor: int  # the lowest level on the way to it
    departures: int  # from the defaults
    fewest: int  # that its state allows
    terms: int  # a range of `terms`
    terms_end: int


class LeafTerm:
    """One slice of a leaf's value."""

    entry: int
    level: int  # the slice holds what is earned from this level of the stack up to `ceiling`
    ceiling: int
    state: int
    next_of_entry: int


class Tally:
    count: float
    steps: float  # from its choices to the next
    rewards: float
    total: float  # of those, and of each outcome's weight times its value
    announced: float  # its value when its states were last told to wait for a sweep
    terms: int  # a list of those that read it
    level: int  # of the first of them


class Successor:
    """The times that an entry led to one state, with the stack unwound equally far."""

    entry: int
    state: int
    level: int
    ceiling: int
    floor: int
    weight: float  # the sum of their discounts
    value: float  # the entry's part of the state's value, as its total now has it
    next_of_state: int


_SAVED = {
    "leaves": ("alternative", "barred", "floor", "departures"),
    "terms": ("entry", "level", "ceiling"),
    "tallies": ("count", "steps", "rewards", "total", "announced"),
    "outcomes": ("entry", "state", "level", "ceiling", "floor", "weight", "value"),
}
"""The fields that a run keeps. The links are made again."""
_SCALARS = (
    "cut_rate",
    "longest",
    "hazard",
    "hope",
    "familiar",
    "hoped_at",
    "choices",
    "stakes",
    "streak",
    "best_streak",
    "paid_level",
    "charged_level",
)


class CountedModel(Tabulated):
    table: Table
    most_rows: int
    is_full: bool
    state_numbers: Interner
    states: Rows[ModelState]
    leaves: Rows[Leaf]
    leaf_count: int
    terms: Rows[LeafTerm]
    term_count: int
    tallies: Rows[Tally]  # [entry]
    outcome_numbers: Interner
    outcomes: Rows[Successor]

    first_waiting: int
    last_waiting: int
    tolerance: float  # a change of value that is too small to pass on
    initial_q: float
    proof: int  # the tries that an alternative to a default needs for sweeps to count on it
    cut_rate: float  # the share of all steps that were cut
    hazard: float  # what training takes for that
    longest: float  # the steps at which episodes are cut

    # For `optimism`:
    hope: float
    hoped: float  # the weight of that imagined outcome, for an entry that has barely been tried
    familiar: float  # the count at which the weight has fallen to 0
    hoped_at: float  # the count of choices when these were set
    choices: float
    stakes: float  # the sum of the rewards' sizes
    streak: float  # the most that has been earned from some point of this episode until now
    best_streak: float
    paid_level: float  # the deepest slice that has earned more than 0
    charged_level: float  # and less

    def __init__(self, table: Table, **fields: Any) -> None:
        interners = {"state_numbers": Interner(), "outcome_numbers": Interner()}
        super().__init__(table=table, most_rows=limits.MODEL_ROWS, familiar=1, **interners, **fields)

    def export(self) -> Tables:
        self.grow("tallies", self.table.entry_count)
        states, leaves = np.asarray(self.states)[: self.state_numbers.count], np.asarray(self.leaves)[: self.leaf_count]
        counts = self.leaf_count, self.term_count, self.table.entry_count, self.outcome_numbers.count
        own = {name: columns_of(getattr(self, name), n, *_SAVED[name]) for name, n in zip(_SAVED, counts, strict=True)}
        return self.table.export() | {
            "model": table_of(is_full=[self.is_full], **{name: getattr(self, name) for name in _SCALARS}),
            "model_states": table_of(ticket=states["ticket"], starts=states["starts"]),
            "model_leaves": table_of(state=owners(states["leaves_end"] - states["leaves"]), **own["leaves"]),
            "model_terms": table_of(leaf=owners(leaves["terms_end"] - leaves["terms"]), **own["terms"]),
            "model_tallies": table_of(**own["tallies"], value=self.table.values[: self.table.entry_count]),
            "model_outcomes": table_of(**own["outcomes"]),
        }

    def load(self, saved: SavedTables) -> None:
        self.table.load(saved)
        self.is_full = bool(saved.integers("model:is_full").any())
        for name in _SCALARS:
            setattr(self, name, saved.reals(f"model:{name}").sum())
        saved.require("model", self.familiar >= 1 and self.hazard >= 0 and self.cut_rate >= 0)
        saved.require("model_tallies", saved.count("model_tallies") == self.table.entry_count)
        self.table.values = saved.reals("model_tallies:value")
        tickets = saved.integers("model_states:ticket", LARGEST)
        leaves = starts_of(saved.sizes("model_leaves:state", len(tickets), least=1))
        terms = starts_of(saved.sizes("model_terms:leaf", leaves[-1], least=1))
        fill(
            self,
            "states",
            leaves=leaves[:-1],
            leaves_end=leaves[1:],
            ticket=tickets,
            starts=saved.integers("model_states:starts", LARGEST),
        )
        fill(self, "leaves", terms=terms[:-1], terms_end=terms[1:])
        ends = {"alternative": saved.count("alternatives"), "entry": self.table.entry_count, "state": len(tickets)}
        for name, fields in _SAVED.items():
            for field in fields:
                column, is_real = f"model_{name}:{field}", vars(self)[name].dtype[field].kind == "f"
                read = saved.reals(column) if is_real else saved.integers(column, ends.get(field, 2 * TOP_LEVEL))
                fill(self, name, **{field: read})
        saved.require("model_outcomes", _link_all(self, len(tickets), saved.count("model_outcomes")))
        if len(queue := np.argsort(tickets)[np.count_nonzero(tickets == 0) :]):
            vars(self)["states"]["next_waiting"][queue[:-1]] = queue[1:] + 1
            self.first_waiting, self.last_waiting = queue[0] + 1, queue[-1] + 1


@compiled
def intern_state(model: CountedModel, first_leaf: int, leaves_end: int) -> int:
    """The state with these leaves, which lie just past those in use. They are kept if it is new."""
    numbers, fewest = model.state_numbers, TOP_LEVEL
    begin(numbers)
    for at in range(first_leaf, leaves_end):
        leaf = model.leaves[at]
        fewest = fewest if leaf.barred else min(fewest, leaf.departures)
        push(numbers, ((leaf.alternative << 11 | leaf.floor) << 11 | leaf.departures) << 1 | leaf.barred)
        for each in range(leaf.terms, leaf.terms_end):
            push(numbers, model.terms[each].entry)
    known, number = numbers.count, intern(numbers)
    if number == known:
        reserve(model, "states", number + 1)
        model.states[number].leaves, model.states[number].leaves_end = first_leaf, leaves_end
        for at in range(first_leaf, leaves_end):
            model.leaves[at].fewest = fewest
        for at in range(model.term_count, model.leaves[leaves_end - 1].terms_end):
            term, tally = model.terms[at], model.tallies[model.terms[at].entry]
            tally.level = term.level if tally.terms == NOTHING else tally.level
            term.state, term.next_of_entry, tally.terms = number, tally.terms, at + 1
        model.leaf_count, model.term_count = leaves_end, model.leaves[leaves_end - 1].terms_end
    return number


@inlined
def outcome_of(model: CountedModel, entry: int, state: int, level: int, ceiling: int, floor: int) -> Successor:
    known = model.outcome_numbers.count
    number = intern_pair(model.outcome_numbers, entry, ((state << 11 | level) << 11 | ceiling) << 11 | floor)
    if number == known:
        reserve(model, "outcomes", number + 1)
        new = model.outcomes[number]
        new.entry, new.state, new.level, new.ceiling, new.floor = entry, state, level, ceiling, floor
        new.next_of_state, model.states[state].outcomes = model.states[state].outcomes, number + 1
    return model.outcomes[number]


@entry
def _link_all(model: CountedModel, states: int, outcomes: int) -> int:
    """Meets the loaded rows in their order, which rebuilds the lists. Returns whether no two were the same."""
    for number in range(states):
        if intern_state(model, model.states[number].leaves, model.states[number].leaves_end) != number:
            return False
    for number in range(outcomes):
        own = model.outcomes[number]
        outcome_of(model, own.entry, own.state, own.level, own.ceiling, own.floor)
    return model.outcome_numbers.count == outcomes
