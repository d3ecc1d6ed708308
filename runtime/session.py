"""A program, a domain and a learner, running on the engine."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hamlang.checked import Checked
from hamlang.machine.instructions import Choose
from hamlang.machine.interpreter import run
from hamlang.machine.lowering import lower
from hamlang.machine.stacks import traced
from runtime import limits
from runtime.cache.builder import Builder
from runtime.cache.cells import Codec
from runtime.cache.rule_book import InternalTransition, rules_of, spell_alternative
from runtime.cache.rules import Rule
from runtime.domains.contract import Environment
from runtime.domains.driver import Driver
from runtime.domains.foreign import DomainError, blame
from runtime.engine import loop
from runtime.engine.assembly import TilingTable, connect, new_decision, new_engine
from runtime.engine.host import Host
from runtime.engine.memory_limits import require_memory
from runtime.engine.state import FAULT, Phase
from runtime.helpers.observing import Observers
from runtime.learners.contract import Learner, Play, Problem
from runtime.learners.random import Random
from runtime.native.random import Stream
from runtime.saving.checkpoint import Checkpointer
from runtime.saving.learned import Learned
from runtime.saving.snapshot import Saved, Snapshot
from runtime.tuning.tuner import Tuner

_NO_LIMIT = 2**63 - 1
_RUNS_UNCHECKED = 50
"""Calls of `run` between two checks of the memory, for callers that take one step at a time."""
_NO_CHECKPOINT = (
    "the run's checkpoint is from another version, or is missing or damaged, so training goes on from what was "
    "learned, with a new episode and other random numbers"
)


class Session:
    """It goes on from a `saved` snapshot or, if `frozen`, plays the saved values from episode 0, as `play` says.

    Frozen sessions may take turns with one `driver`, an episode at a time. It is then the caller's to close.
    """

    def __init__(
        self,
        checked: Checked,
        environment: Environment,
        learner: Learner,
        seed: int,
        *,
        saved: Snapshot | None = None,
        frozen: bool = False,
        play: Play = Play.GREEDY,
        driver: Driver | None = None,
    ) -> None:
        self.environment, self.codes = environment, lower(checked)
        self.driver = driver or Driver(environment, Stream.seeded(seed, frozen, 0), bool(checked.observer_sensors))
        problem, saved = Problem(checked, environment, frozen, seed), saved and saved.migrated(checked)
        learner = learner.settled(problem)
        self.policy = learner.open(problem)
        decision = new_decision(environment, Stream.seeded(seed, frozen, 1), frozen, learner.needs.gamma)
        self._learned = learned = Learned(self.codes, environment, saved.learned if saved else None)
        add_tilings = TilingTable(decision, learned.tilings).add

        codec = Codec(checked.vocabulary.constants, learned.texts)
        builder = Builder(self.codes, checked.vocabulary, codec, add_tilings if learner.needs.state else None)
        state, states = self.policy.state, learned.machine_states
        self.engine = new_engine(environment, self.driver, state, learner.needs, decision, builder.graph, codec.heap)
        if learner.needs.numbers and not frozen:  # In Python, reading a state that no choice sees takes long.
            self.engine.observes = problem.sees_state
        self.host = Host(self.engine, builder, codec, states, self.driver, Observers(checked, self.driver))
        self.tuner = Tuner(checked, decision.random, not isinstance(learner, Random) or learner.defaults)
        self.host.tuned = self.tuner.value
        connect(self.host, self.policy)
        loop.advance(self.engine, 0, 0, 0)  # Compiles it.

        self._batches = None if frozen else self.policy.batches
        if self.policy.attach:
            self.policy.attach(self.driver.kernel)
        if self.policy.batches:
            self.policy.batches.attach(self.driver.kernel)
        self._work, self._runs = 16, 0
        self._notes: list[str] = []
        if not frozen:
            self._checkpointer = Checkpointer(self.host, self.policy, self.codes, environment)
        if saved:
            learned.load(self.host, self.policy.memory, frozen)
            self.tuner.load(saved.learned)
        if not frozen and (self.engine.learns or self.engine.records) and any(r.tuned for r in checked.ranges.values()):
            self.tuner.start_search(seed, self.episodes)
        if saved and not frozen:
            self._resume(saved.checkpoint, seed)
        if frozen and self.policy.freeze:
            self.policy.freeze()
        self._saved = saved
        if frozen:
            self.play_as(play)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.driver.kernel.close()

    def play_as(self, play: Play) -> None:
        """For a frozen session, between two episodes."""
        decision = self.engine.decision
        decision.cautious, decision.frozen = play is Play.CAUTIOUS, True
        if self._saved and play is Play.TRAINING:
            decision.frozen, decision.earlier_episodes = False, self._saved.learned.index["totals"]["episodes"]

    @property
    def episodes(self) -> int:
        return self.engine.progress.episodes

    @property
    def steps(self) -> int:
        return self.engine.progress.steps

    @property
    def in_episode(self) -> bool:
        return self.engine.progress.phase != Phase.BETWEEN_EPISODES

    @property
    def unfinished(self) -> tuple[int, float]:
        """The steps and the reward of the episode that is under way."""
        progress = self.engine.progress
        return (progress.episode_steps, progress.episode_reward) if self.in_episode else (0, 0.0)

    def advance(self, episodes: int | None, steps: int | None, seconds: float = 0.1) -> bool:
        """Runs toward these totals for about so long, and says whether one has been reached."""
        require_memory(self.host, self.policy)
        deadline = time.perf_counter() + seconds
        while (began := time.perf_counter()) < deadline:
            playing = not self._batch_is_due()
            if self.run(episodes, steps, self._work) == loop.Stop.TOTAL_REACHED:
                return True
            if not playing or self._batch_is_due():
                continue  # Such a slice says nothing about the cost of a step.
            # Slices stay well short of the deadline, so that one that suddenly costs more is no long wait.
            affordable = self._work * (seconds / 10) / (time.perf_counter() - began + 1e-9)
            self._work = max(1, min(2 * self._work, int(affordable)))
        return False

    def run(self, episodes: int | None, steps: int | None, work: int = _NO_LIMIT) -> int:
        """Plays, and lets the learner work between batches. With a limit of `work`, it does a slice of either."""
        self._runs += 1
        if self._runs > _RUNS_UNCHECKED:
            require_memory(self.host, self.policy)
            self._runs = 0
        while self._batches:
            if self._batch_is_due():
                self._batches.work(self.engine.decision.random)
            else:
                due = self._batches.due
                status = self._play(due if episodes is None else min(episodes, due), steps, work)
                if not self._batch_is_due():
                    return status
            if work != _NO_LIMIT:
                return loop.Stop.WORK_SPENT
        return self._play(episodes, steps, work)

    def _batch_is_due(self) -> bool:
        return self._batches is not None and self.episodes >= self._batches.due

    def _play(self, episodes: int | None, steps: int | None, work: int) -> int:
        episodes, steps = (_NO_LIMIT if total is None else total for total in (episodes, steps))
        if not self.tuner.is_searching:
            return self._advance(episodes, steps, work)
        while True:  # An episode at a time, since each has a candidate of its own.
            ended, began = self.episodes, self.steps - (not self.in_episode)  # Its start counts as work too.
            if not self.in_episode and ended < episodes:
                self.driver.port.random.state = self.tuner.luck()
            status = self._advance(min(episodes, ended + 1), steps, work)
            if self.episodes == ended:
                return status
            self.tuner.tell(self.engine.progress.episode_reward)
            if work != _NO_LIMIT and (work := work - (self.steps - began)) <= 0:
                return loop.Stop.WORK_SPENT

    def _advance(self, episodes: int, steps: int, work: int) -> int:
        """One call of `loop.advance`. After a fault, the broken episode is dropped."""
        with self.policy.running():
            status = loop.advance(self.engine, episodes, steps, work)
        if status == FAULT:
            self.drop_episode()
            fault = self.host.callbacks.exception
            raise self.located(fault or RuntimeError("a compiled domain or learner reported a fault"))
        return status

    def located(self, fault: BaseException) -> BaseException:
        """A domain's fault that names an effector belongs where that one's thread stands."""
        if isinstance(fault, SystemExit):
            return blame(fault, "the domain or the learner")
        if isinstance(fault, DomainError) and fault.effector is not None and not fault.place:
            event = self.host.builder.events[self.engine.threads[self.engine.owners[fault.effector]].node]
            traced(fault.at(event.instruction.place), event.stack)
        return fault

    def drop_episode(self) -> None:
        """Makes the next `run` begin a new one."""
        self.engine.progress.phase, self.engine.fatal, self.engine.looking = Phase.BETWEEN_EPISODES, False, False

    def take_log(self) -> NDArray[Any]:
        """The episodes that have ended since the last call: their steps, reward and ending."""
        log = np.array(vars(self.engine)["log"][: self.engine.logged]).view(np.recarray)
        self.engine.logged = 0
        return log

    def take_last(self) -> tuple[int, float, int]:
        """The last row of `take_log`, at a small part of its cost."""
        self.engine.logged -= 1
        return vars(self.engine)["log"].item(self.engine.logged)

    def rules(self, earlier: Iterable[Rule] = ()) -> list[Rule]:
        """The rules that this session has followed, together with those of the run that it goes on from."""
        return rules_of(self.host.builder, self._transitions(), earlier)

    def notes(self) -> list[str]:
        notes = [*self._notes, *self.driver.kernel.notes(), *self.policy.notes()]
        if uncounted := self.engine.uncounted_hits:
            limit = f"{limits.RULE_CASES:,} cases, of {limits.RULE_CONDITIONS} conditions each"
            notes = [*notes, f"{uncounted:,} internal transitions are in no listed rule: the list stops at {limit}."]
        return notes

    def snapshot(self) -> Snapshot:
        """Some of its arrays are the session's own, so write them out before going on."""
        return Snapshot(self.learned(), self.tuner.with_search(self._checkpointer.save()))

    def learned(self) -> Saved:
        """The part of the snapshot that frozen play needs."""
        reports = {
            "rule_use": {"short_circuits": bool(self.engine.short_circuit), "effectors": self.environment.effectors},
            "model_report": self._batches and self._batches.report(self._spell),
            **self.tuner.export(),
        }
        return self._learned.export(self.host, self.policy.memory, reports)

    def _resume(self, checkpoint: Saved | None, seed: int) -> None:
        if checkpoint and checkpoint.index.get("writer") == self._checkpointer.writer and self.tuner.fits(checkpoint):
            self._checkpointer.restore(checkpoint)
            self.tuner.restore(checkpoint)
            return
        self._notes.append(_NO_CHECKPOINT)
        for number, stream in enumerate((self.driver.port.random, self.engine.decision.random)):
            stream.state = Stream.seeded(seed, False, number, self.episodes, self.steps).state

    def _spell(self, number: int) -> str:
        stack, alternative = self.host.alternative(number)
        choice = run(stack, None)
        assert isinstance(choice.instruction, Choose)
        return f"{choice.instruction.label}={spell_alternative(choice, alternative)}"

    def _transitions(self) -> Iterator[InternalTransition]:
        engine, host = self.engine, self.host
        for case in range(engine.case_numbers.count):
            start, number, edge, end, *outcomes = engine.case_numbers.key(case)
            node, stack = host.situations[start]
            alternative = host.alternative(number)[1]
            yield InternalTransition(
                node, stack, alternative, edge, outcomes, host.situations[end][1], int(engine.case_hits[case])
            )
