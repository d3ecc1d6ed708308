"""Cases whose answers can be worked out by hand."""

import pytest

from hamlang.errors import HamError
from runtime.learners.contract import Diverged
from runtime.learners.decomposed import Decomposed
from runtime.learners.hamq import Hamq, HamqInt
from runtime.learners.maxq import MaxqQ
from runtime.learners.random import Random
from tests.runtime.learners.worlds import Till, first_values, frozen_return, session_of, trained

EACH = pytest.mark.parametrize("kind", [Hamq, HamqInt, Decomposed])
METHODS = pytest.mark.parametrize("method", ["q", "sarsa"])


@EACH
def test_rewards_between_two_choices_are_discounted_and_so_is_the_next_value(kind):
    text = """
machine Top():
    if X() > 0:
        Choose([0])
        Pay(1)
        Pay(2)
    Choose([0])
    End(20)
"""
    learner = kind(alpha=0.5, gamma=0.9, lambda_=0)
    second_only = trained(text, learner, 1, Till(xs=[0.0]))  # V(w') becomes 10.
    session = session_of(text, learner, Till(xs=[1.0]), saved=second_only.snapshot())
    session.run(2, None)
    assert first_values(text, learner, session) == {(0,): pytest.approx(5.45)}


@EACH
@METHODS
def test_truncation_bootstraps_unless_told_not_to(kind, method):
    text = "machine Top():\n while True:\n  Pay(Choose([1]))"
    learner = kind(gamma=0.9, method=method)
    assert first_values(text, learner, trained(text, learner, 400, Till(max_steps=5)))[1,] == pytest.approx(10)
    learner = kind(gamma=0.9, alpha=0.01, method=method, truncation="terminal")
    # One value stands for all five steps, and the last has no future: Q = 1 + 0.9 (4/5) Q.
    values = first_values(text, learner, trained(text, learner, 1500, Till(max_steps=5)))
    assert values[1,] == pytest.approx(1 / 0.28, rel=0.03)


@EACH
def test_an_alternative_that_never_ends_still_learns_its_cost(kind):
    text = "machine Top():\n Choose(Forever(), End(-8))\nmachine Forever():\n while True:\n  Pay(-1)"
    for learner in kind(alpha=0.5, gamma=1), kind(gamma=1):
        assert frozen_return(text, learner, trained(text, learner, 100, Till(max_steps=3))) == -8


@EACH
def test_with_no_gamma_an_endless_task_is_worth_what_an_episode_earns(kind):
    text, learner = "machine Top():\n while True:\n  Pay(Choose([3]))", kind()
    values = first_values(text, learner, trained(text, learner, 500, Till(max_steps=20)))
    assert values[3,] == pytest.approx(60, rel=0.05)


TWO_CHOICES = """
machine Top():
    a = Choose(0, 1)
    b = Choose(0, 1)
    End([[1, 2], [4, 3]][a][b])
"""


@pytest.mark.parametrize(
    ("learner", "expected"), [(Hamq(alpha=1), 0), (HamqInt(alpha=1), 4), (HamqInt(alpha=1, rules="seen"), 4)]
)
def test_the_short_circuit_needs_no_second_visit(learner, expected):
    sessions = (trained(TWO_CHOICES, learner, 1, seed=seed) for seed in range(100))
    took_1_0 = next(session for session in sessions if session.take_log().reward[0] == 4)
    assert max(q for chain, q in first_values(TWO_CHOICES, learner, took_1_0).items() if chain[0] == 1) == expected


def test_a_rule_that_has_not_been_seen_is_not_used():
    learner = HamqInt(rules="seen")
    chains = first_values(TWO_CHOICES, learner, trained(TWO_CHOICES, learner, 1))
    assert sorted(map(len, chains)) == [1, 2, 2]


def test_a_leaf_has_one_value_whichever_way_it_is_reached():
    text = """
machine Top():
    if X() > 0:
        Choose(None, End(-5))
    End(Choose(3, 7))
"""
    learner = HamqInt(alpha=1, epsilon=1)
    direct = trained(text, learner, 30, Till(xs=[0.0]))
    assert first_values(text, learner, direct, Till(xs=[1.0])) == {(0, 0): 3, (0, 1): 7, (1,): 0}


@EACH
def test_doing_nothing_is_no_way_to_avoid_a_cost(kind):
    text = "machine Top():\n while True:\n  Choose(None, End(-1))"
    learner = kind(alpha=1)
    assert first_values(text, learner, trained(text, learner, 3)) == {(1,): -1}


@pytest.mark.parametrize(
    "learner", [Hamq(), HamqInt(), HamqInt(team="independent", epsilon=0.5), Decomposed(epsilon=0.3), MaxqQ(), Random()]
)
@pytest.mark.parametrize("threads", ["e in Effectors()", "team in [Effectors()]:\n   parallel e in team"])
def test_threads_cannot_all_do_nothing_in_a_loop(learner, threads):
    text = f"machine Top():\n while True:\n  parallel {threads}:\n    Choose(None, Pay(-1))"
    session = trained(text, learner, 60, Till(effectors=2, max_steps=2))
    returns = set(session.take_log().reward)
    assert -2 in returns
    assert returns <= {-2, -3, -4}


@EACH
def test_a_fork_that_would_come_straight_back_is_left_out(kind):
    text = """
machine Top():
    while True:
        Choose(Idle(), Work())
machine Idle():
    parallel e in Effectors():
        while Time() > 5:
            Pay(0)
machine Work():
    parallel e in Effectors():
        End(-1)
"""
    learner = kind(alpha=1)
    assert first_values(text, learner, trained(text, learner, 3, Till(effectors=2))) == {(1,): -2}


