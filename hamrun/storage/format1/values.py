"""Format 1's table, tiles and counted model, as the tables of format 2. It called a row a slab."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hamlang.machine.abstraction import abstraction
from hamlang.machine.instructions import Label
from hamlang.machine.stacks import Stack
from hamlang.values import Value
from hamrun.storage.format1.fields import Fields, Keys
from runtime.learners.decomposed import slicing as decomposed
from runtime.learners.maxq import slicing as maxq
from runtime.native.tables import Integers, Tables, columns_of, owners, places, starts_of, table_of
from runtime.saving.decoding import require
from runtime.values.slices import Kind, Slice

Alternatives: TypeAlias = Sequence[tuple[Stack, Value]]
_RANKS, _SLOTS, _TERMS, _NARROW = 1 << 20, 1 << 10, 1 << 20, 48


def value_tables(learner: Fields, alternatives: Alternatives, effectors: int) -> Tables:
    table = learner.inside("table")
    slabs, pages = table.keys("slabs"), table.keys("pages")
    blocks = slabs.column(0)
    if "opens" in learner:  # MAXQ's blocks had one column each, and were numbered by slice and rank.
        old_blocks, blocks = np.unique(blocks, return_inverse=True)
        agents, slices = np.zeros_like(old_blocks), _slices(alternatives, is_maxq=True)
        words = Keys(np.ones_like(old_blocks), old_blocks // effectors * _RANKS + old_blocks % effectors)
        head_blocks, columns = np.arange(len(old_blocks)), agents
    else:
        numbers = learner.keys("columns.numbers")
        agents, words, placed = numbers.column(0), numbers.after(1), learner.used("columns.rows", len(numbers.sizes))
        head_blocks, columns, slices = placed["block"], placed["index"], None
        if "model.in_use" in learner:
            agents, slices = agents // _SLOTS, _slices(alternatives, is_maxq=False)
    chosen, firsts = words.words // _RANKS, starts_of(words.sizes)[:-1]
    pieces = [slices[key] if slices else None for key in chosen[firsts].tolist()]
    if slices:
        chosen[firsts] = [piece.alternative for piece in pieces if piece]

    # Nothing said which of a row's keys was the domain's state. That follows from what its block's first head sees.
    keys, state_places = slabs.after(1), np.zeros(len(head_blocks), int)
    heads = dict(zip(head_blocks[::-1].tolist(), range(len(head_blocks) - 1, -1, -1), strict=True))
    for block, row in zip(*np.unique(blocks, return_index=True), strict=True):
        head = heads[block]
        stacks = [alternatives[each][0] for each in chosen[firsts[head] :][: words.sizes[head]]]
        state_places[block] = _state_place(stacks, pieces[head], keys.sizes[row])

    first_entries, first_weights = table.used("slab_rows", len(blocks)), table.used("page_starts", len(pages.sizes))
    page_rows, row = pages.column(0) // _TERMS, owners(keys.sizes)
    widths = np.diff(first_entries, append=table["values_end"])[page_rows]
    require(widths.all())
    kinds = np.array([piece.kind if piece else Kind.WHOLE for piece in pieces], int)
    has_means, has_model = "averages.updates" in learner, "model.in_use" in learner
    surprises, count = (
        float(learner[f"model.{name}"]) if has_model else 0.0 for name in ("surprises", "surprise_count")
    )
    return {
        "heads": table_of(agent=agents, slice=kinds, block=head_blocks, column=columns),
        "head_alternatives": table_of(head=owners(words.sizes), rank=words.words % _RANKS, alternative=chosen),
        "rows": table_of(block=blocks, first_entry=first_entries),
        "row_keys": table_of(row=row, key=keys.words, is_state=places(keys.sizes) == state_places[blocks[row]]),
        "values": table.used("values", "values_end"),
        "visits": table.used("visits", "values_end"),
        # One visit was proof enough against a default, and only the planner kept its surprises.
        "evidence": table_of(proof=[1], surprises=surprises * count, surprise_count=count, remembered=15.0),
        "pages": table_of(
            row=page_rows,
            feature=pages.column(0) % _TERMS,
            tile=pages.column(1),
            first_weight=first_weights,
            cells=np.diff(first_weights, append=table["weights_end"]) // widths,
            by_cell=widths > _NARROW,
        ),
        "weights": table.used("weights", "weights_end"),
        "mean_weights": learner.used("averages.weights", "averages.weights_end")
        if has_means
        else np.zeros(0, np.float32),
        "averaging": table_of(
            **{name: [int(learner[f"averages.{name}"]) if has_means else 0] for name in ("updates", "folded_at")}
        ),
    }


def _slices(alternatives: Alternatives, is_maxq: bool) -> list[Slice | None]:
    """Slices were numbered as they were met: Qc, Qr, and then Qe or MAXQ's second Qc.

    Where MAXQ shared an action's Qr, the alternative's own Qr had taken a number first, which nothing used.
    Which alternatives share a slice follows from the language, so today's `cut` says. If its rules ever change, the old
    ones must be copied here: the samples' tests will then fail.
    """
    found: dict[Hashable, Slice | None] = {}
    for number, (stack, alternative) in enumerate(alternatives):
        cut = (maxq if is_maxq else decomposed).cut(stack, alternative)
        for piece, sharing in sorted(cut, key=lambda each: each[0].kind == Kind.INNER_COMPLETION):
            if piece.kind == Kind.REWARD:
                found.setdefault((piece.kind, cut[0][1]), None)
            if not found.get((piece.kind, sharing)):
                found[piece.kind, sharing] = piece._replace(alternative=number)
    return list(found.values())


def _state_place(stacks: Sequence[Stack], piece: Slice | None, key_count: int) -> int:
    """Only those who read a run use it. Readings of one `given` line that must be equal had one key between them."""
    seen: list[tuple[Label, int, int] | None] = []
    for runner, stack in enumerate(stacks[:1] if piece else stacks):
        during, *after = abstraction(stack).lines
        lines = [
            (line[1], runner, line[0]) if line else None for line in (during, *sorted(after, key=lambda line: not line))
        ]
        seen += lines[piece.first_part : piece.part_end] if piece else lines
    if None not in seen:
        return -1
    if not any(seen[seen.index(None) :]):
        return key_count - 1
    merged = (list(dict.fromkeys(line and line[:size] for line in seen)) for size in (3, 2, 1))
    return next((keys.index(None) for keys in merged if len(keys) <= key_count), 0)


def model_tables(model: Fields, values: NDArray[Any]) -> Tables:
    """A state was numbered by its count of leaves, and then each one's option, floor, departures and entries.

    Weights held their discounts already, so no steps are left to discount. There was no optimism.
    """
    keys, outcome_keys = model.keys("situation_numbers"), model.keys("outcome_numbers")
    states, leaves = model.used("situations", len(keys.sizes)), model.used("leaves", "leaf_count")
    sizes, outcomes = leaves["terms_end"] - leaves["terms"], model.used("outcomes", len(outcome_keys.sizes))
    for counts, total in (keys.column(0), len(leaves)), (sizes, model["term_count"]):
        require((counts > 0).all() and counts.sum() == total)
    described = Keys(3 + sizes, keys.after(1).words)
    tallies = columns_of(model["tallies"], len(values), "count", "total", "announced")
    tallies = {name: np.pad(column, (0, len(values) - len(column))) for name, column in tallies.items()}
    onward = np.bincount(outcomes["entry"], outcomes["weight"] * outcomes["worth"], len(values))
    zeros = "cut_rate longest hazard hope hoped_at choices stakes streak best_streak paid_level charged_level"
    return {
        "model": table_of(is_full=[not model["in_use"]], familiar=1.0, **dict.fromkeys(zeros.split(), 0.0)),
        "model_states": table_of(ticket=_tickets(states["next_waiting"], int(model["first_waiting"])), starts=0),
        "model_leaves": table_of(
            state=owners(keys.column(0)),
            alternative=described.column(0),
            barred=leaves["barred"],
            floor=leaves["floor"],
            departures=described.column(2) >> 1,
        ),
        "model_terms": table_of(
            leaf=owners(sizes), **columns_of(model["terms"], sizes.sum(), "entry", "level", "ceiling")
        ),
        "model_tallies": table_of(**tallies, steps=0.0, rewards=tallies["total"] - onward, value=values),
        "model_outcomes": table_of(
            entry=outcomes["entry"],
            state=outcome_keys.column(1) >> 33,
            **columns_of(outcomes, len(outcomes), "level", "ceiling", "floor", "weight"),
            value=outcomes["worth"],
        ),
    }


def _tickets(links: Integers, first: int) -> Integers:
    """The queue was a linked list of row numbers plus one."""
    tickets, ticket = np.zeros(len(links), int), 1
    while first > 0 and not tickets[first - 1]:
        tickets[first - 1], first, ticket = ticket, links[first - 1], ticket + 1
    return tickets
