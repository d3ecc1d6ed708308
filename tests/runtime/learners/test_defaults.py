"""Learning has to earn its way out of a default."""

import numpy as np
import pytest

from runtime.learners.contract import Play
from runtime.learners.decomposed import Decomposed
from runtime.learners.hamq import Hamq, HamqInt
from runtime.learners.maxq import MaxqQ
from runtime.values.contract import PROOF
from tests.runtime.learners.test_planning import Lottery
from tests.runtime.learners.worlds import Till, first_estimates, session_of, trained

KINDS = {"sweeping": Decomposed, "hamq-int": HamqInt, "hamq": Hamq, "maxq-q": MaxqQ}
KINDS["decomposed"] = lambda **options: Decomposed(method="q", **options)
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def played(text, learner, session, play=Play.GREEDY):
    player = session_of(text, learner, Till(), saved=session.snapshot(), frozen=True, play=play)
    player.run(1, None)
    return player.take_log().reward[0]


@each_kind
def test_a_better_alternative_is_played_once_it_has_stayed_ahead_for_some_visits(kind):
    text, learner, seen = "machine Top():\n End(Choose(1, 2, default=1))", kind(epsilon=0.1), set()
    session = session_of(text, learner)
    for episodes in range(1, 200):
        session.run(episodes, None)
        visits = first_estimates(text, learner, session)[1,].visits
        assert played(text, learner, session) == (2 if visits >= PROOF else 1)
        if PROOF in (seen := seen | {visits}):
            break
    assert seen == set(range(PROOF + 1))


@each_kind
def test_cautious_play_leaves_a_default_for_a_clear_gain_and_not_for_noise(kind):
    def leavers(gain):
        text, count = f"machine Top():\n End(X() + Choose(0, {gain}, default=0))", 0
        for seed in range(12):
            noise, learner = iter(np.random.default_rng(seed).normal(size=300)), kind(epsilon=0.3)
            count += played(text, learner, trained(text, learner, 300, Lottery(xs=noise), seed), Play.CAUTIOUS) != 0
        return count

    assert leavers(-0.01) == 0
    assert leavers(3) == 12


def test_the_planner_leaves_a_default_that_only_waits():
    text = "machine Top():\n while Choose(True, False, default=True):\n  Pay(-0.01)\n End(X())"
    session = trained(text, Decomposed(), 50, Lottery(xs=iter(np.random.default_rng(0).normal(size=50))))
    assert played(text, Decomposed(), session) == 0