@EACH
def test_what_is_learned_belongs_to_the_element_and_not_its_position(kind):
    text = "machine Top():\n options = [1, 9] if X() > 0 else [9, 1, 5]\n End(Choose(options))"
    learner = kind(alpha=1, epsilon=1)
    session = trained(text, learner, 20, Till(xs=[1.0]))
    assert first_values(text, learner, session, Till(xs=[0.0])) == {(9,): 9, (1,): 1, (5,): 0}


@EACH
def test_a_variable_that_is_never_read_again_is_no_part_of_the_state(kind):
    text = "machine Top():\n spent = int(X())\n Pay(spent)\n End(Choose(1, 2))"
    learner = kind(alpha=1, epsilon=1)
    session = trained(text, learner, 20, Till(xs=[3.0]))
    assert first_values(text, learner, session, Till(xs=[4.0])) == {(0,): 1, (1,): 2}


CHAIN = "machine Top():\n Choose([0])\n Pay(0)\n Choose([0])\n Pay(0)\n Pay(0)\n Choose([0])\n End(8)"


@METHODS
def test_traces_decay_by_lambda_at_each_choice_and_by_gamma_at_each_step(method):
    learner = HamqInt(alpha=0.5, gamma=0.9, lambda_=0.5, method=method)
    expected = 0.5 * 8 * (0.9 * 0.5) * (0.9**2 * 0.5)
    assert first_values(CHAIN, learner, trained(CHAIN, learner, 1))[0,] == pytest.approx(expected)


@pytest.mark.parametrize("tilings", [None, 4, 32])
@pytest.mark.parametrize(("clear_traces", "first"), [(False, -1 + 3), (True, -1)])
def test_a_choice_may_clear_the_traces_of_the_alternatives_not_taken(tilings, clear_traces, first):
    given = f"given tiles(X(), low=0, high=1, bins=2, tilings={tilings})" if tilings else ""
    text = f"machine Top():\n {given}\n while Time() < 2:\n  Choose(Pay(-2), Pay(-2))\n End(8)"
    # The first alternative falls to -1, so the other is taken next, and that has an error of 6.
    learner = HamqInt(alpha=0.5, gamma=1, lambda_=1, epsilon=0, averaging=False, clear_traces=clear_traces)
    assert sorted(first_values(text, learner, trained(text, learner, 1)).values()) == pytest.approx([first, 3])


def test_q_learning_cuts_traces_after_exploring_and_sarsa_does_not():
    text = "machine Top():\n Choose([0])\n Pay(0)\n End(Choose(10, -10))"
    q, sarsa = (HamqInt(alpha=0.01, epsilon=1, lambda_=1, method=method) for method in ("q", "sarsa"))
    assert first_values(text, q, trained(text, q, 3000))[0,] == pytest.approx(10, abs=0.01)
    assert abs(first_values(text, sarsa, trained(text, sarsa, 3000))[0,]) < 2.5


def test_alpha_decays_to_a_half_and_a_third():
    text = "machine Top():\n Choose([0])\n End(X())"
    learner = HamqInt(alpha=0.6, alpha_halflife=1)
    expected = 1 - (1 - 0.6) * (1 - 0.3) * (1 - 0.2)
    assert first_values(text, learner, trained(text, learner, 3, Till(xs=[1.0])))[0,] == pytest.approx(expected)


def test_epsilon_decays():
    text = "machine Top():\n End(Choose(0, 1))"
    wrong = 1 - trained(text, HamqInt(epsilon=1, epsilon_halflife=100), 4000).take_log().reward
    assert wrong.sum() == pytest.approx(sum(0.5 / (1 + episode / 100) for episode in range(4000)), rel=0.2)


@EACH
def test_learning_starts_from_the_default_and_leaves_it_only_for_something_better(kind):
    text = "machine Top():\n End(Choose(-9, -5, -2, -7, default=-5))"
    assert set(trained(text, kind(epsilon=0), 50).take_log().reward) == {-5}
    learner = kind(epsilon=0.1)
    assert frozen_return(text, learner, trained(text, learner, 1000)) == -2


def test_a_default_may_depend_on_the_state():
    text = "machine Top():\n while True:\n  Choose(Pay(1), End(10), default=Pay(1) if Time() < 3 else End(10))"
    assert set(trained(text, Random(defaults=True), 10).take_log().reward) == {13}
    assert len(set(trained(text, Random(), 30).take_log().reward)) > 2


MATCHING = """
machine Top():
    parallel e in Effectors():
        End(Choose(1, 3) if e == 0 else Choose(5, 2))
"""


@pytest.mark.parametrize("team", ["joint", "independent"])
def test_a_team_learns_each_threads_part(team):
    learner = HamqInt(team=team, epsilon=0.3)
    assert frozen_return(MATCHING, learner, trained(MATCHING, learner, 300, Till(effectors=2))) == 8


def test_an_independent_thread_learns_from_its_own_share_alone():
    learner = HamqInt(team="independent", alpha=1, epsilon=1)
    session = trained(MATCHING, learner, 30, Till(effectors=2))
    assert sorted(session.snapshot().learned.arrays["values"]) == [1, 2, 3, 5]


def test_too_many_joint_alternatives_are_refused_at_once():
    text = "machine Top():\n parallel e in Effectors():\n  End(Choose(range(10)))"
    with pytest.raises(HamError, match=r"case\.ham:4:7: .* more than 100,000.*decomposed"):
        trained(text, HamqInt(), 1, Till(effectors=6))


def test_divergence_stops_the_run():
    with pytest.raises(Diverged, match=r"learner\.alpha"):
        trained("machine Top():\n End(Choose([1e300]))", HamqInt(), 1)
