"""A domain as a plain Python class. This module is what its author sees; the others adapt it to the engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from hamlang.values import Value
from hamlang.vocabulary import Action, Sensor

if TYPE_CHECKING:
    from numpy.random import Generator

Method = TypeVar("Method", bound=Callable[..., Any])

ROLE = "_hamrun_role"


class Domain(ABC):
    """Subclass this, and mark methods with `@sensor` and `@action`. The constructor's parameters are its options.

    A method whose first parameter is named `effector` is told whose thread calls it. These methods are optional:

    - `idle(effector)`: the action of an effector whose thread has returned.
    - `tick()`: moves the world on once all have acted. It returns what an action does, or a reward for each effector.
    - `draw()`: the present state, as text, as an RGB array or as a list of shapes.
    - `explain_call(effector, name, arguments)`, `draw_actions(actions)`, `explain_step()` and `explain_ending()`:
      what arguments and outcomes mean, as in `runtime.domains.narration.Narrator`.
    - `starts()`, `actions(state)`, `outcomes(state, action)` and `set_state(state)`: exact transitions, for `solve`.
    """

    effectors: int = 1
    max_steps: int = 1000
    constants: Mapping[str, Value] = {}

    @abstractmethod
    def reset(self, rng: Generator) -> None:
        """Starts an episode. Draw all chance from `rng`, or else from the global `random` and `numpy.random`."""


def sensor(method: Method) -> Method:
    """Marks a method, of a domain or an observer, that reads the state and changes nothing."""
    setattr(method, ROLE, Sensor)
    return method


def action(method: Method) -> Method:
    """Marks a method that takes one step. It returns the reward, and whether the episode is over."""
    setattr(method, ROLE, Action)
    return method
