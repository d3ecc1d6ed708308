import math
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import hamrun
from hamrun import HamError
from tests.own_problems import FLAT, Scripted, program

MASK = np.array([1, 0, 1], np.int8)
NESTED = spaces.Dict(
    {"b": spaces.Box(-1, 1, (2,)), "a": spaces.Discrete(3), "c": spaces.Tuple([spaces.MultiBinary(2)])}
)
NESTED_VALUE = {"c": ([1, 0],), "b": np.array([0.5, -0.25], np.float32), "a": 2}


@pytest.fixture
def train(tmp_path):
    def run(body, env=None, domain="gymnasium()", **budget):
        return hamrun.train(program(tmp_path, body, domain), env=env, select=False, **budget or {"episodes": 1})

    return run


@pytest.mark.parametrize(
    ("space", "observation", "condition"),
    [
        (spaces.Discrete(4, start=-2), np.int64(-1), "Obs() == -1"),
        (spaces.Box(-1, 1, (2,)), np.array([0.5, -1], np.float32), "Obs(0) == 0.5 and Obs() == [0.5, -1]"),
        (spaces.Box(-1, 1, (2,)), [0.5, -1], "Obs(1) == -1"),
        (spaces.Box(-1, 1, ()), np.float32(0.5), "Obs() == 0.5"),
        (spaces.Box(0, 9, (2, 2), np.int32), np.array([[1, 2], [3, 4]]).T, "Obs(1) == 3 and len(Obs()) == 4"),
        (spaces.MultiDiscrete([3, 9]), np.array([2, 7]), "[10, 11, 12][Obs(0)] == 12"),
        (spaces.MultiBinary(3), np.array([0, 1, 0], np.int8), "Obs() == [0, 1, 0]"),
        (spaces.Tuple([spaces.Discrete(9), spaces.Discrete(2)]), (8, True), "Obs(0) == 8 and Obs(1) == 1"),
        (spaces.Tuple([spaces.Discrete(9), spaces.Box(0, 1)]), (8, [0.5]), "Obs(0) == 8 and Obs(1, 0) == 0.5"),
        (NESTED, NESTED_VALUE, 'Obs("a") == 2 and Obs("b") == [0.5, -0.25] and Obs("c", 0, 0) == 1'),
    ],
)
def test_observations_are_read_by_their_space(train, space, observation, condition):
    env = Scripted(space, [observation] * 3)
    train(f"while True:\n    assert {condition}\n    Act(Choose(0, 1))", env)
    assert len(env.received) == 2


def test_a_missing_part_lists_those_that_exist(train):
    with pytest.raises(HamError, match=r"main.ham:3:13: .* from 0 to 2, but it is 3"):
        train("Act(Obs(3))", domain='gymnasium(id="Blackjack-v1")')
    for body in 'Act(Obs("d"))', 'Act(Obs(["d"][Obs("a") - 2]))':
        with pytest.raises(HamError, match=r"main.ham:3:\d+: .* no part 'd'; it has 'a', 'b', 'c'"):
            train(body, Scripted(NESTED, [NESTED_VALUE] * 2))


@pytest.mark.parametrize(
    ("space", "written", "expected"),
    [
        (spaces.Discrete(3, start=-1), "-1", -1),
        (spaces.Box(-0.1, 0.1), "0.1", [np.float32(0.1)]),
        (spaces.Box(-0.1, 0.1), "[-0.1]", [np.float32(-0.1)]),
        (spaces.Box(-1, 1, (2, 1)), "[1, 0.5]", [[1], [0.5]]),
        (spaces.MultiDiscrete([2, 3]), "[1, 2]", [1, 2]),
        (spaces.MultiDiscrete([2, 3]), "Actions()[4]", [1, 1]),
        (spaces.MultiBinary(2), "[True, 0]", [1, 0]),
    ],
)
def test_actions_arrive_as_members_of_their_space(train, space, written, expected):
    env = Scripted(action_space=space)
    train(f"Act({written})", env)
    assert env.received[0] in space and np.array_equal(env.received[0], expected)


