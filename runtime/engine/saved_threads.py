"""The threads of an episode that has been stopped before a step, in a form that does not depend on the cache."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hamlang.machine.instructions import Code
from runtime.cache.machine_states import from_json, to_json, value_from_json, value_to_json
from runtime.engine.host import Host
from runtime.engine.state import NOBODY


def save_threads(host: Host) -> dict[str, Any]:
    engine = host.engine
    order = engine.order[: engine.thread_count].tolist()
    renumbered = {thread: number for number, thread in enumerate(order)} | {NOBODY: NOBODY}
    threads = []
    for thread in order:
        own = engine.threads[thread]
        stack = to_json(host.builder.events[own.node].stack)
        threads.append([stack, renumbered[own.parent], int(own.children), int(own.effector), bool(own.alone)])
    return {
        "threads": threads,
        "registers": [
            [renumbered[thread], at, value_to_json(value)] for (thread, at), value in host.held_values().items()
        ],
        "owners": [renumbered[owner] for owner in engine.owners.tolist()],
    }


def restore_threads(host: Host, saved: Mapping[str, Any], codes: Mapping[str, Code]) -> None:
    engine = host.engine
    engine.thread_count = len(saved["threads"])
    for name in ("threads", "registers", "order", "free"):
        engine.grow(name, engine.thread_count)
    for thread, (stack, *kept) in enumerate(saved["threads"]):
        own = engine.threads[thread]
        own.parent, own.children, own.effector, own.alone = kept
        own.in_use, own.node, own.edge, own.alternative = (
            True,
            host.builder.node(from_json(stack, codes)),
            NOBODY,
            NOBODY,
        )
        engine.order[thread] = thread
    host.fit_graph()
    for thread, register, value in saved["registers"]:
        engine.registers[thread, register] = host.codec.encode(value_from_json(value))
    engine.owners[:] = saved["owners"]
