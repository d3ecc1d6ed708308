"""MAXQ (Dietterich, 2000): the slices Qr and Qc with no Qe, so that each machine is greedy for itself."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from runtime.learners.contract import Needs, Policy, Problem
from runtime.learners.options import TemporalDifference


@dataclass(frozen=True)
class Maxq0(TemporalDifference):
    # MAXQ has no traces, on-policy form or averaging, so these are no options.
    lambda_: float | None = field(default=None, init=False)
    method: Literal["q", "sarsa"] = field(default="q", init=False)
    averaging: bool = field(default=False, init=False)

    @property
    def needs(self) -> Needs:
        return replace(super().needs, levels=True, acts_at_truncation=False)

    def open(self, problem: Problem) -> Policy:
        from runtime.learners.maxq.update import policy

        return policy(self, problem, None)


@dataclass(frozen=True)
class MaxqQ(Maxq0):
    """Chooses by a second Qc, and also learns from every state that an alternative passes through."""

    pseudo_reward: float = 1.0
    """What the second Qc is paid when its machine returns."""

    def open(self, problem: Problem) -> Policy:
        from runtime.learners.maxq.update import policy

        return policy(self, problem, self.pseudo_reward)
