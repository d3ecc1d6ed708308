"""The discount of a learner that is given no `gamma`."""

from __future__ import annotations

from runtime.decisions.decision import Decision, Reached
from runtime.native import Struct, inlined


class Discount(Struct):
    automatic: bool
    steps: int  # of the episodes that have ended
    truncations: int  # of episodes that would have gone on


@inlined
def note_episode(discount: Discount, decision: Decision, steps: int) -> None:
    """Once the learner has been told of its end."""
    discount.steps += steps
    discount.truncations += decision.reached != Reached.TERMINAL


@inlined
def fit_gamma(discount: Discount, decision: Decision) -> None:
    """A step is discounted by its chance of being an episode's last, which keeps endless values finite."""
    if discount.automatic and discount.truncations:
        decision.gamma = 1 - discount.truncations / max(discount.steps, discount.truncations)
