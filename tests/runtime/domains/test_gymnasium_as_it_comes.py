"""Environments as they ship: text and other odd observations, wrappers, compound actions and teams."""

from contextlib import closing
from itertools import product

import numpy as np
import pytest
from gymnasium import spaces

import hamlang
import hamrun
from hamlang.spelling import spell
from hamrun import HamError
from runtime.domains.driver import Driver
from runtime.domains.gymnasium import Gymnasium
from runtime.domains.kernel import TERMINATED
from runtime.learners.contract import Problem
from runtime.module_setup import leave_observation
from runtime.native.random import Stream
from runtime.setup import set_up
from tests.own_problems import FLAT, FLAT_TEAM, Scripted, Shifts, program

IMAGE = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
GRAPH = spaces.Graph(spaces.Discrete(2), None, seed=0)
ODD = spaces.Dict(
    graph=GRAPH,
    image=spaces.Box(0, 255, IMAGE.shape, np.uint8),
    mission=spaces.Space(dtype=str),  # as MiniGrid's is
    queue=spaces.Sequence(spaces.Discrete(9)),
)
ODD_VALUE = {"graph": {"nodes": set()}, "image": IMAGE, "mission": "get a key", "queue": (np.int64(3), 1)}
MIXED = spaces.Dict({"turn": spaces.Box(-1, 1, (2,)), "gear": spaces.Discrete(3, start=1)})  # It sorts its keys.
PAIR = spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)])


@pytest.fixture
def train(tmp_path):
    def run(body, env=None, domain="gymnasium()", episodes=1, **settings):
        settings = {"learner": "hamq-int"} | settings
        return hamrun.train(program(tmp_path, body, domain), env=env, episodes=episodes, select=False, **settings)

    return run


def test_each_part_is_read_as_it_is(train):
    body = """
    assert Obs("mission") == "get a key" and "key" in Obs("mission") and Obs("queue") == [3, 1]
    assert Obs("image", 1, 2) == [20, 21, 22, 23] and Obs("image", 5) == 5
    assert Obs() == [None, range(24), "get a key", None]
    Act(0)
    """
    assert train(body, Scripted(ODD, [ODD_VALUE] * 2)).steps == 1


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_nested_indices_are_numpys(train, dtype):
    image = IMAGE[::-1, :, ::-1].astype(dtype)
    checks = [f"assert Obs{at} == {image[at]}" for at in product(range(2), range(3), (0, 3))]
    env = Scripted(spaces.Box(0, 255, image.shape, dtype), [image] * 2)
    assert train("\n".join(["given", *checks, f"assert Obs(7) == {image.flat[7]}", "Act(0)"]), env).steps == 1


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        ('Obs("graph")', r'Obs\("graph"\) gives a dict; .* A Python helper can take it'),
        ('Obs("mission", 0)', r"Obs\('mission'\) is no array"),
        ('Obs("image", 1, 3, 0)', r"Obs\('image', 1\) has no part 3; it has 0 to 2"),
        ('Obs("image", 0, 0, 0, 0)', "expected Obs"),
    ],
)
def test_a_part_is_an_error_only_when_it_is_read(train, reading, message):
    assert train(FLAT, Scripted(ODD, [ODD_VALUE] * 2)).steps == 1
    with pytest.raises(HamError, match=f"main.ham:3:11: {message}"):
        train(f"print({reading})", Scripted(ODD, [ODD_VALUE] * 2))


@pytest.mark.parametrize("given", ["", "given Obs()\n"])
def test_text_tells_states_apart(train, given):
    env = Scripted(spaces.Text(9), ["left", "right", "left", "right", "end"])
    env.pay = lambda action: float(action == env.time % 2)
    run = train(given + FLAT, env, episodes=300, overrides={"learner.gamma": 0.1})
    assert [run.controller().act(text) for text in ("left", "right")] == [1, 0]


