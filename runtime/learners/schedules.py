"""Rates that fall as training goes on."""

from __future__ import annotations

from runtime.decisions.decision import Decision
from runtime.native import Struct, inlined


class Schedule(Struct):
    """After `halflife` episodes the rate is a half, after twice as many a third, and so on."""

    start: float
    decay: float

    def __init__(self, start: float, halflife: float | None = None) -> None:
        super().__init__(start=start, decay=1 / halflife if halflife else 0)


@inlined
def rate_at(schedule: Schedule, decision: Decision) -> float:
    if not schedule.decay:
        return schedule.start
    return schedule.start / (1 + schedule.decay * (decision.earlier_episodes or decision.episode))
