"""HAMQ (Parr and Russell, 1997) and HAMQ-INT (Bai and Russell, 2017). They differ only in the menus they ask for."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from runtime.learners.contract import Needs, Policy, Problem, ShortCircuit
from runtime.learners.valuing import WithAnyValues


@dataclass(frozen=True)
class Hamq(WithAnyValues):
    """Learns a value for every alternative of every choice."""

    learning_only = WithAnyValues.learning_only | {"clear_traces"}

    team: Literal["joint", "independent"] = "joint"
    """One Q over the threads' joint choice, or one for each thread."""
    clear_traces: bool = False
    """A choice ends the traces of the alternatives not taken, as Bai and Russell's keepaway learner does."""

    @property
    def needs(self) -> Needs:
        return replace(super().needs, short_circuit=ShortCircuit.NEVER)

    def open(self, problem: Problem) -> Policy:
        if self.has_network:
            from runtime.learners.hamq.networked import policy as networked

            return networked(self, problem, self.team == "independent")
        from runtime.learners.hamq.update import policy

        return policy(self, problem, self.team == "independent", self.clear_traces)


@dataclass(frozen=True)
class HamqInt(Hamq):
    """Learns values only for the last choice before an action. The others follow from the cached rules."""

    rules: Literal["ahead", "seen"] = "ahead"
    """Find every rule by looking ahead or, as the authors did, use one only after it has been taken."""

    @property
    def needs(self) -> Needs:
        followed = ShortCircuit.ALWAYS if self.rules == "ahead" else ShortCircuit.ONCE_SEEN
        return replace(super().needs, short_circuit=followed)
