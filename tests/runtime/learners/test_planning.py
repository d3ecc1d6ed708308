"""`decomposed` with a counted model, which it has when nothing asks for a step size."""

import numpy as np
import pytest

import hamlang
from hamlang.tiling import Tiling
from runtime import limits
from runtime.domains.contract import StateSpace
from runtime.learners.contract import Problem
from runtime.learners.decomposed import Decomposed
from runtime.options import OptionError
from tests.runtime.learners.test_decomposed import DOORS, NESTED, parts
from tests.runtime.learners.worlds import Till, first_estimates, first_values, frozen_return, session_of, trained

CORRIDOR = "machine Top():\n for _ in range(12):\n  Pay(Choose([1]))\n End(100)"


@pytest.mark.parametrize("initial_q", [0, 50])
def test_one_episode_is_enough_for_a_far_reward_to_reach_the_start(initial_q):
    learner = Decomposed(gamma=0.9, backups=1000, initial_q=initial_q)
    exact = sum(0.9**step for step in range(12)) + 100 * 0.9**12
    assert first_values(CORRIDOR, learner, trained(CORRIDOR, learner, 1))[1,] == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize(
    "option", [{"alpha": 1}, {"lambda_": 0}, {"method": "sarsa"}, {"method": "q"}, {"alpha_halflife": 9}]
)
def test_an_option_of_the_step_by_step_update_asks_for_that_update(option):
    learner = Decomposed(**option)
    assert first_values(CORRIDOR, learner, trained(CORRIDOR, learner, 1))[1,] < 12


def test_the_parts_are_those_of_the_call_stack():
    learner = Decomposed(epsilon=0, gamma=1)
    doors = first_estimates(DOORS, learner, trained(DOORS, learner, 2))
    assert (parts(doors[0,]), parts(doors[1,])) == ([-1, 0, -10], [-2, 0, -1])
    assert parts(first_estimates(NESTED, learner, trained(NESTED, learner, 20))[0,]) == [7, 56, 64]


class Lottery(Till):
    """X() is the next of `xs` in each episode."""

    def reset(self, clock, port):
        self.drawn = next(self.xs)
        return super().reset(clock, port)

    def sense(self, clock, port, sensor):
        port.reading = self.drawn
        return 0


def test_a_value_weighs_its_outcomes_by_their_counts():
    text = "machine Top():\n Pay(Choose([1]))\n if X() > 0:\n  End(Choose(4, 8))\n End(Choose([-4]))"
    learner = Decomposed(epsilon=0, gamma=1)
    session = trained(text, learner, 40, Lottery(xs=iter([1.0, 1.0, 1.0, 0.0] * 10)))
    assert first_values(text, learner, session, Till())[1,] == pytest.approx(1 + 0.75 * 8 - 0.25 * 4)


@pytest.mark.parametrize(("curiosity", "best"), [(0, 0), (Decomposed.curiosity, 1)])
def test_curiosity_gives_an_unlucky_alternative_another_chance(curiosity, best):
    text = "machine Top():\n End(X() + Choose(0, 1))"

    class Unlucky(Lottery):
        tried = False

        def step(self, clock, port):
            if port.action_arguments[0, 0] > self.drawn + 0.5 and not self.tried:
                self.tried, port.action_arguments[0, 0] = True, -2
            return super().step(clock, port)

    learner, noise = Decomposed(epsilon=0, curiosity=curiosity), np.random.default_rng(0).normal(-0.5, 3, 600)
    session = trained(text, learner, 600, Unlucky(xs=iter(noise)))
    values = first_values(text, learner, session, Till())
    assert max(values, key=values.get) == (best,)


def test_a_default_is_kept_to_until_chance_finds_better():
    text = "machine Top():\n Pay(Choose([0]))\n End(Choose(-1, -2, -3, default=-2))"
    cautious, exploring = Decomposed(epsilon=0, gamma=1), Decomposed(epsilon=0.5)
    session = trained(text, cautious, 20)
    assert set(session.take_log().reward) == {-2}
    assert first_values(text, cautious, session)[0,] == pytest.approx(-2)
    assert frozen_return(text, exploring, trained(text, exploring, 50)) == -1


def test_a_thread_does_not_plan_on_spinning_its_parent():
    text = "machine Top():\n Pay(Choose([0]))\n while True:\n  parallel me in Effectors():\n   Choose(None, End(-3))"
    learner = Decomposed(gamma=1)
    assert first_values(text, learner, trained(text, learner, 20))[0,] == pytest.approx(-3)


TABLE_THEN_TILES = """
machine Top():
    Pay(Choose(1, 2))
    Finish()
machine Finish():
    given tiles(X(), low=0, high=1)
    End(Choose(3, 5))
"""


def test_a_program_with_tiles_anywhere_learns_step_by_step():
    learner = Decomposed(epsilon=0.5)
    session = trained(TABLE_THEN_TILES, learner, 1000)
    assert first_values(TABLE_THEN_TILES, learner, session) == pytest.approx({(0,): 6, (1,): 7}, abs=0.01)


