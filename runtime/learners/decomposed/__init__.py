"""Q as a sum of parts: by subroutine (Andre and Russell, 2002) and by thread (Russell and Zimdars, 2003)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from runtime.domains.contract import Environment
from runtime.learners.contract import Needs, Policy, ShortCircuit
from runtime.learners.settings import TemporalDifference
from runtime.options import OptionError, require_range


@dataclass(frozen=True)
class Decomposed(TemporalDifference):
    usual_lambda = 0.4

    backups: int = 100
    """The most that planning makes for each real choice."""
    curiosity: float = 1.5
    """While planning, the benefit of the doubt that a little-tried alternative gets, in standard errors."""
    share: bool = True
    """Threads that run the same code learn the same values."""
    neighbours: Literal["named", "all", "none"] = "named"
    """Whose choices a thread's part reads: those that its `given` line names, everyone's, or nobody's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("backups", self.backups, 0, 1_000_000)
        require_range("curiosity", self.curiosity, 0, 1000)
        if not self.may_plan:
            self._refuse_planning_options('alpha, alpha_halflife, lambda and method="sarsa" each switch off')

    @property
    def may_plan(self) -> bool:
        """Whoever sets an option of the temporal-difference update is asking for that update."""
        return self.alpha is None and self.alpha_halflife is None and self.lambda_ is None and self.method == "q"

    @property
    def patience(self) -> float:
        """Planning's highest discount for a choice that costs nothing. Under a given gamma it only breaks ties."""
        return 0.999 if self.gamma is None else 1 - 1e-9

    @property
    def needs(self) -> Needs:
        return replace(self.needing(ShortCircuit.ALWAYS), levels=True)

    def open(self, environment: Environment) -> Policy:
        from runtime.learners.decomposed.policy import policy

        if environment.effectors > 1:
            self._refuse_planning_options("needs a domain with one effector")
        return policy(self, environment)

    def _refuse_planning_options(self, reason: str) -> None:
        for name in ("backups", "curiosity"):
            if getattr(self, name) != getattr(Decomposed, name):
                raise OptionError(name, f"is only for planning, which {reason}")
