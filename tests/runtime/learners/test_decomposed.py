"""Q in parts, by subroutine and by thread, and MAXQ beside it."""

import pytest

from hamlang.errors import HamError
from runtime.learners.decomposed import Decomposed
from runtime.learners.hamq import HamqInt
from runtime.learners.maxq import Maxq0, MaxqQ
from tests.runtime.learners.worlds import Till, first_estimates, first_values, frozen_return, trained

DOORS = """
machine Top():
    End(-10 if Room() == "left" else -1)
machine Room():
    return Choose(Door("left", -1), Door("right", -2))
machine Door(side, cost):
    Pay(cost)
    return side
"""


def parts(estimate):
    return pytest.approx([value for _, value in estimate.parts], abs=1e-6)


def test_the_three_parts_of_each_door():
    learner = Decomposed(alpha=0.5, epsilon=1)
    session = trained(DOORS, learner, 200)
    estimates = first_estimates(DOORS, learner, session)
    assert parts(estimates[0,]) == [-1, 0, -10]
    assert parts(estimates[1,]) == [-2, 0, -1]
    assert frozen_return(DOORS, learner, session) == -3


@pytest.mark.parametrize("kind", [Maxq0, MaxqQ])
def test_maxq_is_greedy_for_each_machine_and_worse_overall(kind):
    learner = kind(alpha=0.5, epsilon=1)
    assert frozen_return(DOORS, learner, trained(DOORS, learner, 200)) == -11


NESTED = """
machine Top():
    Errand()
    End(64)
machine Errand():
    Choose(Fetch(), Pay(-100))
    Pay(8)
    Choose(Pay(16), Pay(-100))
    Pay(32)
machine Fetch():
    Pay(1)
    Choose(Pay(2), Pay(-100))
    Pay(4)
"""


@pytest.mark.parametrize("decay", [0, 0.8])
def test_parts_add_up_along_the_stack_with_or_without_traces(decay):
    learner = Decomposed(alpha=0.5, epsilon=0.3, lambda_=decay)
    assert parts(first_estimates(NESTED, learner, trained(NESTED, learner, 600))[0,]) == [7, 56, 64]


def test_one_episode_with_whole_traces_gives_each_part_its_own_rewards():
    text = NESTED.replace(", Pay(-100))", ", Pay(-100), default=FIRST)")
    for first in ("Fetch()", "Pay(16)", "Pay(2)"):
        text = text.replace("FIRST", first, 1)
    learner = Decomposed(alpha=1, epsilon=0, lambda_=1)
    assert parts(first_estimates(text, learner, trained(text, learner, 1))[0,]) == [7, 56, 64]


def test_maxq_takes_a_calls_reward_from_the_choices_inside_it():
    text = """
machine Top():
    Choose(Errand(), End(-100))
    End(8)
machine Errand():
    Fetch()
    Pay(4)
machine Fetch():
    Choose(Pay(1), Pay(-100))
    Pay(2)
"""
    learner = Maxq0(alpha=0.5, epsilon=0.5)
    values = first_values(text, learner, trained(text, learner, 400))
    assert values == pytest.approx({(0, 0): 15, (0, 1): -86, (1,): -100})


TWO_CALLERS = """
machine Top():
    if X() > 0:
        Task()
        End(10)
    Task()
    End(20)
machine Task():
    {given}
    Choose(Pay(1), Pay(2))
"""


@pytest.mark.parametrize(("given", "shared"), [("given", [2, 0, 0]), ("pass", [0, 0, 0])])
def test_calls_share_what_they_learn_only_if_given_says_that_they_may(given, shared):
    text, learner = TWO_CALLERS.format(given=given), Decomposed(alpha=1, epsilon=1)
    session = trained(text, learner, 20, Till(xs=[1.0]))
    assert parts(first_estimates(text, learner, session, Till(xs=[0.0]))[1,]) == shared


def test_an_until_ends_the_abandoned_machines_parts():
    text = """
machine Top():
    until Time() == 2:
        Loop()
    End(5)
machine Loop():
    given Time()
    while True:
        Pay(Choose([1]))
"""
    learner = Decomposed(alpha=0.5)
    assert parts(first_estimates(text, learner, trained(text, learner, 300))[1,]) == [0, 2, 5]


