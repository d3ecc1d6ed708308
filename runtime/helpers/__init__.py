"""Python files that a program imports. This module is what their author sees.

loading.py     from those files to the helpers that the program may call
calling.py     calling them, once a step for the same arguments
observing.py   showing each reset and step to the observers
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any


class Observer(ABC):
    """A helper with a memory, such as a map or a filter. A program reads it through methods marked with `@sensor`.

    Each effector has one of its own, which is made with no arguments.
    """

    def reset(self) -> None:  # noqa: B027
        """Starts an episode. Its first observation follows."""

    @abstractmethod
    def observe(self, observation: Any, info: Any) -> None:
        """Takes in what the environment's reset, or a step, has given this effector."""
