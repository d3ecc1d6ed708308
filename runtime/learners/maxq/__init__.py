"""MAXQ (Dietterich, 2000): the slices Qr and Qc with no Qe, so that each machine is greedy for itself."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from runtime.domains.contract import Environment
from runtime.learners.contract import Needs, Policy, ShortCircuit
from runtime.learners.settings import TemporalDifference


@dataclass(frozen=True)
class Maxq0(TemporalDifference):
    # MAXQ has no traces, on-policy form or averaging, so these are no options.
    lambda_: float | None = field(default=None, init=False)
    method: Literal["q", "sarsa"] = field(default="q", init=False)
    averaging: bool = field(default=False, init=False)

    @property
    def needs(self) -> Needs:
        return replace(self.needing(ShortCircuit.ALWAYS), levels=True)

    def open(self, environment: Environment) -> Policy:
        from runtime.learners.maxq.policy import policy

        return policy(self, environment.effectors, None)


@dataclass(frozen=True)
class MaxqQ(Maxq0):
    """Chooses by a second Qc, and also learns from every state that an alternative passes through."""

    pseudo_reward: float = 1.0
    """What the second Qc is paid when its machine returns."""

    def open(self, environment: Environment) -> Policy:
        from runtime.learners.maxq.policy import policy

        return policy(self, environment.effectors, self.pseudo_reward)
