"""Why learning did not help: the likeliest cause that can be measured. docs/diagnosis.md has the evidence for each."""

from __future__ import annotations

from hamlang.errors import HamError
from hamrun.diagnosis.blind import blind
from hamrun.diagnosis.case import Case, most_steps
from hamrun.diagnosis.finding import Finding
from hamrun.diagnosis.improving import improving
from hamrun.diagnosis.loops import loops
from hamrun.diagnosis.sparse import sparse
from hamrun.diagnosis.unseen import forgotten, unseen_sensor
from hamrun.storage.record import Record

__all__ = ["Finding", "diagnose", "most_steps"]

_CAUSES = (blind, unseen_sensor, sparse, improving, loops, forgotten)
"""A cause comes before its symptoms: a policy also loops if it cannot see, or has not finished learning.

Earlier picks come last, since they tell a little of any state that is hidden.
"""


def diagnose(record: Record) -> Finding | None:
    """None if no cause shows. It changes nothing, and takes at most `most_steps(record)` steps in the environment."""
    if not record.snapshot:
        return None
    try:
        case = Case(record)
        if not case.setup.learner.needs.state:
            return None
        # A probe cannot tell what a torch module sees, and would blame the `given` lines for hiding it.
        causes = (sparse, improving) if getattr(case.setup.learner, "blueprint", None) else _CAUSES
        return next(filter(None, (cause(case) for cause in causes)), None)
    except HamError:  # It cannot be set up here, as when it needs its `env` again. `eval` says why.
        return None