@pytest.mark.parametrize(
    ("space", "written"),
    [
        (spaces.Discrete(3), "Obs() + 3"),
        (spaces.Discrete(3), "Obs() + 0.5"),
        (spaces.Box(-0.1, 0.1), "0.11"),
        (spaces.Box(-np.inf, np.inf), "1e300"),
        (spaces.Box(-1, 1, (2,)), "0"),
        (spaces.MultiDiscrete([2, 3]), "[2, 2]"),
        (spaces.MultiDiscrete([2, 3]), '[1, "2"]'),
        (spaces.MultiBinary(1), "[256]"),
    ],
)
def test_an_action_outside_the_space_is_located(train, space, written):
    env = Scripted(action_space=space)
    with pytest.raises(HamError, match=r"main.ham:3:\d+: Act"):
        train(f"Act({written})", env)
    assert env.received == []


def masked_env(where):
    if where == "info":
        return Scripted(observations=[0, 1, 2], info={"action_mask": MASK}, pay=lambda action: [0, 9, 1][action])
    space = spaces.Dict({"observation": spaces.Discrete(3), "action_mask": spaces.MultiBinary(3)})
    observations = [{"observation": time, "action_mask": MASK} for time in range(3)]
    return Scripted(space, observations, pay=lambda action: [0, 9, 1][action])


@pytest.mark.parametrize("where", ["info", "observation"])
def test_actions_obeys_a_mask_and_a_masked_act_is_counted(train, where):
    env = masked_env(where)
    run = train(FLAT, env, episodes=300, overrides={"learner.epsilon": 0.5})
    assert set(env.received) == {0, 2} and run.notes == ()
    assert run.controller().act(*env.reset()) == 2
    run = train("Act(1)\nAct(1)", env, episodes=4)
    assert run.log["reward"].tolist() == [18] * 4 and "masked actions: 8 were sent" in run.notes[0]


def test_a_mask_for_each_component(train):
    env = Scripted(action_space=spaces.MultiDiscrete([2, 3]), info={"action_mask": (np.array([0, 1]), MASK)})
    assert "masked actions: 1" in train("assert Actions() == [[1, 0], [1, 2]]\nAct([1, 1])", env).notes[0]
    with pytest.raises(HamError, match="needs 3 flags, not 2"):
        train(FLAT, Scripted(info={"action_mask": [1, 0]}))


@pytest.mark.parametrize(("low", "high"), [(-np.inf, np.inf), (-3.4e38, 3.4e38), (0, np.inf), (2, 2)])
@pytest.mark.filterwarnings("ignore:.*(equal|precision)")
def test_bounds_that_are_no_range_take_a_learner_with_a_network(train, low, high):
    env = Scripted(spaces.Box(np.float32([0, low]), np.float32([1, high])), [np.float32([0, 2])] * 2)
    with pytest.raises(
        HamError, match=r"main.ham:4:.*reals or pixels a table cannot hold.*decomposed, hamq or hamq-int"
    ):
        train(FLAT, env, episodes=1, learner="maxq-0")
    assert train(FLAT, env).settings.options["learner.values"] == "network"
    assert train(f"given tiles(Obs(0), Obs(1), low=0, high=3)\n{FLAT}", env).episodes == 1


@pytest.mark.parametrize("beyond", [1.0, 7.0, np.inf])
def test_an_observation_on_or_past_a_bound_lands_in_the_edge_tile(train, beyond):
    space = spaces.Box(-1, 1, (2,))
    env = Scripted(space, [np.float32([0.999, -0.999])] * 2, pay=lambda a: -abs(a - 1))
    run = train(FLAT, env, episodes=50, learner="decomposed")
    for seed in range(5):  # An untrained tile would be a tie, broken at random.
        assert run.controller(seed).act(np.float32([beyond, -beyond])) == 1


@pytest.mark.parametrize("time", [0, 1])
@pytest.mark.parametrize(
    ("space", "sound", "broken", "name"),
    [
        (spaces.Box(0, 1, (2,)), np.float32([0, 0]), np.float32([0, math.nan]), r"Obs\(1\)"),
        (spaces.Discrete(2), 0, math.nan, r"Obs\(\)"),
        (NESTED, NESTED_VALUE, NESTED_VALUE | {"b": [math.nan, 0]}, r'Obs\("b", 0\)'),
    ],
)
def test_a_nan_observation_is_an_error_even_if_unread(train, time, space, sound, broken, name):
    with pytest.raises(HamError, match=f"observation has NaN as {name}"):
        train("Act(0)\nAct(0)", Scripted(space, [sound] * time + [broken] * 3))


