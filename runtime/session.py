"""A program, a domain and a learner, running on the engine."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hamlang.checked import Checked
from hamlang.machine.instructions import Choose
from hamlang.machine.interpreter import run
from hamlang.machine.lowering import lower
from hamlang.tiling import Tiling
from runtime import limits
from runtime.cache.builder import Builder
from runtime.cache.cells import FALSE_SYMBOLS, Codec
from runtime.cache.machine_states import MachineStates, from_json, to_json
from runtime.cache.rule_book import Transition, rules_of, spell_alternative
from runtime.domains.contract import Environment
from runtime.domains.driver import Driver
from runtime.domains.foreign import DomainError
from runtime.engine import loop
from runtime.engine.assembly import TilingTable, connect, new_decision, new_engine
from runtime.engine.host import Host
from runtime.engine.saved_threads import restore_threads, save_threads
from runtime.engine.state import BEFORE_STEP, BETWEEN_EPISODES, FAULT
from runtime.learners.contract import Learner
from runtime.native import Struct
from runtime.native.random import Stream
from runtime.rules import Rule
from runtime.snapshot import Snapshot

_NO_LIMIT = 2**63 - 1
_SINCE_CHOICE = (
    *("episode", "first", "elapsed", "discount", "reward", "shares"),
    *("floors", "last_earnings", "earnings", "earning_count"),
)


class Session:
    """From a `saved` snapshot it goes on exactly or, if `frozen`, plays the saved values from episode 0."""

    def __init__(
        self,
        checked: Checked,
        environment: Environment,
        learner: Learner,
        seed: int,
        *,
        saved: Snapshot | None = None,
        frozen: bool = False,
    ) -> None:
        tables = saved.tables if saved else {}
        self.environment, self.codes = environment, lower(checked)
        self.driver = Driver(environment, Stream.seeded(seed, frozen, 0))
        self.policy = learner.open(environment)
        decision = new_decision(environment, Stream.seeded(seed, frozen, 1), frozen)
        # Learned values belong to the tiles that they were learned in, whatever the domain's are now.
        self._tilings = [_tiling(*each) for each in tables["tilings"]] if saved else environment.state_space.tilings
        add_tilings = TilingTable(decision, self._tilings).add

        codec = Codec(checked.vocabulary.constants, tables.get("symbols", FALSE_SYMBOLS))
        builder = Builder(self.codes, checked.vocabulary, codec, add_tilings if learner.needs.state else None)
        states = MachineStates(from_json(stack, self.codes) for stack in tables.get("machine_states", ()))
        self.engine = new_engine(environment, self.driver, learner.needs, decision, builder.graph, codec.heap)
        self.host = Host(self.engine, builder, codec, states, self.driver, environment.state_space.untiled)
        connect(self.host, self.policy)
        loop.advance(self.engine, 0, 0, 0)  # Compiles it.

        self._batches = None if frozen else self.policy.batches
        if self.policy.batches:
            self.policy.batches.attach(self.driver.kernel)
        self._work = 16
        if saved:
            self._restore(saved, frozen)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.driver.kernel.close()

    @property
    def episodes(self) -> int:
        return self.engine.progress.episodes

    @property
    def steps(self) -> int:
        return self.engine.progress.steps

    def advance(self, episodes: int | None, steps: int | None, seconds: float = 0.1) -> bool:
        """Runs toward these totals for about so long, and says whether one has been reached."""
        deadline = time.perf_counter() + seconds
        while (began := time.perf_counter()) < deadline:
            playing = not self._batch_is_due()
            if self.run(episodes, steps, self._work) == loop.REACHED:
                return True
            if not playing or self._batch_is_due():
                continue  # Such a slice says nothing about the cost of a step.
            # Slices stay well short of the deadline, so that one that suddenly costs more is no long wait.
            affordable = self._work * (seconds / 10) / (time.perf_counter() - began + 1e-9)
            self._work = max(1, min(2 * self._work, int(affordable)))
        return False

    def run(self, episodes: int | None, steps: int | None, work: int = _NO_LIMIT) -> int:
        """Plays, and lets the learner work between batches. With a limit of `work`, it does a slice of either."""
        while self._batches:
            if self._batch_is_due():
                self._batches.work(self.engine.decision.random)
            else:
                due = self._batches.due
                status = self._play(due if episodes is None else min(episodes, due), steps, work)
                if not self._batch_is_due():
                    return status
            if work != _NO_LIMIT:
                return loop.TIRED
        return self._play(episodes, steps, work)

    def _batch_is_due(self) -> bool:
        return self._batches is not None and self.episodes >= self._batches.due

    def _play(self, episodes: int | None, steps: int | None, work: int) -> int:
        """One call of `loop.advance`. After a fault, the broken episode is dropped."""
        episodes, steps = (_NO_LIMIT if total is None else total for total in (episodes, steps))
        status = loop.advance(self.engine, episodes, steps, work)
        if status == FAULT:
            self.drop_episode()
            fault = self.host.callbacks.exception
            raise self.located(fault or RuntimeError("a compiled domain or learner reported a fault"))
        return status

    def located(self, fault: BaseException) -> BaseException:
        """A domain's fault that names an effector belongs where that one's thread stands."""
        if isinstance(fault, DomainError) and fault.effector is not None:
            thread = self.engine.threads[self.engine.owners[fault.effector]]
            fault.at(self.host.builder.events[thread.node].instruction.place)
        return fault

    def drop_episode(self) -> None:
        """Makes the next `run` begin a new one."""
        self.engine.progress.phase, self.engine.fatal, self.engine.looking = BETWEEN_EPISODES, False, False

    def take_log(self) -> NDArray[Any]:
        """The episodes that have ended since the last call: their steps, reward and ending."""
        log = np.array(vars(self.engine)["log"][: self.engine.logged]).view(np.recarray)
        self.engine.logged = 0
        return log

    def rules(self, earlier: Iterable[Rule] = ()) -> list[Rule]:
        """The rules that this session has followed, together with those of the run that it goes on from."""
        return rules_of(self.host.builder, self._transitions(), earlier)

    def notes(self) -> list[str]:
        notes = self.driver.kernel.notes()
        if uncounted := self.engine.uncounted_hits:
            limit = f"{limits.RULE_CASES:,} cases, of {limits.RULE_CONDITIONS} conditions each"
            notes = [*notes, f"{uncounted:,} internal transitions are in no listed rule: the list stops at {limit}."]
        return notes

    def snapshot(self) -> Snapshot:
        """Its arrays are the session's own, so write them out before going on."""
        host = self.host
        arrays = {
            f"{name}.{path}": array for name, part in self._parts(False) for path, array in part.snapshot().items()
        }
        in_episode = self.engine.progress.phase == BEFORE_STEP and self.driver.kernel.resumable
        arrays |= {f"since_choice.{name}": np.asarray(getattr(self.engine.decision, name)) for name in _SINCE_CHOICE}
        tables = {
            "tilings": [astuple(tiling) for tiling in self._tilings],
            "symbols": list(host.codec.symbols),
            "machine_states": [*map(to_json, host.states.stacks)],
            "episode": save_threads(host) if in_episode else None,
            "rule_use": {"short_circuits": bool(self.engine.short_circuit), "effectors": self.environment.effectors},
            "model_report": self._batches and self._batches.report(self._spell),
        }
        return Snapshot(arrays, tables)

    def _spell(self, option: int) -> str:
        stack, alternative = self.host.alternative(option)
        choice = run(stack, None)
        assert isinstance(choice.instruction, Choose)
        return f"{choice.instruction.label}={spell_alternative(choice, alternative)}"

    def _parts(self, frozen: bool) -> Iterator[tuple[str, Struct]]:
        yield "numbering", self.engine.numbering
        if self.policy.memory:
            yield "learner", self.policy.memory
        if not frozen:
            yield from (("progress", self.engine.progress), ("port", self.driver.port))
            yield from (("random", self.engine.decision.random), ("domain", self.driver.kernel.state))

    def _restore(self, saved: Snapshot, frozen: bool) -> None:
        for name, part in self._parts(frozen):
            prefix = f"{name}."
            part.restore(
                {path.removeprefix(prefix): array for path, array in saved.arrays.items() if path.startswith(prefix)}
            )
        self.engine.grow("stamps", self.engine.numbering.options.count)
        self.engine.progress.phase = BETWEEN_EPISODES
        if saved.tables["episode"] and not frozen:
            restore_threads(self.host, saved.tables["episode"], self.codes)
            self.engine.progress.phase = BEFORE_STEP
            for name in _SINCE_CHOICE:
                setattr(self.engine.decision, name, saved.arrays[f"since_choice.{name}"].copy())

    def _transitions(self) -> Iterator[Transition]:
        engine, host = self.engine, self.host
        for case in range(engine.case_numbers.count):
            start, option, edge, end, *outcomes = engine.case_numbers.key(case)
            node, stack = host.situations[start]
            alternative = host.alternative(option)[1]
            yield Transition(
                node, stack, alternative, edge, outcomes, host.situations[end][1], int(engine.case_hits[case])
            )


def _tiling(low: list[float], high: list[float], bins: list[int], tilings: int) -> Tiling:
    return Tiling(tuple(low), tuple(high), tuple(bins), tilings)
