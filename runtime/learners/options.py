"""The options that every temporal-difference learner has."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

from runtime.learners.contract import Learner, Needs, ShortCircuit
from runtime.options import OptionError, require_finite, require_range

_LEARNING_ONLY = frozenset({"alpha", "alpha_halflife", "epsilon", "epsilon_halflife", "lambda", "method", "truncation"})


@dataclass(frozen=True)
class TemporalDifference(Learner):
    learning_only = _LEARNING_ONLY
    usual_lambda: ClassVar[float] = 0.0
    """What a `lambda` of None stands for."""

    alpha: float | None = None
    """The step size; None is 0.125. With tiles it is shared among those that are active."""
    epsilon: float = 0.01
    """The chance of a random alternative, at each choice."""
    gamma: float | None = None
    """The discount for each step. None is 1 until episodes are truncated, and then keeps endless values finite."""
    lambda_: float | None = None
    """The decay of traces, at each choice."""
    initial_q: float = 0.0
    alpha_halflife: float | None = None
    """After h episodes the step size is half, after 2h a third, and so on. None keeps it constant."""
    epsilon_halflife: float | None = None
    method: Literal["q", "sarsa"] = "q"
    truncation: Literal["bootstrap", "terminal"] = "bootstrap"
    averaging: bool = True
    """Frozen play uses the mean of recent tile weights, and not just the last."""

    def __post_init__(self) -> None:
        for name in ("alpha", "epsilon", "gamma", "lambda_"):
            require_range(name.rstrip("_"), getattr(self, name) or 0, 0, 1)
        require_finite("initial_q", self.initial_q)
        for name in ("alpha_halflife", "epsilon_halflife"):
            if (halflife := getattr(self, name)) is not None and not halflife > 0:
                raise OptionError(name, f"must be above 0, or None for no decay, not {halflife}")

    @property
    def step_size(self) -> float:
        return 0.125 if self.alpha is None else self.alpha

    @property
    def trace_decay(self) -> float:
        return self.usual_lambda if self.lambda_ is None else self.lambda_

    @property
    def free_in_play(self) -> frozenset[str]:
        """A run that averaged has its last weights as well as their mean."""
        return frozenset(["averaging"] if self.averaging else [])

    @property
    def needs(self) -> Needs:
        """Q-learning picks at a truncation as Sarsa does, so that the two draw the same random numbers."""
        return Needs(
            ShortCircuit.ALWAYS,
            gamma=1.0 if self.gamma is None else self.gamma,
            fits_gamma=self.gamma is None,
            bootstraps=self.truncation == "bootstrap",
            on_policy=self.method == "sarsa",
            acts_at_truncation=True,
        )
