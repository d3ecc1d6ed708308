"""Putting each transition into the buffer."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from runtime import limits
from runtime.decisions.decision import Decision, Status, has_menus
from runtime.decisions.transitions import Transition, add_state, add_transition, bytes_in, extend, open_transition
from runtime.domains.foresight import DomainSnapshot
from runtime.learners.actor import Actor
from runtime.learners.mbpi.memory import Memory, leaf_for
from runtime.native import Rows, Struct, entry, reserve
from runtime.native.audit import Audit
from runtime.native.interner import MISSING
from runtime.values.contract import is_full


class Pending(Struct):
    transitions: Rows[Transition]  # the one that is open
    leaf: int  # or MISSING, if none is

    def audit(self, audit: Audit) -> None:
        memory = audit.beside(Memory)
        audit.same_lengths("transitions")
        if audit.within("leaf", memory.leaves.count, MISSING) != MISSING:
            point = memory.buffer.states[memory.buffer.state_count - 1].choice_point
            audit.within("transitions.entry", memory.q.entry_count)
            audit.within("transitions.pick", memory.buffer.points.joint_leaves(np.array([point])))


class Collector(Actor):
    memory: Memory
    pending: Pending
    present: DomainSnapshot
    domain: Struct
    capture: Callable[[Struct, DomainSnapshot], int]  # only if a snapshot has any numbers


@entry
def learn(collector: Collector, decision: Decision) -> int:
    memory, buffer, pending = collector.memory, collector.memory.buffer, collector.pending
    collector.weighed = has_menus(decision)  # First, so that no state is recorded that could not be replayed.
    if collector.weighed and collector.weigh(collector, decision) != Status.DONE:
        return Status.TOO_MANY_ALTERNATIVES
    if pending.leaf != MISSING and not decision.first:
        pending.transitions[0].state = buffer.state_count - 1
        extend(pending.transitions[0], decision, decision.reward)
        add_transition(buffer, pending.transitions[0])
        reserve(memory, "taken", buffer.count)
        memory.taken[buffer.count - 1] = pending.leaf
    pending.leaf = MISSING
    add_state(buffer, decision)
    reserve(memory, "snapshots", buffer.state_count)
    if len(collector.present.numbers):
        collector.capture(collector.domain, collector.present)
        for at in range(len(collector.present.numbers)):
            memory.snapshots[buffer.state_count - 1, at] = collector.present.numbers[at]
    is_past_limit = bytes_in(buffer) + 8 * memory.snapshots.size > limits.TABLE_BYTES
    return Status.FULL if is_full(collector.q) or is_past_limit else Status.DONE


@entry
def record(collector: Collector, decision: Decision) -> int:
    q, queries, query = collector.q, collector.queries, collector.queries.rows[0]
    open_transition(collector.pending.transitions[0], query.pick, q.visit(q, queries, 0, query.pick, decision))
    collector.pending.leaf = leaf_for(collector.memory, queries, query, query.pick, decision)
    return Status.DONE


@entry
def examine(collector: Collector, decision: Decision, pick: int) -> int:
    """`leaf_for`, for Python."""
    return leaf_for(collector.memory, collector.queries, collector.queries.rows[0], pick, decision)
