"""Q as a sum of parts: by subroutine (Andre and Russell, 2002) and by thread (Russell and Zimdars, 2003)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from runtime.domains.contract import Environment
from runtime.learners.contract import Needs, Policy, ShortCircuit
from runtime.learners.settings import TemporalDifference


@dataclass(frozen=True)
class Decomposed(TemporalDifference):
    share: bool = True
    """Threads that run the same code learn the same values."""
    neighbours: Literal["named", "all", "none"] = "named"
    """Whose choices a thread's part reads: those that its `given` line names, everyone's, or nobody's."""

    @property
    def needs(self) -> Needs:
        return replace(self.needing(ShortCircuit.ALWAYS), levels=True)

    def open(self, environment: Environment) -> Policy:
        from runtime.learners.decomposed.policy import policy

        return policy(self, environment)
