"""The shortest learner there is."""

from __future__ import annotations

from runtime.decisions.decision import Decision, Status
from runtime.learners.exploration import pick_untrained
from runtime.native import Struct, entry


class State(Struct):
    defaults: bool


@entry
def act(state: State, decision: Decision) -> int:
    pick_untrained(decision, decision.random, state.defaults)
    return Status.DONE
