"""Gymnasium's conventions, kept and broken: limits, integers, masks, seeds, closing, and what `step` returns."""

import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit

import hamrun
from hamrun import HamError
from runtime.domains.gymnasium.seeding import seeded_reset
from tests.own_problems import FLAT, Scripted, program

BIG = 2**60
FOREVER = "while True:\n    Act(0)"


@pytest.fixture
def train(tmp_path):
    def run(body, env=None, domain="gymnasium()", episodes=1, **settings):
        return hamrun.train(program(tmp_path, body, domain), env=env, episodes=episodes, select=False, **settings)

    return run


class Endless(Scripted):
    """It cuts itself off at `max_steps`, if it is given that."""

    def __init__(self, max_steps=None):
        super().__init__()
        self.max_steps = max_steps

    def step(self, action):
        self.time += 1
        return 0, 0.0, False, self.time == self.max_steps, {}


@pytest.mark.parametrize(
    ("make", "option", "steps"),
    [
        (Endless, "", 10_000),
        (lambda: Endless(12_000), "", 12_000),
        (lambda: gymnasium.Wrapper(Endless(12_000)), "", 12_000),
        (lambda: TimeLimit(Endless(), 12_000), "", 12_000),
        (lambda: RecordEpisodeStatistics(TimeLimit(Endless(), 12_000)), "", 12_000),
        (lambda: TimeLimit(TimeLimit(Endless(), 30), 50), "", 30),
        (lambda: TimeLimit(Endless(), 30), "max_steps=20", 20),
        (lambda: TimeLimit(Endless(), 30), "max_steps=40", 40),
        (lambda: RecordEpisodeStatistics(TimeLimit(Endless(), 30)), "max_steps=40", 40),
        (lambda: gymnasium.make("MountainCar-v0"), "max_steps=300", 300),
    ],
)
def test_the_step_limit(train, make, option, steps):
    run = train(FOREVER, make(), f"gymnasium({option})")
    assert run.steps == run.evaluate(1).mean_steps == steps


def test_a_lifted_limit_is_put_back(train):
    env = TimeLimit(Endless(), 2)
    train(FOREVER, env, "gymnasium(max_steps=5)")
    env.reset()
    assert [env.step(0)[3] for _ in range(2)] == [False, True]


@pytest.mark.parametrize("time", [0, 1])
@pytest.mark.parametrize(
    ("space", "sound", "broken", "name"),
    [
        (spaces.Discrete(2), 1.0, 0.9, r"Obs\(\)"),
        (spaces.Box(0, 1, (2,), np.int64), np.float32([0, 1]), np.float32([0, 0.9]), r"Obs\(1\)"),
        (spaces.Dict({"a": spaces.MultiBinary(1)}), {"a": [1.0]}, {"a": [0.9]}, r'Obs\("a", 0\)'),
    ],
)
def test_a_fraction_in_an_integer_space_is_an_error(train, time, space, sound, broken, name):
    assert train(FLAT, Scripted(space, [sound] * 3)).steps == 2
    with pytest.raises(HamError, match=f"observation has 0.9 as {name}, but its space holds integers"):
        train(FLAT, Scripted(space, [sound] * time + [broken] * 3))


@pytest.mark.parametrize(
    ("space", "form", "reading"),
    [
        (spaces.Discrete(2**62), int, "Obs()"),
        (spaces.Discrete(2, start=BIG), np.int64, "Obs()"),
        (spaces.Box(0, 2**62, (1,), np.int64), lambda n: np.array([n]), "Obs(0)"),
        (spaces.Box(0, 2**62, (1,), np.uint64), lambda n: np.uint64([n]), "Obs()[0]"),
        (spaces.Tuple([spaces.Box(0, 1), spaces.Discrete(2**62)]), lambda n: ([0.5], n), "Obs(1)"),
    ],
)
def test_big_integers_stay_apart(train, tmp_path, space, form, reading):
    env = Scripted(space, [form(BIG + time % 2) for time in range(5)], spaces.Discrete(2))
    env.pay = lambda action: float(action != env.time % 2)
    train(f"while True:\n    Act({reading} - {BIG})", env)
    assert env.received == [0, 1, 0, 1]
    for given in "", f"given {reading}\n":
        run = train(given + FLAT, env, episodes=300, learner="hamq", overrides={"learner.gamma": 0.1})
        assert run.evaluate(3).mean_return == 4
        assert [run.controller().act(form(BIG + odd)) for odd in (0, 1)] == [0, 1]
    choices = hamrun.choice_env(program(tmp_path, FLAT), env=env)
    assert choices.reset()[0].tolist() != choices.step(0)[0].tolist()


