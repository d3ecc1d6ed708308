"""What each learner does between two batches: fit the models, update Q, or both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from runtime.decisions.decision import Decision, Status
from runtime.domains.foresight import DomainSnapshot, Foreseeable, StateRule
from runtime.domains.kernel import Kernel
from runtime.learners.actor import BARRED, Actor, act, set_picks
from runtime.learners.contract import Batches, Diverged, Policy, Problem
from runtime.learners.mbpi import errors, recording
from runtime.learners.mbpi.backprop import descend
from runtime.learners.mbpi.memory import Memory
from runtime.learners.mbpi.model import Floats, Integers
from runtime.learners.mbpi.models import Models
from runtime.learners.mbpi.options import Batched, Modelled, Simulated, Updating
from runtime.learners.mbpi.replaying import Minibatch, Replayer, draw_leaves, learn
from runtime.learners.mbpi.simulation import simulate
from runtime.learners.schedules import Schedule
from runtime.native import Struct
from runtime.native.interner import MISSING
from runtime.native.random import Stream
from runtime.values import q_function
from runtime.values.contract import Replacing

PIECE = 30_000
"""The most Q-learning updates between two chances to stop."""


def _acting(options: Batched, problem: Problem) -> dict[str, Any]:
    """The fields of an `Actor`. Without updates, Q stays flat."""
    own = options if isinstance(options, Updating) else None
    q = q_function(problem.tiled, 1, Replacing.NONE, bool(own and own.averaging))
    return {"q": q, "epsilon": Schedule(own.epsilon if own else 0), "initial_q": own.initial_q if own else 0}


def greedy_policy(options: Updating, problem: Problem) -> Policy:
    """Frozen play needs the values alone."""
    return Actor(**_acting(options, problem)).policy()


class Recording(Batches):
    """Acts on Q and records. A subclass adds its work, one piece at a time."""

    def __init__(self, options: Batched, problem: Problem) -> None:
        self.options, self.rule, acting = options, self._rule_of(problem), _acting(options, problem)
        snapshot = DomainSnapshot(numbers=np.zeros(self.rule.size if self.rule else 0))
        self.memory = Memory(acting["q"], options.batch, len(snapshot.numbers))
        pending = recording.Pending(leaf=MISSING)
        pending.grow("transitions", 1)
        self.collector = recording.Collector(
            memory=self.memory, pending=pending, present=snapshot, domain=Struct(), **acting
        )
        enough = options.enough if isinstance(options, Simulated) else 1
        self.replayer = Replayer(memory=self.memory, random=Stream(), enough=enough, **acting)

    def policy(self) -> Policy:
        for function in (draw_leaves, learn, descend):
            function.address  # noqa: B018  Compiling now keeps it out of the time for learning, and out of Ctrl-C's way.
        parts = {"memory": self.memory, "pending": self.collector.pending, "batches": self}
        return self.collector.policy(learn=recording.learn, record=recording.record, **parts)

    def attach(self, kernel: Kernel) -> None:
        if self.rule:
            self.collector.domain, self.collector.capture = kernel.state, self.rule.capture

    @property
    def due(self) -> int:
        return self.memory.due

    def work(self, random: Stream) -> None:
        memory = self.memory
        entropy = [random.state % 2**64, memory.due, memory.refitted, memory.updated]
        if not (memory.buffer.count and self._work(np.random.default_rng(entropy))):
            memory.due += self.options.batch
            memory.fitted, memory.refitted, memory.updated = memory.buffer.count, 0, 0

    def _rule_of(self, problem: Problem) -> StateRule | None:
        return None

    def _work(self, random: np.random.Generator) -> bool:
        """Does the next piece. False if none was left."""
        return False


class Replaying(Recording):
    options: Updating

    def _work(self, random: np.random.Generator) -> bool:
        if self.memory.updated >= self.options.updates:
            return super()._work(random)
        batch = self._minibatch(min(PIECE, self.options.updates - self.memory.updated), random)
        self.memory.buffer.prepare()
        if learn(self.replayer, batch) != Status.DONE:
            raise Diverged("the learned values have diverged; lower learner.alpha, or set learner.gamma below 1")
        self.memory.updated += max(len(batch.picks), 1)
        return True

    def _minibatch(self, count: int, random: np.random.Generator) -> Minibatch:
        return self._replayed(random.integers(self.memory.buffer.count, size=count))

    def _replayed(self, rows: Integers) -> Minibatch:
        drawn, gather = self.memory.buffer.recorded()[rows], self.memory.buffer.gather
        (points, reals), (next_points, next_reals) = gather(drawn["state"]), gather(drawn["state"] + 1)
        return Minibatch(
            choice_points=points,
            reals=reals,
            picks=drawn["pick"],
            rewards=drawn["reward"],
            discounts=drawn["discount"],
            rates=np.full(len(rows), self.options.alpha),
            next_points=next_points,
            next_reals=next_reals,
        )


class Modelling(Recording):
    """Tests each leaf's model on the new batch, and then fits it again to all that is recorded."""

    options: Modelled

    def __init__(self, options: Modelled, problem: Problem) -> None:
        super().__init__(options, problem)
        self.models = Models(options, self.replayer, self.rule)
        self._labels: dict[int, str] = {}
        self._parts = self.rule.parts if self.rule else ()
        self.memory.errors = np.zeros((0, errors.SUMS + len(self._parts)))

    def report(self, name: Callable[[int], str]) -> list[dict[str, Any]]:
        memory, buffer = self.memory, self.memory.buffer
        memory.grow("errors", memory.leaves.count)
        buffer.prepare()
        sums, random = memory.errors.copy(), np.random.default_rng(0)
        for leaf in self._with_news():
            sums[leaf] += self._errors(leaf, random)
        for leaf, row in zip(*np.unique(memory.leaves_taken(), return_index=True), strict=True):
            if leaf not in self._labels:
                example = buffer.transitions[row]
                chains = buffer.points.chains(buffer.states[example.state].choice_point, example.pick)
                self._labels[leaf] = " | ".join(" ".join(map(name, chain)) for chain in chains if chain)
        return errors.report(np.bincount(memory.leaves_taken()), sums, self._parts, self._labels)

    def _rule_of(self, problem: Problem) -> StateRule | None:
        return problem.environment.state_rule() if isinstance(problem.environment, Foreseeable) else None

    def _work(self, random: np.random.Generator) -> bool:
        leaves, memory = self._with_news(), self.memory
        if memory.refitted >= len(leaves):
            return super()._work(random)
        leaf = leaves[memory.refitted]
        found = self._errors(leaf, random)
        self.models.refit(leaf, random)
        memory.grow("errors", leaf + 1)
        memory.errors[leaf] += found
        memory.refitted += 1
        return True

    def _with_news(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.memory.leaves_taken()[self.memory.fitted :])).tolist()

    def _errors(self, leaf: int, random: np.random.Generator) -> Floats | float:
        if not (fitted := self.models.of(leaf)):
            return 0.0
        rows = self.models.rows(leaf, self.memory.known[leaf], self.memory.buffer.count)
        return errors.measure(fitted, self.models.transitions(leaf, rows), self.rule, random)


