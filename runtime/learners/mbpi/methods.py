"""What each learner does between two batches: fit the models, update Q, or both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from runtime.decisions import decision as moments
from runtime.decisions.decision import DONE, Decision
from runtime.domains.contract import Environment
from runtime.domains.foresight import DomainSnapshot, Foreseeable, StateRule
from runtime.domains.kernel import Kernel
from runtime.learners.contract import Batches, Estimate, Policy
from runtime.learners.hamq.estimates import joint_estimates
from runtime.learners.mbpi import Batched, Mbpi, Modelled, Replay, acting, errors
from runtime.learners.mbpi.backprop import descend
from runtime.learners.mbpi.memory import Memory, Mind
from runtime.learners.mbpi.model import Floats, Integers
from runtime.learners.mbpi.models import Models
from runtime.learners.mbpi.simulation import simulate
from runtime.learners.mbpi.sweeps import Updates, learn, look
from runtime.learners.picking import BARRED
from runtime.native.random import Stream
from runtime.saving.snapshot import Diverged
from runtime.values.joint import JointValues
from runtime.values.traces import Traces

PIECE = 30_000
"""The most Q-learning updates between two chances to stop."""


def _estimates(mind: Mind, decision: Decision, runner: int) -> list[Estimate]:
    stage = mind.memory.experience.sites.stage
    return joint_estimates(mind.values, stage, (0, 0, stage.runner_count), runner, mind.initial_q)


class Recording(Batches):
    """Acts on Q and records. A subclass adds its work, one piece at a time."""

    def __init__(self, options: Batched, environment: Environment) -> None:
        self.options = options
        self.rule = self._rule_of(environment)
        slate = self.rule.slate if self.rule else DomainSnapshot()
        self.memory = memory = Memory(options.batch, len(slate.numbers))
        self.mind = Mind(
            memory=memory,
            values=JointValues(memory.table, memory.columns),
            traces=Traces(1),
            random=Stream(),
            slate=slate,
            enough=options.enough if isinstance(options, Mbpi) else 1,
            epsilon=options.epsilon if isinstance(options, Replay) else 0,
            initial_q=options.initial_q if isinstance(options, Replay) else 0,
            weigh=acting.weigh.address,
            examine=acting.examine.address,
            take=acting.take.address,
            capture=self.rule.capture.address if self.rule else 0,
        )

    def policy(self) -> Policy:
        for function in (look, learn, descend):
            function.address  # noqa: B018  Compiling now keeps it out of the time for learning, and out of Ctrl-C's way.
        return Policy(self.mind, acting.decide, self.memory, self, _estimates)

    def attach(self, kernel: Kernel) -> None:
        self.mind.domain = kernel.state.address

    @property
    def due(self) -> int:
        return self.memory.schedule.due

    def work(self, random: Stream) -> None:
        schedule = self.memory.schedule
        entropy = [random.state % 2**64, schedule.due, schedule.refitted, schedule.updated]
        if not (self.memory.experience.count and self._work(np.random.default_rng(entropy))):
            schedule.due += self.options.batch
            schedule.fitted, schedule.refitted, schedule.updated = self.memory.experience.count, 0, 0

    def _rule_of(self, environment: Environment) -> StateRule | None:
        return None

    def _work(self, random: np.random.Generator) -> bool:
        """Does the next piece. False if none was left."""
        return False


class Replaying(Recording):
    options: Replay

    def policy(self) -> Policy:
        self.memory.averages.wanted = self.options.averaging
        return replace(super().policy(), freeze=self.memory.averages.freezer(self.memory.table))

    def _work(self, random: np.random.Generator) -> bool:
        schedule = self.memory.schedule
        if schedule.updated >= self.options.updates:
            return super()._work(random)
        updates = self._updates(min(PIECE, self.options.updates - schedule.updated), random)
        if learn(self.mind, updates) != DONE:
            raise Diverged("the learned values have diverged; lower learner.alpha, or set learner.gamma below 1")
        schedule.updated += max(len(updates.sites), 1)
        return True

    def _updates(self, count: int, random: np.random.Generator) -> Updates:
        return self._replayed(random.integers(self.memory.experience.count, size=count))

    def _replayed(self, rows: Integers) -> Updates:
        experience = self.memory.experience
        drawn = experience.recorded()[rows]
        starts, arrivals = experience.states(drawn["start"]), experience.states(drawn["start"] + 1)
        return Updates(
            sites=starts.sites,
            reals=starts.reals,
            picks=drawn["pick"],
            rewards=drawn["reward"],
            discounts=self.options.gamma ** drawn["elapsed"],
            rates=np.full(len(rows), self.options.alpha),
            next_sites=arrivals.sites,
            next_reals=arrivals.reals,
        )


class Modelling(Recording):
    """Tests each leaf's model on the new batch, and then fits it again to all that is recorded."""

    options: Modelled

    def __init__(self, options: Modelled, environment: Environment) -> None:
        super().__init__(options, environment)
        self.models = Models(options, self.mind, self.rule)
        self._labels: dict[int, str] = {}
        self._parts = self.rule.parts if self.rule else ()
        self.memory.errors = np.zeros((0, errors.SUMS + len(self._parts)))

    def report(self, name: Callable[[int], str]) -> list[dict[str, Any]]:
        self.memory.grow("errors", self.memory.experience.leaves.count)
        sums, random = self.memory.errors.copy(), np.random.default_rng(0)
        for leaf in self._with_news():
            sums[leaf] += self._errors(leaf, random)
        experience = self.memory.experience
        recorded = experience.recorded()
        for leaf, row in zip(*np.unique(recorded["leaf"], return_index=True), strict=True):
            if leaf not in self._labels:
                self._labels[leaf] = errors.label_of(experience, recorded["start"][row], recorded["pick"][row], name)
        return errors.report(np.bincount(recorded["leaf"]), sums, self._parts, self._labels)

    def _rule_of(self, environment: Environment) -> StateRule | None:
        return environment.state_rule() if isinstance(environment, Foreseeable) else None

    def _work(self, random: np.random.Generator) -> bool:
        leaves, schedule = self._with_news(), self.memory.schedule
        if schedule.refitted >= len(leaves):
            return super()._work(random)
        leaf = leaves[schedule.refitted]
        found = self._errors(leaf, random)
        self.models.refit(leaf, random)
        self.memory.grow("errors", leaf + 1)
        self.memory.errors[leaf] += found
        schedule.refitted += 1
        return True

    def _with_news(self) -> list[int]:
        return np.flatnonzero(
            np.bincount(self.memory.experience.recorded()["leaf"][self.memory.schedule.fitted :])
        ).tolist()

    def _errors(self, leaf: int, random: np.random.Generator) -> Floats | float:
        if not (fitted := self.models.of(leaf)):
            return 0.0
        rows = self.models.rows(leaf, self.memory.known[leaf], self.memory.experience.count)
        return errors.measure(fitted, self.models.transitions(leaf, rows), self.rule, random)


