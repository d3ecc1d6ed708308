import math
import sys

import numpy as np
import pytest
from gymnasium import spaces
from mpe2 import simple_v3
from pettingzoo.utils import BaseParallelWrapper

import hamrun
from hamrun import HamError
from runtime.episodes import ENDINGS
from tests.own_problems import FLAT_TEAM, Shifts, program

ALWAYS_ONE = "parallel agent in Effectors():\n    while True:\n        Act(1)"
BEST_RETURN = (2 + 5 + 2) + 3 * 10


@pytest.fixture
def train(tmp_path):
    def run(body, env=None, domain="pettingzoo()", episodes=2, **settings):
        return hamrun.train(program(tmp_path, body, domain), env=env, episodes=episodes, select=False, **settings)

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


class Respawning(Shifts):
    """Agent a finishes at step 2, and is then unlisted for so many steps. Each step pays those that acted 1."""

    def __init__(self, unlisted):
        super().__init__(declared="ab")
        self.unlisted = unlisted

    def step(self, actions):
        self.received.append("".join(actions))
        self.time += 1
        ended = {agent: self.time == 5 or (agent, self.time) == ("a", 2) for agent in self.agents}
        rewards, away = dict.fromkeys(actions, 1.0), 2 <= self.time < 2 + self.unlisted
        self.agents = [] if self.time == 5 else ["b"] if away else ["a", "b"]
        return dict.fromkeys(self.agents, 0), rewards, ended, dict.fromkeys(ended, False), {}


@pytest.mark.parametrize(("unlisted", "acting"), [(0, "ab ab b ab ab"), (1, "ab ab b ab ab"), (2, "ab ab b b ab")])
def test_an_agent_that_comes_back_acts_and_is_paid(train, unlisted, acting):
    env = Respawning(unlisted)
    run = train(ALWAYS_ONE, env, episodes=1)
    assert env.received == acting.split() and run.log["reward"][0] == len(acting.replace(" ", ""))


class Cycles(Shifts):
    def __init__(self, max_cycles):
        super().__init__(declared="ab")
        self.max_cycles = max_cycles

    def step(self, actions):
        self.time += 1
        return {}, {}, {}, dict.fromkeys("ab", self.time >= self.max_cycles), {}


@pytest.mark.parametrize(
    ("cycles", "option", "steps"),
    [(12_000, "", 12_000), (30, "", 30), (30, "max_steps=20", 20), (30, "max_steps=40", 40)],
)
def test_the_step_limit_is_max_cycles_unless_set(train, cycles, option, steps):
    env = Cycles(cycles)
    assert train(ALWAYS_ONE, BaseParallelWrapper(env), f"pettingzoo({option})", episodes=1).steps == steps
    assert env.max_cycles == cycles


def test_max_steps_lifts_the_limit_of_a_converted_environment(train):
    assert train(ALWAYS_ONE, domain='pettingzoo(env="mpe2.simple_v3", max_steps=40)', episodes=1).steps == 40


@pytest.mark.parametrize(
    "method", [lambda self: {"b": [1, 0, 1]}, lambda self, agent: [1, 0, 1] if agent == "b" else [1, 1]]
)
def test_the_method_action_masks_is_obeyed(train, method):
    env = type("Masking", (Shifts,), {"action_masks": method})()
    run = train(FLAT_TEAM, env, episodes=30, learner="random")
    assert [{actions[agent] for actions in env.received if agent in actions} for agent in "ab"] == [{0, 1}, {0, 2}]
    assert {run.controller(seed).act({"b": 0}, action_masks={"b": [0, 1, 0]})["b"] for seed in range(8)} == {1}


def altered(change):
    """Shifts, with a change to the five things that `step` returns."""
    return type("Altered", (Shifts,), {"step": lambda self, actions: change(*Shifts.step(self, actions))})()


def test_a_reward_may_be_an_array_of_one(train):
    env = altered(lambda seen, paid, *rest: (seen, {name: np.array([paid[name]]) for name in paid}, *rest))
    assert train(ALWAYS_ONE, env).log["reward"][0] == BEST_RETURN


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda seen, paid, *rest: (seen, {"b": [1, 2]}, *rest), r"b's reward must be one number, not \[1, 2\]"),
        (lambda seen, paid, *rest: (seen, {"z": 1}, *rest), "'z' got a reward, but possible_agents does not list it"),
        (lambda seen, paid, *rest: (seen, 1.0, *rest), "with a dict by agent as rewards, not 1.0"),
        (lambda seen, paid, over, *rest: (seen, over, paid, *rest), "a's termination must be True or .* swapped"),
        (lambda *result: result[:4], "Altered.step must return .* not 4 values"),
        (lambda *result: (*result[:4], {"a": "ok"}), "a's info must be a dict, not 'ok'"),
        (lambda seen, *rest: ({"b": 0.5}, *rest), r"b's observation has 0.5 as Obs\(\)"),
        (lambda *result: sys.exit(), r"called sys.exit\(\)"),
    ],
)
def test_a_bad_step_is_named(train, change, message):
    with pytest.raises(HamError, match=f"main.ham:5:13: .*{message}"):
        train(ALWAYS_ONE, altered(change))


def test_a_reset_with_no_infos_is_named(train):
    env = Shifts()
    env.reset = lambda seed: Shifts.reset(env)[0]
    with pytest.raises(HamError, match=r"Shifts.reset must return \(observations, infos\), not {'a': 0, 'b': 0}"):
        train(ALWAYS_ONE, env)
