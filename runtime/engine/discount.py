"""The discount of a learner that is given no `gamma`.

The aim is then the plain return, so there is no discount unless values would be endless without one: where episodes are
*cut* by a time limit that the learner cannot see coming. The sign of that is a cut episode that went in circles.
"""

from __future__ import annotations

import numpy as np

from runtime.decisions.decision import Decision, Reached, menu_of, reals_in, view_of
from runtime.native import Reals, Struct, compiled, inlined
from runtime.native.audit import Audit
from runtime.native.interner import mixed
from runtime.values.contract import QFunction, Traces
from runtime.values.heads import Heads

_ENDINGS_AT_LIMIT = 3
"""So many episodes that end at the same step, with none longer, show a time limit that is reported as an ending."""
_OFTEN = 0.05
"""As a share of all steps, in episodes that end or in cut ones that cost nothing."""
_SHORTEST_HORIZON = 10
_VISITS_A_STEP = 8
"""A table's horizon is a step for each so many visits of its mean entry. Values spread no faster."""
_WATCHED_REALS = 62


class History(Struct):
    steps: int  # of the episodes that have ended
    cuts: int
    cut_steps: int  # of the episodes that were cut
    assumed_cuts: int  # those that were reported as endings
    free_steps: int  # of the episodes that ran into a limit at no cost, and for no prize
    longest: int
    at_longest: int  # how many episodes were that long
    timeless: bool  # The learner does not see the time.
    has_reals: bool

    # In this episode. Brent's method finds a circle by comparing each choice point with one earlier landmark.
    choices: int
    landmark: int
    circled: bool
    at_limit: bool
    rising: int  # a bit for each real that has risen at every choice, as a clock does
    falling: int
    reals: Reals

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("reals")


class Discount(Struct):
    automatic: bool
    by_learner: bool  # The engine only measures, and leaves `gamma` at 1.
    q: QFunction
    history: History

    def __init__(self, automatic: bool, by_learner: bool) -> None:
        q, history = QFunction(heads=Heads(), traces=Traces(0)), History(reals=np.zeros(_WATCHED_REALS))
        super().__init__(automatic=automatic, by_learner=by_learner, q=q, history=history)

    def recall(self, episodes: int, steps: int, cuts: int) -> None:
        """From a run's totals, which serve if it has no checkpoint."""
        history, mean = self.history, steps // max(episodes, 1)
        history.steps, history.cuts, history.cut_steps, history.timeless = steps, cuts, cuts * mean, cuts > 0
        history.longest = mean


@inlined
def begin_episode(discount: Discount, decision: Decision) -> None:
    """A step is discounted by its chance of being cut, or by more in a table."""
    history = discount.history
    history.choices, history.circled, history.rising, history.falling = 0, False, -1, -1
    if discount.automatic and history.timeless:
        decision.cut_rate = decision.hazard = history.cuts / max(history.steps, history.cuts, 1)
        decision.longest = history.longest if history.cuts else 0
        if discount.q.entry_count and not history.has_reals:
            decision.hazard = max(decision.hazard, _table_hazard(history, discount.q.entry_count))
        if not discount.by_learner:
            decision.gamma = 1 - decision.hazard


@inlined
def _table_hazard(history: History, entries: int) -> float:
    """A short horizon is for tasks that hardly ever end, and those where nothing else tells against dawdling."""
    steps = max(history.steps, 1)
    need = min(1, max((history.cut_steps / steps - 1 + _OFTEN) / _OFTEN, history.free_steps / (_OFTEN * steps)))
    return need / max(_SHORTEST_HORIZON, steps / (_VISITS_A_STEP * entries))


@inlined
def note_choice(discount: Discount, decision: Decision) -> None:
    if discount.automatic and not (discount.history.timeless or _sees_no_time(discount.history)):
        _watch(discount.history, decision)


@inlined
def _sees_no_time(history: History) -> bool:
    return history.circled and not history.rising | history.falling


@compiled
def _watch(history: History, decision: Decision) -> None:
    """Follows m and the view of the first thread that chooses."""
    if history.choices and not decision.elapsed:
        return
    runner, count = 0, 0
    while not decision.runners[runner].choosing:
        runner += 1
    item = decision.items[menu_of(decision, runner).root + 1]
    view, point = view_of(decision, runner, item.view_number), item.alternative
    for at in range(decision.view_starts[view], decision.view_starts[view + 1]):
        part = decision.view_parts[at]
        point = mixed(mixed(point, at - decision.view_starts[view]), decision.parts[part].key)
        for each in range(min(reals_in(decision, part), _WATCHED_REALS - count)):
            real = decision.reals[decision.parts[part].reals + each]
            if history.choices:
                history.rising &= ~(int(real <= history.reals[count]) << count)
                history.falling &= ~(int(real >= history.reals[count]) << count)
            history.reals[count] = real
            count += 1
    history.rising &= (1 << count) - 1
    history.falling &= (1 << count) - 1
    history.has_reals |= count > 0
    history.circled |= history.choices > 0 and point == history.landmark
    history.choices += 1
    if history.choices & (history.choices - 1) == 0:
        history.landmark = point


@inlined
def is_cut(discount: Discount, steps: int, truncated: bool) -> bool:
    """Notes the end of an episode. Returns whether values go on past it.

    An ending is taken for a cut only while every episode has had this length. Where some end sooner, it may as well be
    the real end of one path, whose prize must not be counted again.
    """
    history = discount.history
    if not discount.automatic:
        return truncated
    if steps != history.longest and history.assumed_cuts:
        history.cuts -= history.assumed_cuts
        history.cut_steps, history.assumed_cuts = history.cut_steps - history.assumed_cuts * history.longest, 0
    if steps > history.longest:
        history.longest, history.at_longest = steps, 0
    history.at_longest += steps == history.longest
    history.at_limit = truncated or (steps == history.longest and history.at_longest >= _ENDINGS_AT_LIMIT)
    history.timeless |= history.at_limit and _sees_no_time(history)
    history.at_limit &= history.timeless
    is_assumed = history.at_limit and not truncated and history.steps == steps * (history.at_longest - 1)
    history.assumed_cuts += is_assumed
    return is_assumed or (history.at_limit and truncated)


@inlined
def note_episode(discount: Discount, decision: Decision, steps: int, reward: float, last_reward: float) -> None:
    """Once the learner has been told of its end."""
    history, cut = discount.history, decision.reached != Reached.TERMINAL
    history.steps += steps
    history.cuts += cut
    history.cut_steps += cut * steps
    history.free_steps += (history.at_limit and reward >= 0 and not last_reward) * steps
