import gymnasium
import numpy as np
import pytest

import hamrun
from hamrun import HamError
from tests.own_problems import FLAT, Scripted, program


def value_iteration(name, gamma, policy=None):
    lake = gymnasium.make(name).unwrapped
    chances, rewards = np.zeros((len(lake.P), len(lake.P[0]), len(lake.P))), np.zeros((len(lake.P), len(lake.P[0])))
    for state, actions in lake.P.items():
        for action, outcomes in actions.items():
            for chance, after, reward, terminated in outcomes:
                chances[state, action, after] += 0 if terminated else chance
                rewards[state, action] += chance * reward
    values, earlier = np.zeros(len(rewards)), np.inf
    while np.abs(values - earlier).max() > 1e-12:
        q = rewards + gamma * chances @ values
        values, earlier = q.max(axis=1) if policy is None else q[range(len(q)), policy], values
    return lake.initial_state_distrib @ values


@pytest.mark.parametrize(
    ("name", "gamma"), [("FrozenLake8x8-v1", 1), ("FrozenLake8x8-v1", 0.99), ("FrozenLake-v1", 1), ("Taxi-v4", 1)]
)
def test_solve_equals_value_iteration(tmp_path, name, gamma):
    solution = hamrun.solve(program(tmp_path, FLAT, f'gymnasium(id="{name}")'), overrides={"learner.gamma": gamma})
    expected = pytest.approx(value_iteration(name, gamma), abs=1e-6)
    assert solution.optimal_return == expected and solution.flat_optimal_return == expected


def test_training_reaches_the_solved_value(tmp_path):
    domain = (
        'gymnasium(id="FrozenLake8x8-v1")\nlearner hamq-int(gamma=0.99, initial_q=1, alpha=0.5, alpha_halflife=300)'
    )
    controller = hamrun.train(program(tmp_path, FLAT, domain), steps=400_000).controller()
    policy = [controller.act(state) for state in range(64)]
    assert value_iteration("FrozenLake8x8-v1", 0.99, policy) > 0.97 * value_iteration("FrozenLake8x8-v1", 0.99)


class Tabled(Scripted):
    """Its masked action would pay the most."""

    P = {0: {action: [(1.0, 1, reward, True)] for action, reward in enumerate([0, 9, 1])}}  # noqa: RUF012
    initial_state_distrib = (1.0,)

    def __init__(self):
        super().__init__(info={"action_mask": np.array([1, 0, 1])})


class TabledWithMasks(Tabled):
    def action_mask(self, state):
        return self.info["action_mask"]


def test_solve_obeys_a_mask_or_says_that_it_cannot_know_it(tmp_path):
    solution = hamrun.solve(program(tmp_path, FLAT), env=TabledWithMasks)
    assert (solution.optimal_return, solution.flat_optimal_return) == (1, 1)
    with pytest.raises(HamError, match="cannot know the action mask"):
        hamrun.solve(program(tmp_path, FLAT), env=Tabled)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: gymnasium.make("Blackjack-v1"), "does not publish P"),
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle passenger"),
        (lambda: gymnasium.wrappers.ClipReward(gymnasium.make("Taxi-v4"), -1, 1), "wrapper ClipReward"),
    ],
)
def test_solve_refuses_a_table_that_is_missing_or_untrue(tmp_path, make, reason):
    with pytest.raises(HamError, match=reason):
        hamrun.solve(program(tmp_path, FLAT), env=make)


def test_solve_does_not_ignore_the_method_action_masks(tmp_path):
    env = Tabled()
    env.info, env.action_masks = {}, lambda: [1, 0, 1]
    with pytest.raises(HamError, match="cannot know the action mask"):
        hamrun.solve(program(tmp_path, FLAT), env=env)


def test_a_table_may_hold_rewards_as_arrays_of_one(tmp_path):
    env = TabledWithMasks()
    env.P = {0: {action: [(1.0, 1, np.array([action]), True)] for action in range(3)}}
    assert hamrun.solve(program(tmp_path, FLAT), env=env).optimal_return == 2
