"""MAXQ's state. Each thread learns from its own effectors' reward, and each slice is a block of one column."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from runtime.learners.rates import Rates
from runtime.native import Ints, Rows, Sheet, Struct
from runtime.values.slices import Slices
from runtime.values.table import Code, Table
from runtime.values.traces import Traces

if TYPE_CHECKING:
    from runtime.native.audit import Audit

COMPLETION, INNER_COMPLETION, REWARD = range(3)
"""An option's slices: Qc; the Qc that the machine chooses by; and Qr, if the alternative takes time."""


class Open:
    """A slice of an earlier choice whose outcome is not in yet."""

    option: int
    slot: int
    level: int  # it earns what falls between these
    ceiling: int
    floor: int  # the lowest level since its choice
    earned: float
    discount: float
    touches: int
    touches_end: int
    chosen: bool  # and not just passed through


class Worth:
    """Of an item, at this decision."""

    plain: float  # Qr + Qc
    inner: float  # the same, as its machine chooses by it
    below: float  # the part of Qr that the choices inside it answer for
    reward: float  # Qr
    visits: int
    best: int  # its best child
    tries: int  # its visits or, if the same machine chooses again below it, those of the best choice there


class Memory(Struct):
    table: Table
    traces: Traces
    opens: Sheet[Open]  # [open, agent]; an agent is a thread, known by its first effector
    counts: Ints
    agents: Ints  # [effector]

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("counts", "agents")
        audit.within("agents", audit.effectors, -1)
        used = np.arange(self.opens.shape[0])[:, None] < audit.within("counts", self.opens.shape[0] + 1)
        audit.within("opens.option", audit.options, rows=used)
        audit.within("opens.slot", REWARD + 1, rows=used)
        ends = audit.within("opens.touches_end", self.traces.touches.shape[0] + 1)
        audit.within("opens.touches", ends[used], rows=used)


class State(Struct):
    rates: Rates
    memory: Memory
    slices: Slices
    code: Code
    appraise: int  # an address
    all_states: bool
    pseudo_reward: float
    worths: Rows[Worth]  # [item], from the root of the menu in hand
    appraised: int  # the runner whose menu that is, until a slab is made or the decision is over
    entries: Ints  # [item, slot]: where each of its slices was found
