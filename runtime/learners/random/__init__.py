"""The baseline that learns nothing."""

from __future__ import annotations

from dataclasses import dataclass

from runtime.learners.contract import Learner, Needs, Policy, Problem


@dataclass(frozen=True)
class Random(Learner):
    """Picks evenly at every choice."""

    defaults: bool = False
    """Take a choice's `default=` where it has one."""

    @property
    def needs(self) -> Needs:
        return Needs(state=False, bootstraps=False)

    def open(self, problem: Problem) -> Policy:
        from runtime.learners.random.pick import State, act

        return Policy(State(defaults=self.defaults), act)
