import random

import numpy as np
import pytest

import hamrun
from hamrun import HamError
from tests.own_problems import FLAT, FLAT_TEAM, Scripted, Shifts, program


def careless(draw):
    return Scripted(pay=lambda action: draw())


def seldom(draw):
    """It first draws after hundreds of episodes."""
    env = Scripted(pay=lambda action: draw() if env.np_random.random() < 0.002 else 0.0)
    return env


def team(draw):
    class Careless(Shifts):
        def step(self, actions):
            observations, rewards, *rest = super().step(actions)
            return observations, rewards | {"b": draw()}, *rest

    return Careless()


def callers_next_numbers(between):
    random.seed(5)
    np.random.seed(5)
    np.random.randn()  # This leaves a spare one.
    between()
    return random.random(), np.random.randn(), np.random.rand()


@pytest.mark.parametrize("draw", [random.random, np.random.randn])
@pytest.mark.parametrize(("make", "episodes"), [(careless, 6), (team, 6), (seldom, 1500)])
def test_the_seed_decides_the_log_across_evaluations_and_resuming(tmp_path, make, episodes, draw):
    path = program(tmp_path, FLAT_TEAM, "pettingzoo()") if make is team else program(tmp_path, FLAT)

    def log(episodes, seed=1, **settings):
        return hamrun.train(path, env=make(draw), episodes=episodes, seed=seed, **settings).log["reward"].tolist()

    whole = log(episodes)
    drawn = [reward for reward in whole if reward]
    assert len(set(drawn)) == len(drawn) > 1
    assert whole == log(episodes, evaluate_every=episodes // 3, evaluate_episodes=2) != log(episodes, seed=2)
    first = whole.index(drawn[0])
    for part in {max(1, first - 3), first + 1, first + 2}:
        log(part, out=tmp_path / str(part))
        assert log(episodes, out=tmp_path / str(part), resume=True) == pytest.approx(whole)  # saved to 12 digits


def test_the_callers_generators_are_left_as_they_were(tmp_path):
    path = program(tmp_path, FLAT)

    def make():
        random.random()
        return careless(lambda: random.random() + np.random.randn())

    def fail():
        with pytest.raises(HamError):
            hamrun.train(path, env=careless(lambda: np.random.rand(2)))

    def choose():
        env = hamrun.choice_env(path, env=make)
        env.reset()
        env.step(0)

    untouched = callers_next_numbers(lambda: None)
    for call in lambda: hamrun.train(path, env=make, episodes=4, evaluate_every=2).evaluate(2), fail, choose:
        assert callers_next_numbers(call) == untouched


def test_every_copy_gets_what_its_constructor_drew(tmp_path):
    def make():
        prize = np.random.rand() + random.random()
        return careless(lambda: prize)

    run = hamrun.train(program(tmp_path, FLAT), env=make, episodes=1)
    assert run.evaluate(1, seed=9).mean_return == run.log["reward"][0]


def test_a_choice_env_follows_its_seed_whatever_the_learner_draws(tmp_path):
    env = hamrun.choice_env(
        program(tmp_path, FLAT), env=Scripted(observations=range(4), pay=lambda a: np.random.rand())
    )

    def rewards(seed):
        env.reset(seed=seed)
        return [env.step(np.random.randint(3))[1] for _ in range(3)]

    assert rewards(1) == rewards(1) != rewards(2) and len(set(rewards(1))) == 3
