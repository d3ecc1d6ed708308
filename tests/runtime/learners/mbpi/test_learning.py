"""The batch learners, on cases whose answers can be worked out by hand."""

import numpy as np
import pytest

from hamlang.errors import HamError
from runtime.learners.mbpi import Cautious, Mbpi, Replay, methods
from runtime.learners.mbpi.simulation import simulate
from tests.runtime.learners.worlds import Till, first_values, frozen_return, session_of, trained

BOTH = pytest.mark.parametrize("kind", [Mbpi, Replay])
QUICK = {"batch": 10, "updates": 2000, "alpha": 0.25}

CHAIN = """
machine Top():
    Choose([0])
    Pay(1)
    Pay(2)
    Choose([0])
    Pay(0)
    Choose([0])
    End(20)
"""


@BOTH
def test_values_are_discounted_over_each_step(kind):
    learner = kind(gamma=0.9, **QUICK)
    assert first_values(CHAIN, learner, trained(CHAIN, learner, 10))[0,] == pytest.approx(1 + 1.8 + 0.9**3 * 20)


@BOTH
def test_a_batch_makes_so_many_updates_and_none_before_its_end(kind):
    text, learner = "machine Top():\n End(Choose([8]))", kind(batch=5, updates=3, alpha=0.5)
    values = [first_values(text, learner, trained(text, learner, episodes))[8,] for episodes in (4, 5, 9, 10)]
    assert values == [0, 7, 7, 8 - 8 / 64]


@BOTH
def test_only_leaves_keep_values(kind):
    text = "machine Top():\n a = Choose(0, 1)\n b = Choose(0, 1)\n End([[1, 2], [4, 3]][a][b])"
    learner = kind(**QUICK | {"batch": 40})
    expected = {(0, 0): 1, (0, 1): 2, (1, 0): 4, (1, 1): 3}
    assert first_values(text, learner, trained(text, learner, 40)) == pytest.approx(expected)


@BOTH
def test_truncation_bootstraps_unless_told_not_to(kind):
    text, learner = "machine Top():\n while True:\n  Pay(Choose([1]))", kind(gamma=0.9, **QUICK)
    assert first_values(text, learner, trained(text, learner, 10, Till(max_steps=5)))[1,] == pytest.approx(10)
    learner = kind(gamma=0.9, batch=10, alpha=0.002, truncation="terminal")  # Q = 1 + 0.9 (4/5) Q
    assert first_values(text, learner, trained(text, learner, 10, Till(max_steps=5)))[1,] == pytest.approx(
        1 / 0.28, 0.05
    )


@BOTH
def test_an_alternative_that_never_ends_still_learns_its_cost(kind):
    text = "machine Top():\n Choose(Forever(), End(-8))\nmachine Forever():\n while True:\n  Pay(-1)"
    learner = kind(**QUICK)
    assert frozen_return(text, learner, trained(text, learner, 10, Till(max_steps=3))) == -8


@BOTH
def test_a_team_finds_its_best_joint_choice(kind):
    text = """
machine Top():
    parallel me in Effectors():
        End(Choose([1, 3, 2]) * (me * 2 - 1))
"""
    learner = kind(**QUICK | {"batch": 80}, initial_q=-9)
    assert frozen_return(text, learner, trained(text, learner, 80, Till(effectors=2))) == 3 - 1


@BOTH
def test_given_reals_and_keys_tell_states_apart(kind):
    text = """
machine Top():
    while Time() < 8:
        Guess()
    End(0)

machine Guess():
    given Time() < 4, tiles(X(), low=-1, high=1, bins=4)
    Pay(Choose([-1, 1]) * X() * (1 if Time() < 4 else -1))
"""
    learner = kind(batch=30, gamma=0.5, updates=10_000, **({"reward_rate": 0.02} if kind is Mbpi else {}))
    assert frozen_return(text, learner, trained(text, learner, 60, Till(xs=[-0.5, 0.5]))) == 4


@BOTH
def test_the_default_is_kept_until_another_does_better(kind):
    text, learner = "machine Top():\n End(Choose([-5, -3, -9], default=-3))", kind(epsilon=0, **QUICK)
    assert set(trained(text, learner, 30).take_log().reward) == {-3}


@pytest.mark.parametrize("kind", [Mbpi, Replay, Cautious])
def test_a_program_with_no_choice_has_nothing_to_learn(kind):
    assert trained("machine Top():\n End(1)", kind(batch=2), 5).take_log().reward.tolist() == [1] * 5


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_step_sizes_decay_along_a_trajectory_and_sum_to_alpha(depth):
    text, learner = "machine Top():\n while True:\n  Pay(Choose([1]))", Mbpi(batch=1, updates=0, depth=depth)
    work = trained(text, learner, 1, Till(max_steps=3)).policy.batches
    rates = simulate(work.replayer, work.models, learner, 6, np.random.default_rng(0)).rates.reshape(-1, depth)
    shares = np.array([1, 0.01, 0.0001][:depth])
    assert rates == pytest.approx(np.tile(0.025 * shares / shares.sum(), (6 // depth, 1)))


def test_a_trajectory_goes_on_from_the_predicted_state_and_stops_at_the_end():
    learner = Mbpi(batch=1, updates=0, depth=3)
    work = trained(CHAIN, learner, 1).policy.batches
    updates = simulate(work.replayer, work.models, learner, 300, np.random.default_rng(0))
    goes_on = updates.next_points[:-1] >= 0
    assert updates.choice_points[1:][goes_on].tolist() == updates.next_points[:-1][goes_on].tolist()
    assert updates.rates.sum() == pytest.approx(100 * 0.025)
    assert set(updates.rewards[updates.next_points < 0]) == {20}


def test_the_hand_coded_policy_takes_the_first_leaf_that_goes_on():
    text = "machine Top():\n while True:\n  Choose(End(100), Pay(1), Pay(2))"
    learner = Cautious(batch=30)
    assert frozen_return(text, learner, trained(text, learner, 30, Till(max_steps=7))) == 7


def test_the_hand_coded_policy_picks_at_random_when_everything_ends():
    session = trained("machine Top():\n Choose(End(1), End(2), End(3))", Cautious(batch=30), 90)
    assert set(session.take_log().reward[30:]) == {1, 2, 3}


def test_values_that_diverge_are_reported():
    with pytest.raises(HamError, match="diverged"):
        trained("machine Top():\n End(Choose([1e35]))", Replay(batch=1), 1)


def test_a_run_can_stop_after_any_piece_of_a_batch(monkeypatch):
    monkeypatch.setattr(methods, "PIECE", 200)
    text = """
machine Top():
    given tiles(X(), low=0, high=4, bins=4), tiles(Y(), low=0, high=9, bins=3)
    while Choose([0, 1, 2]) < X():
        Pay(Y())
    End(X())
"""
    learner, domain = Mbpi(batch=2, updates=300, depth=2, termination_updates=500), Till(xs=[3, 2, 1], ys=[1, 7])
    session, stops = session_of(text, learner, domain), 0
    while session.run(6, None, work=5):
        session, stops = session_of(text, learner, domain, saved=session.snapshot()), stops + 1
    resumed, unbroken = session.snapshot(), trained(text, learner, 6, domain).snapshot()
    assert stops > 12
    assert resumed.learned.index == unbroken.learned.index
    for name in ("weights", "parameters", "transitions"):
        assert np.array_equal(resumed.learned.arrays[name], unbroken.learned.arrays[name]), name
    assert resumed.checkpoint.arrays["random.state"] == unbroken.checkpoint.arrays["random.state"]