def test_a_nan_reward_never_reaches_the_saved_values(tmp_path):
    rewards = iter([1.0] * 20 + [math.nan])
    with pytest.raises(HamError, match="reward of nan"):
        hamrun.train(program(tmp_path, FLAT), env=Scripted(pay=lambda action: next(rewards)), out=tmp_path / "run")
    values = hamrun.load(tmp_path / "run").snapshot.learned.arrays["values"]
    assert values.any() and np.isfinite(values).all()


def test_an_exception_shows_the_users_line_and_the_act(train):
    with pytest.raises(HamError, match=r"(?s)main.ham:4:5: .*ZeroDivisionError.*test_gymnasium.py:\d+.*1 / action"):
        train("Act(1)\nAct(0)", Scripted(observations=[0, 1, 2], pay=lambda action: 1 / action))


def test_a_module_beside_the_program_can_register_an_id(train, tmp_path):
    (tmp_path / "my_envs.py").write_text(
        "import gymnasium\ngymnasium.register('Mine-v0', 'tests.own_problems:Scripted')\n", encoding="utf-8"
    )
    assert train(FLAT, domain='gymnasium(id="my_envs:Mine-v0", observations=[0, 1, 2, 3])').steps == 3


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        ("gymnasium()", "'id' is needed"),
        ('gymnasium(id="FrozenLak-v1")', "1:18: .*Did you mean"),
        ('gymnasium(id="nowhere:Thing-v0")', "No module named 'nowhere'"),
        ('gymnasium(id="FrozenLake-v1", slippy=True)', "unexpected keyword argument 'slippy'"),
    ],
)
def test_an_environment_that_cannot_be_made(tmp_path, domain, message):
    with pytest.raises(HamError, match=message):
        hamrun.check(program(tmp_path, FLAT, domain))


@pytest.mark.parametrize(("option", "steps"), [("", 200), (", max_steps=50", 50), (", max_steps=300", 300)])
def test_the_step_limit_is_the_registered_one_unless_set(train, option, steps):
    evaluation = train("while True:\n    Act(1)", domain=f'gymnasium(id="MountainCar-v0"{option})').evaluate(1)
    assert (evaluation.mean_steps, evaluation.truncated) == (steps, 1)


@pytest.mark.parametrize("env", [None, lambda: gymnasium.wrappers.ClipReward(gymnasium.make("Taxi-v4"), -5, 5)])
def test_seeds_reproduce_and_resuming_between_episodes_is_exact(tmp_path, env):
    path = program(tmp_path, "while True:\n    Act(Choose(range(6)))", 'gymnasium(id="Taxi-v4")')
    whole, other = (hamrun.train(path, episodes=12, seed=seed, env=env) for seed in (1, 2))
    hamrun.train(path, episodes=5, seed=1, env=env, out=tmp_path / "run")
    resumed = hamrun.train(tmp_path / "run", episodes=12, resume=True, env=env)
    assert resumed.log.tolist() == whole.log.tolist() != other.log.tolist()
    assert resumed.notes == whole.notes != ()


def test_an_own_problem_explores_more_unless_told_otherwise(train):
    assert train(FLAT, Scripted).settings.options["learner.epsilon"] == 0.1
    assert train(FLAT, Scripted, "gymnasium()\nlearner hamq(epsilon=0.02)").settings.options["learner.epsilon"] == 0.02


def test_a_run_on_a_supplied_environment_asks_for_it_again(tmp_path):
    path = program(tmp_path, FLAT, 'gymnasium(id="Taxi-v4")')
    hamrun.train(path, env=Scripted, episodes=2, out=tmp_path / "run")
    assert hamrun.load(tmp_path / "run", env=Scripted()).evaluate(2).mean_steps == 1
    with pytest.raises(HamError, match="unless Python supplies env="):
        hamrun.load(tmp_path / "run").evaluate(2)


def test_checking_the_examples_loads_no_compiler():
    paths = [str(hamrun.shipped_programs()[name]) for name in ("acrobot", "spread", "lift")]
    code = f"import sys, hamrun; assert not any(map(hamrun.check, {paths})); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("package", ["gymnasium", "pettingzoo"])
def test_a_missing_package_names_its_extra(tmp_path, package):
    code = f"import sys; sys.modules['{package}'] = None; from hamrun.cli import main; main()"
    arguments = [sys.executable, "-c", code, "check", program(tmp_path, FLAT, f"{package}()")]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert result.returncode == 1 and f"pip install 'hamrun[{package}]'" in result.stderr
