"""The batch learners' options. Each default but `averaging` is the paper's, where it has one: see docs/mbpi.md."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from hamlang.errors import HamError
from runtime import plugins
from runtime.learners.contract import Learner, Needs, ShortCircuit
from runtime.options import OptionError, require_finite, require_range

_MOST = 10**9


@dataclass(frozen=True)
class Batched(Learner):
    """Records each transition from choice to choice, and learns only between batches of episodes."""

    learning_only = frozenset({"batch", "truncation", "updates", "alpha", "epsilon", "depth", "depth_decay", "enough"})

    batch: int = 50
    """The episodes from one improvement to the next."""
    gamma: float = 1.0
    truncation: Literal["bootstrap", "terminal"] = "bootstrap"

    def __post_init__(self) -> None:
        require_range("batch", self.batch, 1, _MOST)
        require_range("gamma", self.gamma, 0, 1)

    @property
    def needs(self) -> Needs:
        return Needs(ShortCircuit.ALWAYS, gamma=self.gamma, bootstraps=self.truncation == "bootstrap")


@dataclass(frozen=True)
class Updating(Batched):
    """Makes Q-learning updates after each batch."""

    updates: int = 30_000
    """The Q-learning updates after each batch."""
    alpha: float = 0.025
    epsilon: float = 0.01
    initial_q: float = 0.0
    averaging: bool = True
    """Frozen play uses the mean of recent tile weights. The paper uses the last."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("updates", self.updates, 0, _MOST)
        require_range("alpha", self.alpha, 0, 1)
        require_range("epsilon", self.epsilon, 0, 1)
        require_finite("initial_q", self.initial_q)

    @property
    def free_in_play(self) -> frozenset[str]:
        return frozenset(["averaging"] if self.averaging else [])


@dataclass(frozen=True)
class Modelled(Batched):
    """Fits a model for each leaf after each batch."""

    model: str = "networks"
    """A name in the entry-point group `hamrun.models`."""
    next_state: Literal["rule", "learned"] = "rule"
    """Whether to use the domain's rule for the next state, where it has one."""
    reward_hidden: int = 10
    reward_updates: int = 20_000
    reward_rate: float = 0.0005
    termination_hidden: int = 5
    termination_updates: int = 200_000
    termination_rate: float = 0.0001

    def __post_init__(self) -> None:
        super().__post_init__()
        for network in ("reward", "termination"):
            require_range(f"{network}_hidden", getattr(self, f"{network}_hidden"), 1, 100)
            require_range(f"{network}_updates", getattr(self, f"{network}_updates"), 0, 2_000_000)
            require_range(f"{network}_rate", getattr(self, f"{network}_rate"), 0, 1)
        try:
            plugins.find("model", self.model)
        except HamError as error:
            raise OptionError("model", f"cannot be used: {error}") from error


@dataclass(frozen=True)
class Simulated(Modelled, Updating):
    """Takes the transitions for its updates from the model."""

    depth: int = 1
    """The most transitions in a simulated trajectory."""
    depth_decay: float = 0.01
    """The step size of each of them over that of the one before. Together they come to `alpha`."""
    enough: int = 100
    """A leaf that sees reals, and has been taken fewer times than this, has its transitions replayed instead."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("enough", self.enough, 1, _MOST)
        require_range("depth", self.depth, 1, 3)
        require_range("depth_decay", self.depth_decay, 0, 1)
