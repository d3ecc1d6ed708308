"""Playing a run's policy for a few steps, and noting at its choices what the learner saw and what it could have."""

from __future__ import annotations

import random
from contextlib import suppress
from typing import Any

from hamlang.errors import HamError
from hamlang.machine.instructions import Choose
from hamlang.values import Value
from hamrun.diagnosis.decisions import Decisions, Fork, Runner
from hamrun.diagnosis.samples import Episode, Probe, Sample, coarsen_inputs
from hamrun.diagnosis.sensing import Sensing
from hamrun.storage.record import Record
from runtime.decisions.decision import Decision, Status
from runtime.episodes import TRUNCATED
from runtime.session import Session
from runtime.setup import Setup

_EXPLORATION = 0.5
_FROZEN_READINGS = 0.1  # Sensors may be slow, and a few readings show which of them vary.


def play(setup: Setup, record: Record, joint: bool, steps: int, longest: int, explores: bool) -> Probe:
    """So many steps, in episodes of at most the `longest`. If it `explores`, only its random picks are sampled."""
    with (
        setup.folder,
        Session(
            setup.checked, setup.environment, setup.learner, record.seed, saved=record.snapshot, frozen=True
        ) as session,
    ):
        prober = _Prober(setup, session, Decisions(session.host, joint), record.seed, explores)
        with suppress(HamError):  # A fault that these picks come to is no reason to lose what the earlier ones showed.
            while max(session.steps, session.episodes) < steps:  # An episode may take no step.
                prober.episode(min(longest, steps - session.steps))
    coarsen_inputs(prober.probe.samples)
    return prober.probe


class _Prober:
    def __init__(self, setup: Setup, session: Session, decisions: Decisions, seed: int, explores: bool) -> None:
        self.session, self.decisions, self.explores = session, decisions, explores
        self.chance, self.probe = random.Random(seed), Probe()
        self.sensing = Sensing(setup.environment.vocabulary, session.driver)
        needs = setup.learner.needs
        self._splits = needs.levels and not needs.numbers and setup.environment.effectors == 1
        self._earlier: dict[int, dict[Choose, Value]] = {}  # by effector
        self._inside: list[tuple[int, Sample]] = []  # those whose machine has yet to return, with its level
        session.host.output_line = lambda line: None
        session.engine.act = session.host.callbacks.wrap(self._act, session.policy.state, session.engine.decision)

    def episode(self, longest: int) -> None:
        session, episode, number = self.session, Episode(), self.session.episodes + 1
        self.probe.episodes.append(episode)
        self._earlier, self._inside = {}, []
        session.run(number, session.steps)
        while session.episodes < number and len(episode.rewards) < longest:
            self._fall_to(session.engine.decision.floors[0])
            # The step and the choices after it are one call, so its reward is filled in once they are made.
            episode.rewards.append(0.0)
            session.run(number, session.steps + 1)
            episode.rewards[-1] = session.engine.port.reward
        episode.ended = any(session.take_log()["ending"] != TRUNCATED)
        session.drop_episode()

    def _fall_to(self, floor: int) -> None:
        """The machines above this level have returned."""
        while self._inside and self._inside[-1][0] > floor:
            self._inside.pop()[1].returned = len(self.probe.episodes[-1].rewards)

    def _act(self, state: Any, decision: Decision) -> int:
        self._fall_to(decision.floors[0])
        status = self.session.policy.act(state, decision)
        if status != Status.DONE:
            return status
        runners = self.decisions.runners()
        choosing = [index for index, runner in enumerate(runners) if runner["choosing"]]
        # One thread at a time keeps a large team cheap. In a group, some joint picks are barred.
        index = self.chance.choice(choosing)
        runner, depth = runners[index], None
        if not self.explores:
            depth = len(self._chain(runner)) - 1
        elif self.chance.random() < _EXPLORATION and not decision.grouped:
            depth = self.chance.randrange(len(self._chain(runner)))
            decision.runners[index].pick = runner["pick"] = self._random_leaf(runner, depth)
        for each in (runners[at] for at in choosing):
            earlier = self._earlier.setdefault(each["effector"], {})
            for at, (fork, pick) in enumerate(self._chain(each)):
                if each is runner and at == depth:
                    self._sample(runner, runners, fork, pick)
                earlier[fork.site.choice] = fork.values[pick]
                self._fall_to(fork.floors[pick])
        return status

    def _chain(self, runner: Runner) -> list[tuple[Fork, int]]:
        return self.decisions.menu(runner["menu"]).chains[runner["pick"]]

    def _random_leaf(self, runner: Runner, depth: int) -> int:
        """Under an alternative that is drawn evenly at this choice of its chain."""
        leaves = self.chance.choice(self._chain(runner)[depth][0].leaves)
        return int(runner["pick"]) if runner["pick"] in leaves else self.chance.choice(leaves)

    def _sample(self, runner: Runner, runners: list[Runner], fork: Fork, pick: int) -> None:
        reads = self.explores or self.chance.random() < _FROZEN_READINGS
        sample = Sample(
            site=fork.site,
            episode=len(self.probe.episodes) - 1,
            step=len(self.probe.episodes[-1].rewards),
            key=(fork.alternatives, self.decisions.key(runner, runners)),
            pick=pick,
            alternatives=len(fork.leaves),
            readings=self.sensing.read(runner["effector"], runner["alone"]) if reads else {},
            earlier=dict(self._earlier[runner["effector"]]),
            inputs=self.decisions.inputs(runner, runners),
        )
        if self._splits and fork.level:
            sample.own_key = self.decisions.own_key(runner, fork)
            self._inside.append((fork.level, sample))
        self.probe.samples.append(sample)