class Simulating(Modelling, Replaying):
    options: Simulated

    def _minibatch(self, count: int, random: np.random.Generator) -> Minibatch:
        """A model of a few cases misleads, so such leaves get their share of the updates by replay."""
        scarce = self.memory.scarce(self.options.enough)
        share = count * len(scarce) // self.memory.buffer.count
        if not share:
            return simulate(self.replayer, self.models, self.options, count, random)
        replayed = self._replayed(random.choice(scarce, share))
        if share == count:
            return replayed
        simulated = simulate(self.replayer, self.models, self.options, count - share, random)
        order = random.permutation(share + len(simulated.picks))
        names = ("choice_points", "reals", "picks", "rewards", "discounts", "rates", "next_points", "next_reals")
        return Minibatch(
            **{name: np.concatenate([vars(replayed)[name], vars(simulated)[name]])[order] for name in names}
        )


class AvoidingTheEnd(Modelling):
    """The paper's Algorithm 2. Q stays flat, so the actor picks at random, and that is the last resort."""

    def policy(self) -> Policy:
        return replace(super().policy(), act=self._act, estimates=None)

    def _act(self, collector: recording.Collector, decision: Decision) -> int:
        if (status := act(collector, decision)) == Status.DONE and self.memory.parameters:
            if self.rule:
                self.rule.capture(collector.domain, collector.present)
            query = collector.queries.rows[0]
            for pick, value in enumerate(collector.queries.values[: query.count].tolist()):
                if value != BARRED and self._is_safe(decision, pick):
                    set_picks(query, decision, pick)
                    break
        return status

    def _is_safe(self, decision: Decision, pick: int) -> bool:
        """A leaf that has never been taken in these keys has never ended an episode."""
        collector = self.collector
        leaf, seen = recording.examine(collector, decision, pick), self.memory.seen[None].copy()
        if not (fitted := self.models.of(leaf)):
            return True
        made, starts = fitted.starts(collector.queries.entries[[pick]], seen, collector.present.numbers[None])
        return not len(made) or fitted.termination(starts)[0] < 0.5
