"""Choosing as a program does before it has learned: by its defaults, and otherwise evenly at each choice.

The learner `random` cannot stand in here. It picks evenly among a menu's leaves, and a trained session's menus join
several choices into one.
"""

from __future__ import annotations

from random import Random

import numpy as np

from runtime.decisions.decision import CHOOSE, DONE, Decision, may_exit
from runtime.tracing.menus import children


def pick_untrained(random: Random, decision: Decision) -> int:
    items = np.asarray(decision.items)
    ends, exits, departures = items["end"], items["exits"], items["departures"]
    for index in range(decision.runner_count if decision.moment == CHOOSE else 0):
        runner, exit_allowed = decision.runners[index], may_exit(decision, index)
        at = decision.menus[runner.menu].root
        while allowed := [child for child in children(ends, at) if exit_allowed or not exits[child]]:
            fewest = min(departures[child] for child in allowed)
            at = random.choice([child for child in allowed if departures[child] == fewest])
        runner.pick = items["first_leaf"][at]
    return DONE
