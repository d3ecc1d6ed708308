import math

import numpy as np
import pytest
from gymnasium import spaces
from mpe2 import simple_v3

import hamrun
from hamrun import HamError
from runtime.episodes import ENDINGS
from tests.own_problems import FLAT_TEAM, Shifts, program

ALWAYS_ONE = "parallel agent in Effectors():\n    while True:\n        Act(1)"
BEST_RETURN = (2 + 5 + 2) + 3 * 10


@pytest.fixture
def train(tmp_path):
    def run(body, env=None, domain="pettingzoo()", episodes=2, **settings):
        return hamrun.train(program(tmp_path, body, domain), env=env, episodes=episodes, **settings)

    return run


@pytest.mark.parametrize("stays_listed", [False, True])
@pytest.mark.parametrize("cut_off", [False, True])
def test_agents_may_finish_early_and_join_late(train, stays_listed, cut_off):
    env = Shifts(stays_listed, cut_off=cut_off)
    run = train(ALWAYS_ONE, env)
    assert ["".join(actions) for actions in env.received] == ["ab", "ab", "b", "bc", "bc"] * 2
    assert run.log.tolist() == [(5, BEST_RETURN, ENDINGS.index("truncated" if cut_off else "terminated"))] * 2


def test_active_tells_a_thread_when_its_agent_plays(train, capsys):
    train(
        "parallel e in Effectors():\n    while True:\n        if Active():\n            print(e)\n        Act(0)",
        Shifts(),
        episodes=1,
    )
    assert "".join(capsys.readouterr().err.split()) == "01" + "01" + "1" + "12" + "12"


def test_an_undeclared_agent_gets_a_clear_error(train):
    with pytest.raises(HamError, match="'c' has joined, but possible_agents does not list it"):
        train(ALWAYS_ONE, Shifts(declared="ab"))


@pytest.mark.parametrize("team", ["joint", "independent"])
def test_a_team_learns(train, team):
    overrides = {"learner.team": team, "learner.epsilon": 0.5, "learner.alpha": 1}
    run = train(FLAT_TEAM, domain='pettingzoo(env="tests.own_problems")', episodes=600, overrides=overrides)
    assert run.evaluate(5).mean_return == BEST_RETURN


def test_each_independent_agent_learns_from_its_own_reward(train):
    class Rivals(Shifts):
        def step(self, actions):
            observations, rewards, *rest = super().step(actions)
            return observations, rewards | {"b": -5.0 * actions.get("a", 0)}, *rest

    for team, action_of_a in ("independent", 1), ("joint", 0):
        overrides = {"learner.team": team, "learner.epsilon": 0.5, "learner.alpha": 0.5}
        run = train(FLAT_TEAM, Rivals, episodes=400, overrides=overrides)
        assert run.controller().act(*Rivals().reset())["a"] == action_of_a


def test_each_agent_has_its_own_actions_and_mask(train):
    env = Shifts(mask=[1, 0, 1])
    train(FLAT_TEAM, env, episodes=30, learner="random")
    assert [{actions[agent] for actions in env.received if agent in actions} for agent in "ab"] == [{0, 1}, {0, 2}]
    with pytest.raises(HamError, match=r"main.ham:7:13: Act\(2\) is outside the action space, Discrete\(2\)"):
        train("parallel agent in Effectors():\n    if agent == 1:\n        Act(2)\n    else:\n        Act(2)", Shifts())


def test_an_agent_with_no_thread_takes_its_first_allowed_action(train):
    env = Shifts(mask=[0, 0, 1])
    train("parallel agent in [0]:\n    Act(1)", env, episodes=1)
    assert env.received == [{"a": 1, "b": 2}]


def test_agents_may_have_different_observations(train):
    class Uneven(Shifts):
        def observation_space(self, agent):
            return spaces.MultiDiscrete([6] * (1 + (agent == "b")))

        def reset(self, seed=None, options=None):
            return {"a": np.array([4]), "b": np.array([2, 1])}, super().reset()[1]

    with pytest.raises(HamError, match=r"main.ham:4:13: the observation has no part 1; it has 0 to 0"):
        train("parallel agent in Effectors():\n    Act(Obs(1))", Uneven())


def test_a_nan_reward_names_its_agent(train):
    class Broken(Shifts):
        def step(self, actions):
            observations, rewards, *rest = super().step(actions)
            return observations, rewards | {"b": math.nan}, *rest

    with pytest.raises(HamError, match=r"main.ham:5:13: b got a reward of nan"):
        train(ALWAYS_ONE, Broken())


@pytest.mark.parametrize(
    ("domain", "env", "message"),
    [
        ('pettingzoo(env="nowhere.game_v0")', None, "1:19: 'env' cannot be imported"),
        ('pettingzoo(env="math")', None, "a function parallel_env"),
        ("pettingzoo()", simple_v3.env, "needs a parallel environment"),
        ("pettingzoo(cut_off=True)", Shifts(), "'cut_off' cannot reach an environment that is already made"),
        ("taxi()", Shifts(), "with env=, the program must begin"),
    ],
)
def test_an_unusable_environment(train, domain, env, message):
    with pytest.raises(HamError, match=message):
        train(ALWAYS_ONE, env, domain)