@pytest.mark.parametrize("part", ["mission", "queue", "action_mask", "task"])
def test_what_a_torch_module_is_not_shown_stays_in_a_given_line(tmp_path, part):
    task = spaces.Dict(goal=spaces.Text(9), level=spaces.Discrete(2))
    env = Scripted(spaces.Dict(**ODD, action_mask=spaces.MultiBinary(3), task=task))
    setup = set_up(hamlang.load(program(tmp_path, f'given Obs(), Obs("image"), Obs("{part}")\n{FLAT}')), env=env)
    problem = leave_observation(Problem(setup.checked, setup.environment), setup.environment.observation_forms())
    assert [*map(spell, problem.checked.program.machines[0].given.terms)] == [f"Obs('{part}')"]


def test_wrappers_go_on_in_order_and_the_run_keeps_its_own(train, tmp_path):
    (tmp_path / "weights.py").write_text(
        "import gymnasium\n"
        "def Plus(env, more): return gymnasium.wrappers.TransformReward(env, lambda reward: reward + more)\n"
    )
    wrappers = '[["weights:Plus", 5], ["gymnasium.wrappers:ClipReward", 0, 2], "gymnasium.wrappers:FlattenObservation"]'
    domain = f'gymnasium(id="CliffWalking-v1", max_steps=3, wrappers={wrappers})'
    run = train("while True:\n    assert len(Obs()) == 48\n    Act(0)", domain=domain, out=tmp_path / "run")
    (tmp_path / "weights.py").unlink()
    assert run.log["reward"].tolist() == [6] and hamrun.load(tmp_path / "run").evaluate(1).mean_return == 6


def test_wrappers_go_on_a_supplied_environment_and_on_pettingzoos(train):
    wrappers = 'wrappers=[["gymnasium.wrappers:ClipReward", 4, 9]]'
    assert train(FLAT, Scripted(), f"gymnasium({wrappers})", 2).log["reward"].tolist() == [4, 4]
    with pytest.raises(HamError, match=r"the wrapper builtins:len raised TypeError.*'Shifts'"):
        train(FLAT_TEAM, Shifts, 'pettingzoo(wrappers=["builtins:len"])')


@pytest.mark.parametrize("is_written", [True, False])
def test_a_supplied_environments_wrapper_may_lie_beside_the_program(train, tmp_path, is_written):
    (tmp_path / "bonus.py").write_text(
        "import gymnasium\ndef Plus(env): return gymnasium.wrappers.TransformReward(env, lambda reward: reward + 5)\n"
    )
    domain = 'gymnasium(wrappers=["bonus:Plus"])' if is_written else "gymnasium()"
    overrides = {} if is_written else {"domain.wrappers": ["bonus:Plus"]}
    train(FLAT, Scripted(), domain, overrides=overrides, out=tmp_path / "run")
    (tmp_path / "bonus.py").unlink()
    assert hamrun.load(tmp_path / "run", env=Scripted()).evaluate(1).mean_return == 5


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ('wrappers="gymnasium:Wrapper"', "'wrappers' must be a list"),
        ('wrappers=["Wrapper"]', 'each must be "module:Wrapper"'),
        ('wrappers=["nowhere:Wrapper"]', "cannot be imported: No module named 'nowhere'"),
        ('wrappers=["gymnasium:Wraper"]', "cannot be imported: .*'Wraper'"),
        ('wrappers=["builtins:id"]', "not an environment"),
        ('wrappers=["gymnasium.wrappers:NormalizeReward"]', "running mean would start afresh"),
        ('wrappers=["gymnasium.wrappers:NormalizeObservation"]', "running mean would start afresh"),
        ("team=True", "'team' needs .* Tuples of equal length"),
    ],
)
def test_a_bad_option_is_located(tmp_path, option, message):
    with pytest.raises(HamError, match=f"main.ham:1:32: .*{message}"):
        hamrun.check(program(tmp_path, FLAT, f'gymnasium(id="Taxi-v4", {option})'))


