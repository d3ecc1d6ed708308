"""The options of a learner whose values can be a table, tiles or a network, and how the kind is settled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, Self

from runtime import limits
from runtime.learners.contract import Needs, Problem
from runtime.learners.options import TemporalDifference
from runtime.options import OptionError

_USUAL_HIDDEN = (64, 64)
_NOT_FOR_NETWORKS = ("alpha", "alpha_halflife", "epsilon_halflife", "lambda_", "initial_q")


@dataclass(frozen=True)
class WithAnyValues(TemporalDifference):
    values: Literal["table", "tiles", "network"] | None = None
    """None suits the problem: see `Problem.usual_values`."""
    hidden: tuple[int, ...] | None = None
    """The widths of a network's hidden layers."""

    def __post_init__(self) -> None:
        super().__post_init__()
        layers, units = limits.NETWORK_LAYERS, limits.LAYER_UNITS
        if self.hidden is not None and not (
            isinstance(self.hidden, tuple | list)
            and 0 < len(self.hidden) <= layers
            and all(type(each) is int and 2 <= each <= units for each in self.hidden)
        ):
            raise OptionError(
                "hidden", f"must list 1 to {layers} layers, each of 2 to {units:,} units, as [64, 64] does"
            )

    @property
    def has_network(self) -> bool:
        return self.values == "network"

    def settled(self, problem: Problem) -> Self:
        values = self.values or ("network" if self.hidden else problem.usual_values)
        if values == "network":
            for name in (*_NOT_FOR_NETWORKS, *(["method"] if self.method not in (None, "q") else [])):
                if getattr(self, name):
                    reason = (
                        "which this program needs for its reals with no range"
                        if not self.values
                        else "which sets its own"
                    )
                    raise OptionError(name.rstrip("_"), f"is not for a network, {reason}")
            return replace(self, values=values, hidden=self.hidden or _USUAL_HIDDEN)
        if self.hidden:
            raise OptionError("hidden", f'is only for a network, and values is "{values}"')
        if values == "table" and problem.tiled:
            raise OptionError("values", 'is "table", but a choice sees reals; use "tiles" or "network"')
        return replace(self, values="tiles" if problem.tiled else "table")

    @property
    def needs(self) -> Needs:
        if not self.has_network:
            return super().needs
        return replace(super().needs, numbers=True, on_policy=True, discounts_itself=True)