def test_a_thread_that_owns_the_team_values_what_its_forks_will_earn():
    text = """
machine Top():
    if Choose(False, True):
        parallel me in Effectors():
            Pay(0)
        winner = Choose(0, 1)
        parallel me in Effectors():
            End(4 if me == winner else 0)
    parallel me in Effectors():
        End(3)
"""
    learner = Decomposed(alpha=0.5, epsilon=1)
    session = trained(text, learner, 200, Till(effectors=2))
    assert first_values(text, learner, session) == pytest.approx({(0,): 6, (1,): 4})
    assert frozen_return(text, learner, session) == 6


class Rendezvous(Till):
    """Each effector is paid its own bid, but only if all have bid the same."""

    def step(self, clock, port):
        outcome = super().step(clock, port)
        if len(set(port.shares)) > 1:
            port.shares[:], port.reward = -10, -10 * self.effectors
        return outcome


class Spoils(Till):
    """At the second step, whichever way the first effector points gets 4 and the other nothing."""

    def step(self, clock, port):
        outcome = super().step(clock, port)
        if clock.time == 2:
            port.shares[:], port.reward = [4, 0] if port.action_arguments[0, 0] else [0, 4], 4
        return outcome


def test_two_threads_stop_for_six_where_their_own_maxima_would_promise_eight():
    text = """
machine Top():
    parallel me in Effectors():
        Choose(End(3), Pay(0))
        End(Choose(0, 1))
"""
    learner = Decomposed(alpha=0.5, epsilon=1, neighbours="all")
    session = trained(text, learner, 400, Spoils(effectors=2))
    assert frozen_return(text, learner, session) == 6
    assert session.snapshot().learned.arrays["values"].max() == pytest.approx(4)
    assert max(first_values(text, learner, session).values()) == pytest.approx(6)


BIDS = "machine Top():\n parallel me in Effectors():\n  Bid(me)\nmachine Bid(me):\n given {}\n End(Choose(1, 2, 3))"


def test_named_neighbours_let_a_ring_of_threads_agree():
    text, learner = BIDS.format("neighbours([(me + 1) % 3, (me + 2) % 3])"), Decomposed(alpha=1, epsilon=1)
    assert frozen_return(text, learner, trained(text, learner, 400, Rendezvous(effectors=3)), episodes=20) == 9


@pytest.mark.parametrize(("share", "values"), [(True, 3 + 90), (False, 90 + 90)])
def test_threads_that_run_the_same_code_share_their_values(share, values):
    learner = Decomposed(share=share)
    session = trained(BIDS.format(""), learner, 5, Till(effectors=30))
    assert len(session.snapshot().learned.arrays["heads"]) == values  # Qc; and Qe, which sees the whole state


def test_a_team_too_large_to_weigh_jointly_is_no_trouble():
    text, learner = BIDS.format("neighbours((me + 1) % 30)"), Decomposed(alpha=1, epsilon=0.5)
    assert frozen_return(text, learner, trained(text, learner, 200, Till(effectors=30))) == 90
    with pytest.raises(HamError, match="decomposed"):
        trained(text, HamqInt(), 1, Till(effectors=30))


def test_a_thread_counts_what_its_finished_siblings_effector_earns_later():
    text = """
machine Top():
    parallel me in Effectors():
        if me == 0:
            Choose(Pay(1), End(2))
    parallel me in Effectors():
        Choose([0])
        End(5 * me)
"""
    learner = Decomposed(alpha=0.5, epsilon=1)
    assert first_values(text, learner, trained(text, learner, 200, Till(effectors=2))) == pytest.approx(
        {(0,): 6, (1,): 2}
    )


def test_a_neighbour_that_is_no_effector_is_a_located_error():
    with pytest.raises(HamError, match=r"case\.ham:6:.*neighbours must be effectors, from 0 to 1, but this is 2"):
        trained(BIDS.format("neighbours(me + 1)"), Decomposed(), 1, Till(effectors=2))