def test_an_unsigned_integer_past_the_languages_keys_a_table_but_cannot_be_read(train):
    env = Scripted(spaces.Box(0, 2**64 - 1, (1,), np.uint64), [np.uint64([2**63 + time]) for time in range(3)])
    env.pay = lambda action: float(action == env.time)
    assert train(FLAT, env, episodes=300).evaluate(1).mean_return == 2
    with pytest.raises(HamError, match=rf"main.ham:3:\d+: Obs\(0\) is {2**63}"):
        train("Act(Obs(0))", env)


@pytest.mark.parametrize(
    ("space", "written"),
    [
        (spaces.Discrete(2, start=BIG), f"{BIG + 1}"),
        (spaces.Discrete(2, start=BIG), "Actions()[1]"),
        (spaces.Discrete(2**62), f"{BIG + 1}"),
        (spaces.MultiDiscrete([2**62]), f"[{BIG + 1}]"),
        (spaces.Box(0, 2**62, (1,), np.int64), f"{BIG + 1}"),
    ],
)
def test_a_big_action_arrives_whole(train, space, written):
    env = Scripted(action_space=space)
    train(f"Act({written})", env)
    assert np.ravel(env.received).tolist() == [BIG + 1]


class Masking(Scripted):
    """Its method forbids the action that equals the time."""

    def __init__(self):
        super().__init__(observations=[0, 0, 0, 0], pay=lambda action: 5.0 * (action == self.time - 1))

    def action_masks(self):
        assert self.time < 3, "the episode is over"
        return [action != self.time for action in range(3)]


@pytest.mark.parametrize("wrap", [lambda env: env, RecordEpisodeStatistics])
def test_the_method_action_masks_is_obeyed(train, tmp_path, wrap):
    inner = Masking()
    run = train(FLAT, wrap(inner), episodes=60, learner="random")
    assert [set(inner.received[time::3]) for time in range(3)] == [{1, 2}, {0, 2}, {0, 1}]
    assert hamrun.choice_env(program(tmp_path, FLAT), env=wrap(inner)).reset()[1]["action_mask"].tolist() == [0, 1, 1]
    assert {run.controller(seed).act(0, action_masks=[0, 0, 1]) for seed in range(8)} == {2}
    with pytest.raises(HamError, match=r"action_masks=env.action_masks\(\)"):
        run.controller().act(0, {})


def test_a_mask_of_reals_forbids_only_its_zeros(train):
    assert train("assert Actions() == [0, 2]\nAct(0)", Scripted(info={"action_mask": np.array([0.5, 0, 256])})).steps


def test_a_passive_wrapper_changes_no_episode(train):
    bare, wrapped = (
        train(FLAT, wrap(gymnasium.make("FrozenLake-v1")), episodes=50).log.tolist()
        for wrap in (lambda env: env, RecordEpisodeStatistics)
    )
    assert bare == wrapped and len(set(bare)) > 5


def test_the_quick_reset_is_gymnasiums_own():
    quick, plain = (gymnasium.make("CartPole-v1").unwrapped for _ in range(2))
    reset = seeded_reset(quick)
    for seed in [0, 2**32 - 1, *np.random.default_rng(0).integers(2**32, size=200).tolist()]:
        assert reset(seed)[0].tolist() == plain.reset(seed=seed)[0].tolist()
        assert quick.np_random.bit_generator.state == plain.np_random.bit_generator.state
        for env in quick, plain:
            env.np_random.integers(9, dtype=np.uint32)  # This leaves half a word in the generator.


