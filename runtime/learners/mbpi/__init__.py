"""Model-based policy improvement (Kalyanakrishnan, Stone and Liu), and the two batch methods it was set against."""

from __future__ import annotations

from dataclasses import dataclass

from runtime.learners.contract import Policy, Problem
from runtime.learners.mbpi.options import Modelled, Simulated, Updating


@dataclass(frozen=True)
class Replay(Updating):
    """Experience replay (Lin): Q-learning on transitions that are drawn from all those recorded."""

    def open(self, problem: Problem) -> Policy:
        from runtime.learners.mbpi.methods import Replaying, greedy_policy

        return greedy_policy(self, problem) if problem.frozen else Replaying(self, problem).policy()


@dataclass(frozen=True)
class Mbpi(Simulated):
    """Q-learning on the model's transitions, from recorded states under random choices."""

    def open(self, problem: Problem) -> Policy:
        from runtime.learners.mbpi.methods import Simulating, greedy_policy

        return greedy_policy(self, problem) if problem.frozen else Simulating(self, problem).policy()


@dataclass(frozen=True)
class Cautious(Modelled):
    """The paper's hand-coded policy: the first leaf, as written, that is not predicted to end the episode."""

    def open(self, problem: Problem) -> Policy:
        from runtime.learners.mbpi.methods import AvoidingTheEnd

        return AvoidingTheEnd(self, problem).policy()
