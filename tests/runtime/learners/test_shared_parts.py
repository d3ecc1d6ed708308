"""Exploration, ties, defaults, truncation and schedules stand once, so every learner must treat them alike."""

from dataclasses import replace

import numpy as np
import pytest

from runtime.learners.contract import Problem
from runtime.learners.decomposed import Decomposed
from runtime.learners.hamq import Hamq, HamqInt
from runtime.learners.maxq import Maxq0, MaxqQ
from runtime.learners.mbpi import Mbpi, Replay
from tests.runtime.learners.worlds import Till, first_values, frozen_return, session_of, trained

BATCHES = {"batch": 5, "updates": 300, "alpha": 0.25}
STEPWISE = {
    "hamq": Hamq(alpha=0.25),
    "hamq-int": HamqInt(alpha=0.25),
    "hamq-int by sarsa": HamqInt(alpha=0.25, method="sarsa"),
    "decomposed by q": Decomposed(alpha=0.25),
    "decomposed by sarsa": Decomposed(alpha=0.25, method="sarsa"),
    "maxq-0": Maxq0(alpha=0.25),
    "maxq-q": MaxqQ(alpha=0.25, pseudo_reward=0),
}
ONLINE = STEPWISE | {"decomposed by sweeping": Decomposed(curiosity=0)}
ALL = ONLINE | {"replay": Replay(**BATCHES), "mbpi": Mbpi(**BATCHES)}


def each(learners):
    return pytest.mark.parametrize("learner", learners.values(), ids=list(learners))


def shares(returns):
    values, counts = np.unique(returns, return_counts=True)
    return dict(zip(values.tolist(), counts / len(returns), strict=True))


def frozen_returns(text, learner, session, episodes):
    player = session_of(text, learner, saved=session.snapshot(), frozen=True)
    player.run(episodes, None)
    return player.take_log().reward


@each(ALL)
def test_each_choice_of_a_chain_is_explored_with_chance_epsilon(learner):
    """The first choice goes wrong with chance 0.4 / 2, and the second, wherever it is, with 0.4 * 3 / 4."""
    text = "machine Top():\n a = Choose(0, 100)\n End(a + Choose(0, 0, 0, 10))"
    learner = replace(learner, epsilon=0.4)
    session = trained(text, learner, 4000)
    expected = {0: 0.2 * 0.3, 10: 0.2 * 0.7, 100: 0.8 * 0.3, 110: 0.8 * 0.7}
    assert shares(session.take_log().reward[500:]) == pytest.approx(expected, abs=0.03)
    assert set(frozen_returns(text, learner, session, 100)) == {110}


@each(ALL)
def test_ties_break_evenly(learner):
    text = "machine Top():\n End(Choose(1, 2, 3, 4))"
    returns = frozen_returns(text, learner, session_of(text, learner), 2000)
    assert shares(returns) == pytest.approx(dict.fromkeys([1, 2, 3, 4], 0.25), abs=0.04)


@each(ALL)
@pytest.mark.parametrize(
    "body", [" End(Choose(-10, -11, default=-10))", " Choose(End(-10), End(-11), default=End(-10))"]
)
def test_an_alternative_starts_from_the_defaults_value_and_so_has_to_do_better(learner, body):
    assert_the_default_outlasts_one_try(learner, body)


@each({name: learner for name, learner in ALL.items() if name != "hamq"})
def test_so_does_a_chain_that_passes_over_a_default_on_its_way(learner):
    """`hamq` knows no chains: to it, the second choice is a new state."""
    assert_the_default_outlasts_one_try(learner, " a = Choose(-10, -11, default=-10)\n End(a + Choose([0]))")


def assert_the_default_outlasts_one_try(learner, body):
    """From the initial value of 0, one step toward -11 would leave it far ahead."""
    text, cautious = f"machine Top():\n{body}", replace(learner, epsilon=0)
    known = trained(text, cautious, 300)
    assert set(known.take_log().reward) == {-10}
    session = session_of(text, replace(learner, epsilon=0.2), saved=known.snapshot())
    while -11 not in session.take_log().reward:
        session.run(session.episodes + 1, None)
    assert set(frozen_returns(text, learner, session, 20)) == {-10}


@each(ALL)
@pytest.mark.parametrize(
    "text",
    [
        "machine Top():\n while True:\n  Pay(Choose([1]))",
        "machine Top():\n Choose([1])\n while True:\n  Pay(1)",
    ],
    ids=["at a choice", "in an action"],
)
def test_a_truncated_episode_is_worth_what_would_have_followed(learner, text):
    learner = replace(learner, gamma=0.9)
    assert first_values(text, learner, trained(text, learner, 400, Till(max_steps=5)))[1,] == pytest.approx(
        10, rel=0.01
    )


@each(ALL)
def test_a_truncation_can_be_taken_for_an_ending(learner):
    text, learner = (
        "machine Top():\n Choose([1])\n while True:\n  Pay(1)",
        replace(learner, gamma=1, truncation="terminal"),
    )
    assert first_values(text, learner, trained(text, learner, 100, Till(max_steps=5)))[1,] == pytest.approx(5)


@each(ONLINE)
def test_epsilon_is_a_half_after_its_halflife(learner):
    session = trained(
        "machine Top():\n End(Choose(0, 1))", replace(learner, epsilon=0.8, epsilon_halflife=4000), 12_500
    )
    mistakes = 1 - session.take_log().reward
    assert [mistakes[at - 500 : at + 500].mean() for at in (4000, 12_000)] == pytest.approx([0.2, 0.1], abs=0.04)


@each(STEPWISE)
def test_alpha_of_one_with_a_halflife_of_one_takes_the_mean(learner):
    class Counting(Till):
        paid = 0

        def step(self, clock, port):
            port.action_arguments[0, 0] = self.paid = self.paid + 1
            return super().step(clock, port)

    text, learner = "machine Top():\n End(Choose([0]))", replace(learner, alpha=1, alpha_halflife=1)
    assert first_values(text, learner, trained(text, learner, 9, Counting()))[0,] == pytest.approx(5)


WALK = """
machine Top():
    parallel me in Effectors():
        while Time() < 6:
            Step()
    parallel me in Effectors():
        End(0)
machine Step():
    given Time() % 3
    Choose(Pay(Time() % 2), Pay(Choose(0.25, 0.75, default=0.25)))
"""


@each(ALL)
def test_acting_alone_changes_no_value(learner):
    session = trained(WALK, replace(learner, epsilon=0.3), 20)
    player = session_of(WALK, learner, saved=session.snapshot(), frozen=True)
    player.run(20, None)
    learned, played = session.snapshot().learned.arrays, player.policy.memory.export()
    assert all(np.array_equal(played[name], learned[name]) for name in ("values", "visits"))
    assert learned["values"].any()


@each({name: learner for name, learner in ALL.items() if "sweeping" not in name})
@pytest.mark.parametrize("effectors", [1, 2])
def test_a_learner_cannot_tell_the_table_from_tiles_that_see_no_reals(learner, effectors, monkeypatch):
    def learned():
        session = trained(WALK, replace(learner, epsilon=0.3), 30, Till(effectors))
        return type(session.policy.state.q).__name__, session.take_log().tolist(), frozen_return(WALK, learner, session)

    kind, *by_table = learned()
    monkeypatch.setattr(Problem, "tiled", True)
    other, *by_tiles = learned()
    assert (kind, other, by_tiles) == ("Table", "Tiles", by_table)