class Closing(Scripted):
    closed = False

    def reset(self, **options):
        assert not self.closed, "used after close()"
        return super().reset(**options)

    def close(self):
        self.closed = True


@pytest.mark.parametrize("wrap", [lambda env: env, gymnasium.Wrapper])
def test_an_environment_that_a_function_only_lends_is_not_closed(train, wrap):
    env = Closing()
    assert train(FLAT, lambda: wrap(env), episodes=4, evaluate_every=2).evaluate(2).mean_steps == 1
    assert not env.closed


def test_each_environment_that_a_function_makes_is_closed(train, tmp_path):
    made = []

    def make():
        assert all(env.closed for env in made), "one at a time"
        made.append(Closing())
        return made[-1]

    train(FLAT, make).evaluate(1)
    choices = hamrun.choice_env(program(tmp_path, FLAT), env=make)
    for _ in range(2):
        choices.reset()
        choices.close()
    assert all(env.closed for env in made)


@pytest.mark.parametrize("reward", [np.array([1.5]), np.array([[1.5]]), np.array(1.5), [1.5], np.float16(1.5)])
def test_a_reward_may_be_an_array_of_one(train, reward):
    assert train(FLAT, Scripted(pay=lambda action: reward)).log["reward"].tolist() == [1.5]


def test_a_reward_may_be_a_boolean_and_an_ending_a_number(train):
    for result in (0, np.True_, True, False, None), (0, 1.0, np.array([1]), 0, {}):
        env = Scripted()
        env.step = lambda action, result=result: result
        assert train(FLAT, env).log.tolist() == [(1, 1.0, 0)]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ((0, np.ones(2), False, False, {}), r"the reward must be one number, not an array of shape \(2,\)"),
        ((0, None, False, False, {}), "the reward must be one number, not None"),
        ((0, "1", False, False, {}), "the reward must be one number, not '1'"),
        ((0, False, 0.0, False, {}), "terminated must be True or False, not 0.0, .* swapped"),
        ((0, True, -1, False, {}), "terminated must be True or False, not -1, .* swapped"),
        ((0, 1.0, False, "no", {}), "truncated must be True or False, not 'no'"),
        ((0, 1.0, False, {}), "Scripted.step must return .* not 4 values: split the older API's done"),
        (None, r"Scripted.step must return \(observation, reward, terminated, truncated, info\), not None"),
        ((0, 1.0, False, False, "ok"), "with a dict as info, not 'ok'"),
        ((2**70, 1.0, False, False, {}), "the observation does not fit its space"),
    ],
)
def test_a_bad_step_is_named(train, result, message):
    env = Scripted()
    env.step = lambda action: result
    with pytest.raises(HamError, match=f"main.ham:4:9: .*{message}"):
        train(FLAT, env)


@pytest.mark.parametrize(
    ("result", "message"),
    [(np.zeros(2), r"not an array of shape \(2,\)"), (0, "not 0"), ((0, "ready"), "with a dict as info, not 'ready'")],
)
def test_a_bad_reset_is_named(train, result, message):
    env = Scripted()
    env.reset = lambda seed: result
    with pytest.raises(HamError, match=rf"Scripted.reset must return \(observation, info\), {message}"):
        train(FLAT, env)


@pytest.mark.parametrize("method", ["reset", "step", "action_masks"])
def test_sys_exit_is_an_error(train, method):
    env = Scripted()
    setattr(env, method, lambda *arguments, **options: sys.exit(0))
    with pytest.raises(HamError, match=r"called sys.exit\(0\)"):
        train(FLAT, env)


def test_action_masks_may_be_a_property(tmp_path):
    class Masked(Scripted):
        action_masks = property(lambda self: [False, True, False])

    env = Masked()
    hamrun.train(program(tmp_path, FLAT), env=env, episodes=30)
    assert set(env.received) == {1}
