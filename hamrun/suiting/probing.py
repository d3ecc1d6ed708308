"""Playing a program at random, and noting at each choice what a network would see and what it earned."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from hamlang.errors import HamError
from hamrun.suiting.visits import Visit
from runtime.decisions.decision import WHOLE_STATE, Decision, Status
from runtime.learners.contract import Learner, Needs, Policy, Problem, ShortCircuit
from runtime.learners.random import Random
from runtime.session import Session
from runtime.setup import Setup
from runtime.suiting import suited
from runtime.values.network.alternatives import Alternatives

_SEED = 0
"""Its own, so that every seed of a study gets the same learner."""
_FIRST_LOOK = 250


def probe(
    setup: Setup, steps: int, episodes: int, goes_on: Callable[[Sequence[Visit]], bool]
) -> tuple[list[Visit], int]:
    """The visits, and the steps that they took. It asks whether it `goes_on` each time that its steps double."""
    prober, environment = _Prober(), setup.environment
    checked = suited(Problem(setup.checked, environment), prober.needs)
    with setup.folder, Session(checked, environment, prober, _SEED) as session:
        session.host.output_line = lambda line: None
        total = _FIRST_LOOK
        with suppress(HamError):  # Training may never come to this fault, and reports it if it does.
            while True:
                while not session.advance(episodes, min(total, steps)):
                    pass
                if total >= steps or session.episodes >= episodes or not goes_on(prober.visits):
                    break
                total *= 2
        return prober.visits, int(session.steps)


class _Prober(Learner):
    """It passes over defaults, as a learner must. Of a team it watches the threads' picks one by one."""

    def __init__(self) -> None:
        self.visits: list[Visit] = []
        self._alternatives = Alternatives()
        self._described = cache(self._describe)

    @property
    def needs(self) -> Needs:
        return Needs(ShortCircuit.ALWAYS, numbers=True, bootstraps=False)

    def open(self, problem: Problem) -> Policy:
        policy = Random().open(problem)
        return replace(policy, learn=self._learn, record=self._record, meet_alternative=self._alternatives.add)

    def _learn(self, state: object, decision: Decision) -> int:
        if self.visits and not decision.first:
            self.visits[-1].reward = decision.reward / max(decision.elapsed, 1)
        return Status.DONE

    def _record(self, state: object, decision: Decision) -> int:
        for runner in np.asarray(decision.runners)[: decision.runner_count]:
            if runner["choosing"]:
                self.visits.append(self._visit(decision, runner))
        return Status.DONE

    def _visit(self, decision: Decision, runner: np.void) -> Visit:
        first_leaf = np.asarray(decision.menus)[runner["menu"]]["leaves"]
        leaf = np.asarray(decision.items)[decision.leaves[first_leaf + runner["pick"]]]
        view = runner["first_view"] + leaf["view_number"] if leaf["view_number"] >= 0 else WHOLE_STATE
        labels, variables = self._described(int(leaf["alternative"]))
        readings: list[float] = []
        for number in decision.view_parts[decision.view_starts[view] : decision.view_starts[view + 1]]:
            part = np.asarray(decision.parts)[number]
            if part["line"] >= 0:  # A table does without the reals in variables.
                readings += decision.reals[part["reals"] : part["reals_end"]].tolist()
                labels = labels, int(part["key"]), len(readings)
        return Visit(labels, tuple(readings), variables, decision.first)

    def _describe(self, alternative: int) -> tuple[Hashable, tuple[float, ...]]:
        """What is no number in it and its m, and what is."""
        row = self._alternatives.rows[alternative]
        variables = np.asarray(self._alternatives.variables)[row.variables : row.variables_end]
        numbers = tuple(value for value in variables["value"].tolist() if not math.isnan(value))
        return (int(row.label), *variables["name"].tolist()), numbers
