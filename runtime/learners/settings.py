"""The options that every temporal-difference learner has."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from runtime.learners.contract import Learner, Needs, ShortCircuit
from runtime.options import OptionError, require_range


@dataclass(frozen=True)
class TemporalDifference(Learner):
    alpha: float = 0.125
    """The step size. With tiles it is shared among those that are active."""
    epsilon: float = 0.01
    """The chance of a random alternative, at each choice."""
    gamma: float = 1.0
    """The discount for each step."""
    lambda_: float = 0.0
    """The decay of traces, at each choice."""
    initial_q: float = 0.0
    alpha_halflife: float | None = None
    """After h episodes the step size is half, after 2h a third, and so on. None keeps it constant."""
    epsilon_halflife: float | None = None
    method: Literal["q", "sarsa"] = "q"
    truncation: Literal["bootstrap", "terminal"] = "bootstrap"

    def __post_init__(self) -> None:
        for name in ("alpha", "epsilon", "gamma", "lambda_"):
            require_range(name.rstrip("_"), getattr(self, name), 0, 1)
        if not math.isfinite(self.initial_q):
            raise OptionError("initial_q", "must be finite")
        for name in ("alpha_halflife", "epsilon_halflife"):
            if (halflife := getattr(self, name)) is not None and not halflife > 0:
                raise OptionError(name, f"must be above 0, or None for no decay, not {halflife}")

    def needing(self, short_circuit: ShortCircuit) -> Needs:
        return Needs(short_circuit, gamma=self.gamma, bootstraps=self.truncation == "bootstrap")
