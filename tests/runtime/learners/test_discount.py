"""With no `gamma`, the aim is the plain return, and there is a discount only where values would be endless."""

from itertools import chain, repeat

import pytest

from runtime.learners.decomposed import Decomposed
from runtime.learners.hamq import Hamq, HamqInt
from runtime.learners.maxq import MaxqQ
from tests.runtime.learners.test_planning import Lottery
from tests.runtime.learners.worlds import Till, first_values, frozen_return, session_of, trained

each_learner = pytest.mark.parametrize(
    "learner",
    [Decomposed(), Decomposed(method="q", epsilon=0.2), HamqInt(epsilon=0.2), Hamq(epsilon=0.2), MaxqQ(epsilon=0.2)],
    ids=["sweeping", "decomposed", "hamq-int", "hamq", "maxq-q"],
)


def gamma_of(session):
    return session.snapshot().learned.index["gamma"]


SAVINGS = """
machine Top():
    given {clock}
    saved = Choose(0, 1)
    Pay(1 - saved)
    while True:
        Pay(Choose([0]) + 2 * saved * (Time() == 9))
"""


@each_learner
def test_the_last_day_counts_in_full_if_the_learner_sees_the_time(learner):
    text = SAVINGS.format(clock="Time()")
    session = trained(text, learner, 2000, Till(max_steps=10))
    assert (gamma_of(session), frozen_return(text, learner, session)) == (1, 2)
    assert first_values(text, learner, session) == pytest.approx({(0,): 1, (1,): 2}, abs=0.01)


@pytest.mark.parametrize("clock", ["Time() / 10", "1 - Time() / 10"])
def test_a_real_can_be_the_clock(clock):
    text, learner = SAVINGS.format(clock=f"tiles({clock}, low=0, high=1, bins=20)"), HamqInt(epsilon=0.2)
    session = trained(text, learner, 3000, Till(max_steps=10))
    assert (gamma_of(session), frozen_return(text, learner, session)) == (1, 2)


@each_learner
@pytest.mark.parametrize(
    "text", ["Pay(Choose(0, 1))", "pay = Choose(0, 1)\n  if Time() == 19:\n   End(pay)\n  Pay(pay)"]
)
def test_a_time_limit_that_is_not_seen_brings_a_discount_whatever_it_is_called(learner, text):
    text = f"machine Top():\n while True:\n  {text}"
    session = trained(text, learner, 1000, Till(max_steps=30 if "End" in text else 20))
    assert gamma_of(session) == pytest.approx(1 - 1 / 20, abs=0.001)
    assert frozen_return(text, learner, session) == 20


def test_a_real_that_goes_up_and_down_is_no_clock():
    text = "machine Top():\n given tiles(X(), low=0, high=1)\n while True:\n  Pay(Choose(0, 1))"
    assert gamma_of(trained(text, HamqInt(), 5, Till(max_steps=20, xs=(0.1, 0.5, 0.9)))) == 1 - 1 / 20


@each_learner
def test_endings_at_any_time_bring_none(learner):
    text = "machine Top():\n while Choose(True, False):\n  Pay(-1)\n End(5)"
    assert gamma_of(trained(text, learner, 50)) == 1


def test_a_planner_waits_for_a_slightly_larger_prize():
    text = "machine Top():\n if Choose(True, False):\n  End(10)\n for _ in range(300):\n  Pay(Choose([0]))\n End(10.01)"
    assert frozen_return(text, Decomposed(), trained(text, Decomposed(), 5)) == 10.01


@each_learner
def test_a_real_ending_after_a_fixed_wait_is_no_time_limit(learner):
    text = "machine Top():\n if Choose(True, False):\n  End(10)\n while Time() < 5:\n  Pay(Choose([0]))\n End(7)"
    session = trained(text, learner, 2000)
    assert (gamma_of(session), frozen_return(text, learner, session)) == (1, 10)


@pytest.mark.parametrize(("steps", "best"), [(45, 11), (55, 10)])
def test_a_planner_takes_a_later_prize_exactly_if_it_can_be_had_in_time(steps, best):
    text = f"""
machine Top():
    if Choose(True, False):
        End(10)
    for _ in range({steps}):
        while Choose(True, False):
            Pay(0)
        Pay(0)
    End(11)
"""
    session = trained(text, Decomposed(epsilon=0.1), 30_000, Till(max_steps=50))
    assert session.engine.progress.truncations
    assert frozen_return(text, Decomposed(), session) == best


@pytest.mark.parametrize("fine", [70, 130])
def test_a_planner_pays_a_fine_exactly_if_that_is_cheaper_than_waiting_for_the_limit(fine):
    text = f"""
machine Top():
    while X() > 0:  # Only in the first episode, which so shows the limit.
        Pay(Choose([0]))
    for _ in range(10):
        Pay(0)
    while Choose(True, False):
        Pay(-1)
    End(-{fine})
"""
    session = trained(text, Decomposed(), 300, Lottery(max_steps=100, xs=chain([1.0], repeat(0.0))))
    assert frozen_return(text, Decomposed(), session) == -min(fine, 90)


def test_a_planner_weighs_alternatives_of_any_length_by_their_rate_of_pay():
    text = (
        "machine Top():\n while True:\n  long = Choose(True, False)\n  for _ in range(50 if long else 1):\n   Pay({})"
    )
    for pay in "1.02 if long else 1", "1 if long else 1.02":
        session = trained(text.format(pay), Decomposed(), 20, Till(max_steps=500))
        assert frozen_return(text.format(pay), Decomposed(), session) == pytest.approx(510)


def test_a_thinly_visited_table_looks_less_far_ahead():
    text, learner = "machine Top():\n given Time() % 50\n while True:\n  Pay(Choose(0, 1))", HamqInt()
    assert gamma_of(trained(text, learner, 5)) == pytest.approx(0.9)
    assert gamma_of(trained(text, learner, 81)) == pytest.approx(0.99)


def test_a_given_gamma_is_left_alone():
    text, learner = "machine Top():\n while True:\n  Pay(Choose([1]))", Decomposed(gamma=0.99)
    session = trained(text, learner, 3, Till(max_steps=5))
    assert (gamma_of(session), first_values(text, learner, session)[1,]) == pytest.approx((0.99, 100), rel=1e-3)


@each_learner
def test_resuming_while_a_limit_is_being_found_changes_nothing(learner):
    text = "machine Top():\n given Time() % 4\n while True:\n  if Time() == 10:\n   End(1)\n  Pay(Choose(0, 1))"
    whole, pieces = session_of(text, learner), session_of(text, learner)
    whole.run(None, 90)
    for steps in (2, 5, 12, 24, 30, 34, 90):
        pieces.run(None, steps)
        pieces = session_of(text, learner, saved=pieces.snapshot())
    assert gamma_of(pieces) == gamma_of(whole) < 1
    assert first_values(text, learner, pieces) == first_values(text, learner, whole)