def test_it_goes_on_step_by_step_once_the_model_is_too_large(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_ROWS", 10)
    learner = Decomposed()
    session = trained(CORRIDOR, learner, 400)
    assert session.policy.memory.term_count < 12
    assert "sweeping has stopped" in session.notes()[0]
    assert first_values(CORRIDOR, learner, session)[1,] == pytest.approx(112)


WAITING = "machine Top():\n for _ in range(3):\n  while Choose(True, False):\n   Pay(0)\n  Pay(0)\n End({prize})"


def frozen_steps(text, learner, session):
    player = session_of(text, learner, saved=session.snapshot(), frozen=True)
    player.run(20, None)
    return set(player.take_log().steps)


@pytest.mark.parametrize("gamma", [None, 1])
@pytest.mark.parametrize("prize", [1, 0.7])
def test_it_goes_straight_to_a_goal_even_if_waiting_costs_nothing(prize, gamma):
    text, learner = WAITING.format(prize=prize), Decomposed(gamma=gamma)
    assert frozen_steps(text, learner, trained(text, learner, 200)) == {4}


def test_it_does_not_wait_for_ever_on_the_memory_of_a_lucky_prize():
    text, learner = WAITING.format(prize="X()"), Decomposed(epsilon=0.1)
    prizes = iter([2.0] + [0.5, 1.5] * 500)
    assert frozen_steps(text, learner, trained(text, learner, 1000, Lottery(xs=prizes))) == {4}


def test_a_default_wins_a_tie_with_a_tried_alternative():
    text = "machine Top():\n if Choose(True, False, default=False):\n  Pay(0)\n End(-1)"
    session = trained(text, Decomposed(epsilon=1), 20)
    settled = session_of(text, Decomposed(epsilon=0, curiosity=0), saved=session.snapshot())
    settled.run(40, None)
    assert set(settled.take_log().steps) == {1}


def test_one_default_does_not_end_curiosity_about_other_choices():
    text, learner = "machine Top():\n End(Choose(1, 2, 3) + Choose(0, 10, default=0))", Decomposed(epsilon=0)
    assert set(trained(text, learner, 10).take_log().reward) == {1, 2, 3}


def test_an_exit_is_barred_only_where_it_would_spin():
    text = """
machine Top():
    while True:
        parallel me in Effectors():
            Choose(Maybe(0, 1), Maybe(1, 2), End(-1))
machine Maybe(x, prize):
    if X() == x:
        End(prize)
"""
    learner = Decomposed(epsilon=0)
    session = trained(text, learner, 40, Lottery(xs=iter([0.0, 1.0] * 20)))
    assert session.take_log().reward[-2:].tolist() == [1, 2]


def test_a_planned_run_plays_under_options_that_rule_planning_out():
    assert frozen_return(CORRIDOR, Decomposed(alpha=0.5), trained(CORRIDOR, Decomposed(), 1)) == 112


@pytest.mark.parametrize("option", [{"backups": 5}, {"curiosity": 0}])
def test_an_option_of_planning_is_refused_where_there_can_be_none(option):
    with pytest.raises(OptionError, match="each switch off"):
        Decomposed(alpha=0.5, **option)
    with pytest.raises(OptionError, match="one effector"):
        session_of(CORRIDOR, Decomposed(**option), Till(effectors=2))


def test_resuming_between_truncations_changes_nothing():
    text, learner = "machine Top():\n while True:\n  for _ in range(Choose(1, 3)):\n   Pay(Time() % 3)", Decomposed()
    whole, pieces = (session_of(text, learner, Till(max_steps=5)) for _ in range(2))
    whole.run(None, 60)
    for steps in (2, 5, 7, 23, 60):
        pieces.run(None, steps)
        pieces = session_of(text, learner, Till(max_steps=5), saved=pieces.snapshot())
    assert first_values(text, learner, pieces) == first_values(text, learner, whole)


TILES = "given tiles(X(), low=0, high=1)"


@pytest.mark.parametrize(
    ("top", "inner", "features", "method"),
    [
        ("", "", False, "sweeping"),
        ("", "", True, "q"),
        ("given Time()", "", True, "sweeping"),
        ("", "given Time()", True, "q"),  # What follows the call depends on the whole state.
        ("", "given Time()\n given after Time()", True, "sweeping"),
        (TILES, "", False, "q"),
        (TILES, "given Time()\n given after Time()", False, "sweeping"),
        ("given Time()", TILES.replace("given", "given after"), False, "q"),
    ],
)
def test_it_sweeps_unless_some_choice_can_see_a_real(top, inner, features, method):
    domain = Till()
    domain.state_space = StateSpace(tilings=(Tiling((0,), (1,), (4,), 4),) * features)
    text = f"domain till()\nmachine Top():\n {top}\n Inner()\n End(0)\nmachine Inner():\n {inner}\n Pay(Choose(1, 2))"
    problem = Problem(hamlang.check(hamlang.parse({"case.ham": text}), domain.vocabulary), domain)
    assert Decomposed().settled(problem).method == method


def test_sweeping_is_refused_where_it_cannot_serve():
    for text, domain in (TABLE_THEN_TILES, Till()), (CORRIDOR, Till(effectors=2)):
        with pytest.raises(OptionError, match="one effector, and no tiles"):
            session_of(text, Decomposed(method="sweeping"), domain)
    with pytest.raises(OptionError, match="no use for alpha"):
        Decomposed(method="sweeping", alpha=0.5)


CHAIN = """
machine Top():
    Walk()
    End(0)
machine Walk():
    {given}
    for _ in range(15):
        if Choose(True, False{default}):
            End({unit})
        Pay({toll})
    End({unit} * 10)
"""


@pytest.mark.parametrize("unit", [1e-6, 1e6])
@pytest.mark.parametrize(
    ("given", "default", "toll"),
    [("", "", 0), ("given\n    given after", "", 0), ("", ", default=True", 0), ("", "", -0.2)],
    ids=["plain", "shared", "bad default", "tolls"],
)
def test_it_looks_past_a_near_prize_for_a_far_one_in_any_unit(unit, given, default, toll):
    text = CHAIN.format(given=given, default=default, unit=f"{unit:.6f}", toll=f"{toll * unit:.7f}")
    assert frozen_return(text, Decomposed(), trained(text, Decomposed(), 20_000)) == pytest.approx(
        (10 + 15 * toll) * unit
    )
