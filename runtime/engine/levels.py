"""For learners that decompose: how far each thread's stack has unwound since its choice, and what it earned where."""

from __future__ import annotations

from runtime.cache import graph as g
from runtime.decisions.decision import TOP_LEVEL
from runtime.engine.state import NOBODY, Engine
from runtime.native import compiled, inlined, reserve


@compiled
def set_floor(engine: Engine, thread: int, level: int) -> None:
    """Lowers the floors of the thread's effectors to this level. TOP_LEVEL starts them afresh."""
    floors, cells, owned = engine.decision.floors, engine.heap.cells, engine.registers[thread, g.OWNED_REGISTER].bits
    for at in range(owned + 1, owned + 1 + cells[owned].bits):
        floors[cells[at].bits] = level if level == TOP_LEVEL else min(level, floors[cells[at].bits])


@inlined
def note_earnings(engine: Engine) -> None:
    decision, port = engine.decision, engine.port
    effectors = len(decision.floors)
    reserve(decision, "earnings", decision.earning_count + effectors)
    for effector in range(effectors):
        last = decision.last_earnings[effector]
        if last == NOBODY or decision.earnings[last].floor != decision.floors[effector]:
            earning = decision.earnings[decision.earning_count]
            earning.floor, earning.reward, earning.previous = decision.floors[effector], 0.0, last
            decision.last_earnings[effector] = last = decision.earning_count
            decision.earning_count += 1
        share = port.shares[effector] if decision.shared else port.reward / effectors
        decision.earnings[last].reward += decision.discount * share


@inlined
def forget_earnings(engine: Engine) -> None:
    decision = engine.decision
    decision.earning_count = 0
    for effector in range(len(decision.floors)):
        decision.floors[effector], decision.last_earnings[effector] = TOP_LEVEL, NOBODY
