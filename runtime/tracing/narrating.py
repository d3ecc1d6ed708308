"""Asking a domain's narrator, which may be anyone's code, and checking what it answers."""

from __future__ import annotations

from typing import Any

from hamlang.errors import HamError
from hamlang.values import Value
from runtime.domains.drawing import Shape
from runtime.domains.foreign import blaming
from runtime.domains.narration import Actions, Narrator
from runtime.session import Session


class Narration:
    def __init__(self, session: Session) -> None:
        make = getattr(session.environment, "narrator", None)
        with blaming("the domain's narrator"):
            self._narrator: Narrator = make(session.driver.kernel.state, session.driver.port) if make else Narrator()
        self.explains_calls = getattr(self._narrator.explain_call, "__func__", None) is not Narrator.explain_call

    def call(self, effector: int, name: str, arguments: tuple[Value, ...]) -> str | None:
        return self._text("explain_call", effector, name, arguments)

    def before_step(self, actions: Actions) -> None:
        self._ask("before_step", actions)

    def marks(self, actions: Actions) -> list[Shape]:
        shapes = self._ask("draw_actions", actions) or []
        if not isinstance(shapes, list | tuple) or not all(isinstance(shape, Shape) for shape in shapes):
            raise HamError(f"the domain's draw_actions must return a list of shapes, not {shapes!r}")
        return list(shapes)

    def outcome(self) -> str | None:
        return self._text("explain_step")

    def ending(self) -> str | None:
        return self._text("explain_ending")

    def _text(self, method: str, *arguments: object) -> str | None:
        text = self._ask(method, *arguments)
        if not isinstance(text, str | None):
            raise HamError(f"the domain's {method} must return text or None, not {text!r}")
        return text or None

    def _ask(self, method: str, *arguments: object) -> Any:
        with blaming(f"the domain's {method}"):
            return getattr(self._narrator, method)(*arguments)
