"""How a domain says what its arguments and outcomes mean, for `explain` and `watch`.

It has a method `narrator(state, port)`, which only those two call. So training pays nothing, and a run saves nothing.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from hamlang.values import Value
from runtime.domains.drawing import Shape

Actions: TypeAlias = Mapping[int, tuple[str, tuple[Value, ...]]]
"""Each effector's action, by name, with its arguments. An idle effector is missing."""


class Narrator:
    """Follows one episode, and changes nothing in it. Override what the domain has something to say about."""

    def explain_call(self, effector: int, name: str, arguments: tuple[Value, ...]) -> str | None:
        """What an action's or a sensor's arguments stand for in the present state, such as "to keeper 2".

        It is also asked about the actions that the program could have chosen.
        """
        return None

    def before_step(self, actions: Actions) -> None:
        """The domain is about to take these. Note here whatever `explain_step` needs of the present state."""

    def draw_actions(self, actions: Actions) -> Sequence[Shape]:
        """Shapes to add to the picture of the present state, such as a target. It follows `before_step`."""
        return ()

    def explain_step(self) -> str | None:
        """What came of the step that has just been taken, if that is worth a remark."""
        return None

    def explain_ending(self) -> str | None:
        """Why that step terminated the episode."""
        return None
