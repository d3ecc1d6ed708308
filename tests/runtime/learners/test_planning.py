"""`decomposed` with a counted model, which it has when nothing asks for a step size."""

import numpy as np
import pytest

from runtime import limits
from runtime.learners.decomposed import Decomposed
from tests.runtime.learners.test_decomposed import DOORS, NESTED, parts
from tests.runtime.learners.worlds import Till, first_estimates, first_values, frozen_return, trained

CORRIDOR = "machine Top():\n for _ in range(12):\n  Pay(Choose([1]))\n End(100)"


@pytest.mark.parametrize("initial_q", [0, 50])
def test_one_episode_is_enough_for_a_far_reward_to_reach_the_start(initial_q):
    learner = Decomposed(gamma=0.9, backups=1000, initial_q=initial_q)
    exact = sum(0.9**step for step in range(12)) + 100 * 0.9**12
    assert first_values(CORRIDOR, learner, trained(CORRIDOR, learner, 1))[1,] == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize("option", [{"alpha": 1}, {"lambda_": 0}, {"method": "sarsa"}, {"alpha_halflife": 9}])
def test_an_option_of_the_step_by_step_update_asks_for_that_update(option):
    learner = Decomposed(**option)
    assert first_values(CORRIDOR, learner, trained(CORRIDOR, learner, 1))[1,] < 12


def test_the_parts_are_those_of_the_call_stack():
    learner = Decomposed(epsilon=0)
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
    learner = Decomposed(epsilon=0)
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
    cautious, exploring = Decomposed(epsilon=0), Decomposed(epsilon=0.5)
    session = trained(text, cautious, 20)
    assert set(session.take_log().reward) == {-2}
    assert first_values(text, cautious, session)[0,] == -2
    assert frozen_return(text, exploring, trained(text, exploring, 50)) == -1


def test_a_thread_does_not_plan_on_spinning_its_parent():
    text = "machine Top():\n Pay(Choose([0]))\n while True:\n  parallel me in Effectors():\n   Choose(None, End(-3))"
    learner = Decomposed()
    assert first_values(text, learner, trained(text, learner, 20))[0,] == -3


TABLE_THEN_TILES = """
machine Top():
    Pay(Choose(1, 2))
    Finish()
machine Finish():
    given tiles(X(), low=0, high=1)
    End(Choose(3, 5))
"""


def test_it_goes_on_step_by_step_once_it_meets_tiles():
    learner = Decomposed(epsilon=0.5)
    session = trained(TABLE_THEN_TILES, learner, 1000)
    assert first_values(TABLE_THEN_TILES, learner, session) == pytest.approx({(0,): 6, (1,): 7}, abs=0.01)


def test_it_goes_on_step_by_step_once_the_model_is_too_large(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_ROWS", 10)
    learner = Decomposed()
    session = trained(CORRIDOR, learner, 400)
    assert session.policy.memory.model.term_count < 12
    assert first_values(CORRIDOR, learner, session)[1,] == pytest.approx(112)
