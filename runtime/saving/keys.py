"""The engine's numbers for alternatives and for the keys of states, as tables. Each row keeps its number."""

from __future__ import annotations

import numpy as np

from runtime.cache.cells import REAL, SYMBOL
from runtime.engine.state import Numbering
from runtime.native.tables import Integers, SavedTables, Tables, owners, starts_of, table_of

_KINDS = np.array(["l", "t", "r", "b", "i"])
"""By a cell's tag: a list, whose elements follow its length; a text; a real; a boolean; an integer."""


def export_keys(numbering: Numbering, state_size: int) -> Tables:
    (m,), sizes, words = numbering.alternatives.split()
    is_written = sizes == 1  # Its one word is its position. Otherwise it is an element of a list.
    positions = np.where(is_written, words[starts_of(sizes)[:-1]], -1)
    (alternatives, arrivals), _, _ = numbering.discovered.split(2)
    return {
        "alternatives": table_of(machine_state=m, position=positions),
        "elements": _cells("alternative", sizes * ~is_written, words[~np.repeat(is_written, sizes)]),
        "given_values": _cells("key", *numbering.keys.split(0)[1:]),
        "given_sizes": numbering.keys.split(0)[1] // 2,
        "states": numbering.states.split(0)[2].reshape(numbering.states.count, state_size),
        "seen_rules": table_of(alternative=alternatives, machine_state=arrivals),
    }


def load_keys(numbering: Numbering, saved: SavedTables, machine_states: int, texts: int, state_size: int) -> None:
    m, positions = saved.integers("alternatives:machine_state", machine_states), saved.integers("alternatives:position")
    sizes = 2 * saved.sizes("elements:alternative", len(m))
    saved.require("alternatives:position", np.where(sizes > 0, positions == -1, positions >= 0))
    words = np.insert(_words(saved, "elements", texts), starts_of(sizes)[:-1][sizes == 0], positions[sizes == 0])
    numbering.alternatives.join([m], np.maximum(sizes, 1), words)

    sizes = saved.sizes("given_values:key", saved.count("given_sizes"))
    saved.require("given_sizes", sizes == saved.integers("given_sizes"))
    numbering.keys.join([], 2 * sizes, _words(saved, "given_values", texts))
    states = saved.matrix("states", np.zeros((0, state_size), np.int64))
    numbering.states.join([], np.full(len(states), state_size), states.ravel())
    rules = [
        saved.rows("seen_rules:alternative", "alternatives"),
        saved.integers("seen_rules:machine_state", machine_states),
    ]
    numbering.discovered.join(rules, np.zeros_like(rules[0]), rules[0][:0])


def _cells(owner: str, sizes: Integers, words: Integers) -> np.ndarray:
    tags, bits = words[::2], words[1::2].copy()
    integers, reals = np.where(tags == REAL, 0, bits), np.where(tags == REAL, bits.view(np.float64), 0.0)
    return table_of(**{owner: owners(sizes // 2)}, kind=_KINDS[tags], integer=integers, real=reals)


def _words(saved: SavedTables, table: str, texts: int) -> Integers:
    tags, integers = saved.codes(f"{table}:kind", _KINDS), saved.integers(f"{table}:integer")
    saved.require(
        f"{table}:integer", np.where(tags == SYMBOL, integers < texts, True) & ((integers >= 0) | (tags > SYMBOL))
    )
    reals = saved.reals(f"{table}:real", finite=False).astype(np.float64).view(np.int64)
    return np.column_stack([tags, np.where(tags == REAL, reals, integers)]).ravel()
