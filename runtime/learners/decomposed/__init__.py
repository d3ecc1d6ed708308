"""Q as a sum of parts: by subroutine (Andre and Russell, 2002) and by thread (Russell and Zimdars, 2003)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, Self

from runtime.learners.contract import Needs, Policy, Problem
from runtime.learners.valuing import WithAnyValues
from runtime.options import OptionError, require_range

_STEP_OPTIONS = "alpha, alpha_halflife, lambda and another method each switch off"


@dataclass(frozen=True)
class Decomposed(WithAnyValues):
    learning_only = WithAnyValues.learning_only | {"backups", "curiosity"}
    usual_lambda = 0.4

    method: Literal["q", "sarsa", "sweeping"] | None = None  # type: ignore[assignment]
    """None is sweeping wherever that can serve, and else Q-learning."""
    backups: int = 100
    """The most that sweeping makes for each real choice."""
    curiosity: float = 1.5
    """In sweeping, the benefit of the doubt that a little-tried alternative gets, in standard errors."""
    share: bool = True
    """Threads that run the same code learn the same values."""
    neighbours: Literal["named", "all", "none"] = "named"
    """Whose choices a thread's part reads: those that its `given` line names, everyone's, or nobody's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("backups", self.backups, 0, 1_000_000)
        require_range("curiosity", self.curiosity, 0, 1000)
        if self._sets_steps and self.method == "sweeping":
            raise OptionError("method", 'is "sweeping", which has no use for alpha, alpha_halflife or lambda')
        if self._sets_steps or self.method == "sarsa":
            self._refuse_sweeping_options(_STEP_OPTIONS)

    @property
    def _sets_steps(self) -> bool:
        """Whoever sets an option of the temporal-difference update is asking for that update."""
        return not (self.alpha is None and self.alpha_halflife is None and self.lambda_ is None)

    @property
    def forgets(self) -> bool:
        return self.method != "sweeping"

    def settled(self, problem: Problem) -> Self:
        return super().settled(problem)._with_method(problem)

    def _with_method(self, problem: Problem) -> Self:
        if self.has_network:
            self._refuse_sweeping_options("needs a table")
            return replace(self, method="q")
        if problem.environment.effectors > 1:
            self._refuse_sweeping_options("needs a domain with one effector")
        if self._sets_steps or problem.environment.effectors > 1 or problem.tiled:
            if self.method == "sweeping":
                raise OptionError("method", 'is "sweeping", which needs a domain with one effector, and no tiles')
            return replace(self, method=self.method or "q")
        if self.method == "q":
            self._refuse_sweeping_options(_STEP_OPTIONS)
        return replace(self, method=self.method or "sweeping")

    def _refuse_sweeping_options(self, reason: str) -> None:
        for name in ("backups", "curiosity"):
            if getattr(self, name) != getattr(Decomposed, name):
                raise OptionError(name, f"is only for sweeping, which {reason}")

    @property
    def needs(self) -> Needs:
        needs = replace(super().needs, levels=True)
        return replace(needs, acts_at_truncation=False, discounts_itself=True) if self.method == "sweeping" else needs

    def open(self, problem: Problem) -> Policy:
        if self.has_network:
            from runtime.learners.decomposed.networked import policy as networked

            return networked(self, problem, self.share, self.neighbours)
        from runtime.learners.decomposed.update import State, policy

        state = State(self, problem, self.share, self.neighbours)
        if self.method != "sweeping" or problem.frozen:
            return policy(state)
        from runtime.learners.decomposed.sweeping.planner import planning

        return planning(state, self.backups, self.curiosity)