@pytest.mark.parametrize(
    ("space", "written", "flat"),
    [
        (PAIR, "[1, 2]", [0, 1, 0, 0, 1]),
        (PAIR, "Actions()[3]", [0, 1, 1, 0, 0]),
        (MIXED, "[2, [0.5, -1]]", [0, 1, 0, 0.5, -1]),
        (spaces.Tuple([MIXED, spaces.MultiBinary(1)]), "[[3, [0, 1]], [1]]", [0, 0, 1, 0, 1, 1]),
    ],
)
def test_a_compound_action_is_a_member_of_its_space(train, space, written, flat):
    env = Scripted(action_space=space)
    train(f"Act({written})", env)
    assert env.received[0] in space and spaces.flatten(space, env.received[0]).tolist() == flat


@pytest.mark.parametrize("written", ["[[1, 1], 1]", "[2]", "[2, [0.5]]", "[0, [0, 0]]"])
def test_a_compound_action_outside_its_space_is_located(train, written):
    with pytest.raises(HamError, match=r"main.ham:3:5: Act.* is outside the action space, Dict\('gear'"):
        train(f"Act({written})", Scripted(action_space=MIXED))


def test_a_compound_space_obeys_a_mask_for_each_part(train):
    space = spaces.Dict(a=spaces.Discrete(2), b=spaces.Discrete(3))
    env = Scripted(action_space=space, info={"action_mask": {"b": [1, 0, 1], "a": [0, 1]}})
    assert "masked actions: 1" in train("assert Actions() == [[1, 0], [1, 2]]\nAct([1, 1])", env).notes[0]


def team(pay=lambda actions: [float(actions[0] == 1), 2.0 * (actions[1] == 2)], observations=((0, 1), (1, 2)), **more):
    return Scripted(PAIR, observations, PAIR, pay=pay, **more)


def test_tuples_of_equal_length_are_a_team_that_the_controller_plays(train):
    body = "parallel agent in Effectors():\n    assert Obs() == agent\n    Act(Choose(Actions()))"
    run = train(body, team(), episodes=200, overrides={"learner.team": "independent", "learner.epsilon": 0.5})
    assert run.evaluate(1).mean_return == 3 and run.controller().act((0, 1)) == (1, 2)
    with pytest.raises(HamError, match="a team of 2 needs a tuple with an observation for each, not 0"):
        run.controller().act(0)


@pytest.mark.parametrize(("reward", "shares"), [([1, 5.0], [1, 5]), (np.array([1, 5]), [1, 5]), (6, [3, 3])])
def test_a_teams_reward_is_shared_out(reward, shares):
    driver = Driver(Gymnasium(team(lambda actions: reward)), Stream.seeded(0))
    with closing(driver.kernel):
        driver.reset()
        assert driver.step({}) == (6, TERMINATED) and driver.port.shares.tolist() == shares


def test_a_team_has_a_mask_and_may_have_an_ending_for_each_agent(train):
    env = team(observations=[(0, 0)] * 9, info={"action_mask": ([0, 1], [1, 0, 0])})
    step = env.step
    env.step = lambda actions: (*step(actions)[:2], [True, False], [False, env.time == 3], env.info)
    run = train(FLAT_TEAM, env)
    assert env.received == [(1, 0)] * 3 and run.evaluate(1).truncated == 1


def test_with_team_false_one_agent_takes_the_whole_tuple(train):
    env = team(lambda action: 1.0)
    train("assert Obs(1) == 1\nAct([1, 2])", env, "gymnasium(team=False)")
    assert env.received == [(1, 2)]


@pytest.mark.parametrize(
    ("make", "body"), [(lambda pay: Scripted(pay=pay), FLAT), (team, FLAT_TEAM)], ids=["alone", "team"]
)
def test_a_vector_reward_says_what_to_do(train, make, body):
    with pytest.raises(HamError, match=r"main.ham:\d+:\d+: .* shape \(3,\); .* weigh the parts .* wrappers="):
        train(body, make(lambda action: np.ones(3)))
