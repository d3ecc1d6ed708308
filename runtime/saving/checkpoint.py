"""The rest of a session's state, as a dump of its structs and threads. Only the code that wrote one reads it back."""

from __future__ import annotations

import hashlib
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hamlang.machine.instructions import Code
from runtime.cache import graph as g
from runtime.cache.machine_states import from_json
from runtime.domains.contract import Environment
from runtime.domains.kernel import IDLE
from runtime.engine.host import Host
from runtime.engine.saved_threads import restore_threads, save_threads
from runtime.engine.state import NOBODY, Phase
from runtime.learners.contract import Policy
from runtime.native import Struct
from runtime.native.audit import LARGEST, Audit
from runtime.saving.decoding import decoding, fields_of, naming, require, require_forms, restore_fields
from runtime.saving.snapshot import Saved

_SINCE_CHOICE = (
    *("episode", "first", "gamma", "cut_rate", "hazard", "longest"),
    *("elapsed", "discount", "reward", "shares"),
    *("floors", "last_earnings", "earnings", "earning_count"),
)


class Checkpointer:
    def __init__(self, host: Host, policy: Policy, codes: Mapping[str, Code], environment: Environment) -> None:
        self._host, self._policy, self._codes, self._environment = host, policy, codes, environment
        engine = self._engine = host.engine
        parts = {
            "progress": engine.progress,
            "port": engine.port,
            "random": engine.decision.random,
            "domain": engine.domain,
            "history": engine.discount.history,
        }
        self._parts: dict[str, Struct] = parts | ({"pending": policy.pending} if policy.pending else {})
        forms = [(path, array.dtype.descr, array.ndim) for path, array in self._arrays().items()]
        lowered = [
            (code.slots, [(type(each).__name__, sorted(each.live)) for each in code.instructions])
            for code in codes.values()
        ]
        sources = [_source_digest(name.partition(".")[0]) for name in ("hamlang", "runtime", *self._own_packages())]
        self.writer = hashlib.sha256(repr((_version(), sources, forms, lowered)).encode()).hexdigest()[:16]
        """Differs for code that might mean anything else by a checkpoint."""

    def _own_packages(self) -> list[str]:
        """Those of a compiled domain and of the learner."""
        return [type(state).__module__ for state in (self._engine.domain, self._policy.state)]

    def save(self) -> Saved:
        is_whole = (
            self._host.driver.kernel.resumable and not self._host.observers.instances
        )  # No memory of theirs is saved.
        in_episode = self._engine.progress.phase == Phase.BEFORE_STEP and is_whole
        return Saved(
            {"writer": self.writer, "episode": save_threads(self._host) if in_episode else None}, self._arrays()
        )

    def _arrays(self) -> dict[str, NDArray[Any]]:
        since_choice = {
            f"since_choice.{name}": np.asarray(getattr(self._engine.decision, name)) for name in _SINCE_CHOICE
        }
        return fields_of(self._parts) | since_choice

    def restore(self, saved: Saved) -> None:
        """Once what was learned is in place."""
        engine, episode, new = self._engine, saved.index.get("episode"), self._arrays()
        counts = self._environment.effectors, engine.numbering.alternatives.count
        audit = Audit(engine.decision, "since_choice", new, engine, *counts, bool(episode))
        with naming(saved.arrays_file):
            require_forms(new, saved.arrays)
            for name, part in self._parts.items():
                holder = self._policy.state if name == "pending" else part
                restore_fields(name, part, saved.arrays, replace(audit, part=holder) if saved.arrays_file else None)
            for name in _SINCE_CHOICE if episode else ():
                setattr(engine.decision, name, saved.arrays[f"since_choice.{name}"].copy())
            if saved.arrays_file:
                self._audit_engine(audit)
        engine.progress.phase = Phase.BEFORE_STEP if episode else Phase.BETWEEN_EPISODES
        if episode:
            with decoding(saved.index_file, "episode"):
                for frames, *_ in episode["threads"]:
                    self._audit_stack(frames)
                restore_threads(self._host, episode, self._codes)
                require(save_threads(self._host) == episode)
                self._audit_threads()

    def _audit_stack(self, frames: list[Any]) -> None:
        base = 0
        require(frames)
        for frame in from_json(frames, self._codes):
            require(
                frame.pc >= 0 and frame.instruction and (frame.base, len(frame.values)) == (base, len(frame.code.slots))
            )
            base += len(frame.values)

    def _audit_engine(self, since_choice: Audit) -> None:
        engine = self._engine
        for name in ("episodes", "steps", "truncations", "episode_steps"):
            replace(since_choice, struct=engine.progress, path="progress").within(name, LARGEST)

        since_choice.same_lengths("shares", "floors", "last_earnings")
        earnings = since_choice.count("earning_count", "earnings")
        since_choice.within("earnings.previous", len(engine.decision.earnings), NOBODY)
        if engine.needs_levels and since_choice.in_episode:
            since_choice.within("last_earnings", earnings.stop, NOBODY)
            since_choice.within("earnings.previous", np.arange(earnings.stop), NOBODY, earnings)

        port, actions = replace(since_choice, struct=engine.port, path="port"), self._environment.vocabulary.actions
        port.same_lengths("actions", "action_arguments", "shares", "arguments", "key", "features", "ranking")
        port.require("ranking", np.sort(engine.port.ranking) == np.arange(port.effectors))
        for effector, action in enumerate(port.within("actions", len(actions), IDLE)):
            for at, parameter in enumerate(actions[action].parameters if action != IDLE and port.in_episode else ()):
                port.require(
                    "action_arguments", parameter.low <= engine.port.action_arguments[effector, at] <= parameter.high
                )

    def _audit_threads(self) -> None:
        """They form a tree, oldest first, in which each thread acts or waits for its own."""
        engine, effectors = self._engine, range(len(self._engine.owners))
        threads = [engine.threads[number] for number in range(engine.thread_count)]
        children = Counter(thread.parent for thread in threads)
        require(threads)
        for number, thread in enumerate(threads):
            owned: Any = self._host.register(number, g.OWNED_REGISTER)
            require(thread.parent in (range(number) if number else [NOBODY]) and thread.children == children[number])
            require(engine.graph.nodes[thread.node].kind == (g.FORK if thread.children else g.ACT))
            require(all(type(each) is int and each in effectors for each in owned) and thread.effector == owned[0])
            require(thread.children or all(engine.owners[each] == number for each in owned))
        require(engine.owners.min() >= 0)


@cache
def _version() -> str:
    return version("hamrun")


@cache
def _source_digest(package: str) -> str:
    """Read once: after an upgrade, a process that is still running must not sign its old state with the new text."""
    home = getattr(sys.modules.get(package), "__file__", None)
    files = sorted(Path(home).parent.rglob("*.py")) if home and home.endswith("__init__.py") else []
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
