"""The options of a learner whose values can be a table, tiles, a network or a torch module, and how that is settled."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Self

from hamlang.errors import suggestion
from hamlang.values import show
from runtime import limits
from runtime.learners.contract import Needs, Problem
from runtime.learners.options import TemporalDifference
from runtime.modules.blueprint import Blueprint
from runtime.options import NO_OPTION, OptionError

_KINDS = ("table", "tiles", "network")
_MODULE = re.compile(r".+\.py:[^\W\d]\w*")
_USUAL_HIDDEN = (64, 64)
_NOT_FOR_NETWORKS = ("alpha", "alpha_halflife", "epsilon_halflife", "lambda_", "initial_q")


@dataclass(frozen=True)
class WithAnyValues(TemporalDifference):
    learning_only = TemporalDifference.learning_only | {"device"}

    values: str | None = None
    """One of the kinds, or a torch module as `file.py:Class`. None suits the problem: see `Problem.usual_values`."""
    hidden: tuple[int, ...] | None = None
    """The widths of a network's hidden layers."""
    device: str | None = field(default=None, kw_only=True)
    """Where a torch module is trained. None is the CPU."""
    blueprint: Blueprint | None = field(default=None, kw_only=True, compare=False, repr=False, metadata=NO_OPTION)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.values is None or self.values in _KINDS or self.has_module):
            wanted = f"{', '.join(map(show, _KINDS))} or a torch module, as in {show('net.py:Net')}"
            raise OptionError("values", f"must be {wanted}, not {show(self.values)}{suggestion(self.values, _KINDS)}")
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
    def has_module(self) -> bool:
        return bool(self.values and _MODULE.fullmatch(self.values))

    @property
    def has_network(self) -> bool:
        return self.values == "network" or self.has_module

    def settled(self, problem: Problem) -> Self:
        values = self.values or ("network" if self.hidden else problem.usual_values)
        if self.device is not None and not self.has_module:
            raise OptionError("device", 'is only for a torch module, as in values="net.py:Net"')
        if self.hidden and self.has_module:
            raise OptionError("hidden", "is not for a torch module, which has its own layers")
        if values == "network" or self.has_module:
            for name in (*_NOT_FOR_NETWORKS, *(["method"] if self.method not in (None, "q") else [])):
                if getattr(self, name):
                    reason = (
                        "which this program needs for its reals with no range"
                        if not self.values
                        else "which sets its own"
                    )
                    raise OptionError(name.rstrip("_"), f"is not for a network, {reason}")
            return self if self.has_module else replace(self, values=values, hidden=self.hidden or _USUAL_HIDDEN)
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
