"""The shortest learner there is."""

from __future__ import annotations

from runtime.decisions.decision import CHOOSE, DONE, Decision, leaf_count, leaf_item, may_exit
from runtime.native import Struct, entry
from runtime.native.random import below


class State(Struct):
    defaults: bool


@entry
def decide(state: State, decision: Decision) -> int:
    for runner in range(decision.runner_count if decision.moment == CHOOSE else 0):
        exit_allowed, ties, fewest = may_exit(decision, runner), 0, 0
        for leaf in range(leaf_count(decision, runner)):
            item = leaf_item(decision, runner, leaf)
            departures = item.departures if state.defaults else 0
            if (exit_allowed or not item.exits) and (not ties or departures <= fewest):
                ties, fewest = (ties + 1 if departures == fewest else 1), departures
                if below(decision.random, ties) == 0:
                    decision.runners[runner].pick = leaf
    return DONE