class Simulating(Modelling, Replaying):
    options: Mbpi

    def _updates(self, count: int, random: np.random.Generator) -> Updates:
        """A model of a few cases misleads, so such leaves get their share of the updates by replay."""
        scarce = self.memory.experience.scarce(self.options.enough)
        share = count * len(scarce) // self.memory.experience.count
        if not share:
            return simulate(self.mind, self.models, self.options, count, random)
        replayed = self._replayed(random.choice(scarce, share))
        if share == count:
            return replayed
        simulated = simulate(self.mind, self.models, self.options, count - share, random)
        order = random.permutation(share + len(simulated.sites))
        names = ("sites", "reals", "picks", "rewards", "discounts", "rates", "next_sites", "next_reals")
        return Updates(**{name: np.concatenate([vars(replayed)[name], vars(simulated)[name]])[order] for name in names})


class AvoidingTheEnd(Modelling):
    """The paper's Algorithm 2. Q stays flat, so `acting.decide` has picked at random, and that is the last resort."""

    def policy(self) -> Policy:
        return replace(super().policy(), decide=self._decide, estimates=None)

    def _decide(self, mind: Mind, decision: Decision) -> int:
        if not self.memory.parameters:
            return acting.decide(mind, decision)
        self.models.build_all()  # Building one uses the stage, so it must not happen once this decision is on it.
        answer = acting.decide(mind, decision)
        if answer == DONE and decision.moment == moments.CHOOSE:
            snapshot = self.memory.experience.snapshots[mind.visit : mind.visit + 1]
            for pick, value in enumerate(mind.values.q[: mind.values.plans[mind.values.plan].leaves].tolist()):
                if value != BARRED and self._is_safe(pick, snapshot):
                    return acting.take(mind, decision, pick)
        return answer

    def _is_safe(self, pick: int, snapshot: Floats) -> bool:
        """A leaf that has never been taken in these keys has never ended an episode."""
        mind = self.mind
        acting.examine(mind, pick)
        if not (fitted := self.models.of(mind.leaf)):
            return True
        made, starts = fitted.starts(np.array([mind.slab]), mind.seen[None], snapshot)
        return not len(made) or fitted.termination(starts)[0] < 0.5
