"""What a domain says about itself. Importing this, or a domain's own class, must not load numba: `check` needs none."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hamlang.errors import HamError
from hamlang.tiling import Tiling
from hamlang.vocabulary import Vocabulary

if TYPE_CHECKING:
    from runtime.domains.kernel import Kernel


@dataclass(frozen=True)
class StateSpace:
    """s, as learners see it where no `given` says otherwise: some integers, and real features in tiles.

    The tilings take the features in order, as many each as they have axes. A domain with real state that it cannot
    tile says so in `untiled`, and only a network can then see its whole state.
    """

    keys: int = 0
    tilings: tuple[Tiling, ...] = ()
    untiled: bool = False

    @property
    def features(self) -> int:
        return sum(len(tiling.bins) for tiling in self.tilings)


@dataclass(frozen=True)
class ArrayForm:
    """One array of an observation."""

    path: tuple[int | str, ...]  # the keys that lead to it, if the observation has several
    shape: tuple[int, ...]
    dtype: str
    pixels: bool  # It holds bytes that run from 0 to 255.


class Environment(ABC):
    """A domain. Its options are its constructor's parameters: annotated, with defaults, and `max_steps` among them.

    The constructor raises `OptionError` for a value that it cannot take. It must be quick and touch nothing outside.
    """

    vocabulary: Vocabulary
    state_space: StateSpace
    max_steps: int
    effectors: int = 1
    shares_reward: bool = False
    """Whether `step` fills in `port.shares`."""
    ranks_effectors: bool = False
    """Whether `observe` fills in `port.ranking`, and describes the state by rank."""
    telling_sensors: tuple[str, ...] = ()
    """Sensors with no argument that give a network the state as numbers, where `state_space` does not."""
    real_sensors: frozenset[tuple[str, int]] = frozenset()
    """The name and count of arguments of each that is known to give reals, though it does not return a `float`."""
    text_parts: frozenset[tuple[int | str, ...]] = frozenset()
    """The keys that lead to each text in an observation. No `ArrayForm` stands for one."""
    exclusive: str | None = None
    """Why no second copy can be open beside the first, if none can."""
    step_seconds: float | None = None
    """The simulated time that one step takes, where that means something."""

    def observation_forms(self) -> tuple[ArrayForm, ...]:
        """The arrays that its kernel's `observation` gives, for a torch module."""
        raise HamError("a torch module needs a domain with observations: gymnasium, pettingzoo or a Python one")

    @abstractmethod
    def open(self) -> Kernel:
        """A new copy of the environment, ready to be reset."""
