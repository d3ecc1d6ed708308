"""A `Domain` class under the engine's contract."""

from __future__ import annotations

from typing import TYPE_CHECKING

from runtime.domains.drawing import Artist
from runtime.domains.foreign import LEARNER_DEFAULTS, blaming
from runtime.domains.narration import Narrator
from runtime.domains.python import Domain
from runtime.domains.python.description import DescribedDomain
from runtime.options import Option, Options

if TYPE_CHECKING:
    from runtime.domains.kernel import Kernel, Port
    from runtime.domains.python.exact import DomainTransitions
    from runtime.domains.python.kernel import RunningDomain


def options_of(domain: type[Domain]) -> Options:
    """Its constructor's, and `max_steps`."""
    with blaming(f"an annotation in {domain.__name__}"):
        options = Options(domain)
    options.declared.setdefault("max_steps", Option("max_steps", int | None, None))
    return options


class PythonEnvironment(DescribedDomain):
    learner_defaults = LEARNER_DEFAULTS

    def open(self) -> Kernel:
        from runtime.domains.python.kernel import RunningDomain

        return RunningDomain(self).kernel()

    def artist(self) -> Artist:
        return Artist(lambda running: running.draw())

    def narrator(self, running: RunningDomain, port: Port) -> Narrator:
        narrator = Narrator()
        for name in ("explain_call", "draw_actions", "explain_step", "explain_ending"):
            if self.hook(name):
                setattr(narrator, name, getattr(running.domain, name))
        return narrator

    def transitions(self) -> DomainTransitions:
        from runtime.domains.python.exact import DomainTransitions

        return DomainTransitions(self)
