import copy
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

import hamrun
from hamrun import HamError
from runtime import limits
from tests.copying import each_way_to_copy
from tests.own_problems import FLAT, FLAT_TEAM, Scripted, Shifts, program


@pytest.mark.parametrize("name", ["taxi", "keepaway", "gather", "frozen-lake", "acrobot", "spread", "lift"])
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(name):
    check_env(hamrun.choice_env(hamrun.shipped_programs()[name]), skip_render_check=True)


def play(env, seed, steps=60):
    """Picks the allowed actions in turn."""
    observation, info = env.reset(seed=seed)
    seen = [observation.tolist()]
    for step in range(steps):
        allowed = np.flatnonzero(info["action_mask"])
        observation, reward, terminated, truncated, info = env.step(allowed[step % len(allowed)])
        seen.append((observation.tolist(), reward, info["elapsed"], info.get("alternatives")))
        if terminated or truncated:
            break
    return seen


@pytest.mark.parametrize("name", ["taxi", "keepaway"])
def test_no_number_depends_on_earlier_episodes(name):
    fresh, used = (hamrun.choice_env(hamrun.shipped_programs()[name]) for _ in range(2))
    assert play(used, 1) != play(used, 2) == play(fresh, 2)


@pytest.mark.parametrize(("gamma", "rewards"), [(1, [2 + 3, 2]), (0.5, [2 + 1.75, 1.5])])
def test_a_step_pays_all_up_to_the_next_choice(tmp_path, gamma, rewards):
    path = program(tmp_path, 'Act(2)\nwhile True:\n    for _ in range(Choose(1, 3, name="stride")):\n        Act(1)')
    env = hamrun.choice_env(path, env=Scripted(observations=[0, 1, 2, 3, 4, 0, 1], pay=float), gamma=gamma)
    observation, info = env.reset()
    assert observation[:5].tolist() == [0, 1, 0, 0, 0]
    assert (info["elapsed"], info["choice"], info["alternatives"]) == (1, "stride", {0: "1", 1: "3"})
    steps = [env.step(1), env.step(1)]
    assert [step[1] for step in steps] == rewards
    assert [(*step[2:4], step[4]["elapsed"]) for step in steps] == [(False, False, 3), (True, False, 2)]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_a_truncated_episode_shows_the_choice_that_it_stopped_at(tmp_path):
    env = hamrun.choice_env(program(tmp_path, FLAT, "gymnasium(max_steps=1)"), env=Scripted(observations=[0, 3, 4]))
    env.reset()
    observation, _, terminated, truncated, info = env.step(0)
    assert (terminated, truncated, observation[3], len(info["alternatives"])) == (False, True, 1, 3)


def test_a_varying_list_counts_by_value_under_a_mask(tmp_path):
    inner = Scripted(observations=[0, 1, 2], info={"action_mask": [1, 0, 1]})
    env = hamrun.choice_env(program(tmp_path, FLAT), env=inner)
    assert env.reset()[1]["action_mask"].tolist() == env.action_masks().tolist() == [1, 0, 1]
    assert [env.step(action)[4]["replaced"] for action in (2, 1)] == [False, True]
    assert inner.received[0] == 2 and inner.received[1] != 1


def test_the_observation_tells_machine_states_apart(tmp_path):
    env = hamrun.choice_env(program(tmp_path, "a = Choose(0, 1)\nAct(a + Choose(0, 1))"), env=Scripted)
    seen = {tuple(env.reset()[0])}
    for action in (0, 1):
        env.reset()
        seen.add(tuple(env.step(action)[0]))
    assert len(seen) == 3


def test_threads_take_turns(tmp_path):
    inner = Shifts()
    env = hamrun.choice_env(program(tmp_path, FLAT_TEAM, "pettingzoo()"), env=inner)
    assert env.reset()[1]["effector"] == 0
    steps = [env.step(action) for action in (1, 2, 0)]
    assert [(reward, info["elapsed"], info["effector"]) for _, reward, _, _, info in steps] == [
        (0, 0, 1),
        (0, 0, 2),
        (1, 1, 0),
    ]
    assert inner.received == [{"a": 1, "b": 2}]


def test_limits_are_explained(tmp_path):
    path = program(tmp_path, "Move(Choose(range(TaxiX() + 20)) % 4)", "taxi()")
    with pytest.raises(HamError, match=r"main.ham:3:10: .* make it with actions=2\d or more"):
        hamrun.choice_env(path).reset()
    assert hamrun.choice_env(path, actions=24).reset()[1]["action_mask"].sum() >= 20
    with pytest.raises(HamError, match="no Choose"):
        hamrun.choice_env(program(tmp_path, "Pickup()", "taxi()"))


def test_menus_that_sensors_keep_reshaping_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "wide.ham"
    path.write_text(
        "domain taxi(size=50)\nmachine Top():\n while True:\n  Move(Choose(range(TaxiX(), 60 + TaxiY())) % 4)"
    )
    env = hamrun.choice_env(path, actions=110)
    monkeypatch.setattr(limits, "CACHE_BYTES", 1 << 20)
    with pytest.raises(HamError, match=r"wide\.ham:4:8: the menus .* limit of 1 MB"):
        for seed in range(1000):
            play(env, seed, steps=1)


def go_on(env, steps=25):
    """Plays on, through the ends of episodes."""
    seen = []
    for step in range(steps):
        observation, reward, terminated, truncated, _ = env.step(step % env.action_space.n)
        seen.append((observation.tolist(), reward, terminated))
        if terminated or truncated:
            seen.append(env.reset()[0].tolist())
    return seen


@each_way_to_copy
@pytest.mark.parametrize("name", ["taxi", "keepaway", "frozen-lake", "spread", "lift"])
def test_a_copy_in_mid_episode_goes_on_alike_and_apart(name, duplicate):
    env = hamrun.choice_env(hamrun.shipped_programs()[name])
    env.reset()
    go_on(env, 40)
    twin = duplicate(env)
    assert go_on(twin) == go_on(env)
    assert play(twin, 3) == play(env, 3)


@pytest.mark.parametrize("lend", [False, True])
def test_a_copy_has_its_own_supplied_environment(tmp_path, lend):
    inner = Scripted(observations=[0, 1, 2, 3])
    env = hamrun.choice_env(program(tmp_path, FLAT), env=(lambda: inner) if lend else inner)
    env.reset()
    env.step(1)
    assert copy.deepcopy(env).step(2)[0][:5].tolist() == [0, 0, 1, 0, 0]
    assert inner.received == [1]


def test_an_episode_that_cannot_be_played_again_is_not_copied(tmp_path):
    inner = Scripted(observations=[0, 1, 2], pay=lambda action: np.random.default_rng().random())
    env = hamrun.choice_env(program(tmp_path, FLAT), env=inner)
    env.reset()
    env.step(0)
    with pytest.raises(HamError, match="can be copied only between episodes"):
        copy.deepcopy(env)
    env.step(0)
    assert copy.deepcopy(env).reset()[1]["elapsed"] == 0


@pytest.mark.parametrize("vector", [gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv])
def test_vector_environments_and_their_wrappers(vector):
    make = partial(hamrun.choice_env, hamrun.shipped_programs()["frozen-lake"])
    alone = make()
    envs = DictInfoToList(RecordEpisodeStatistics(vector([make] * 2)))
    observations, infos = envs.reset(seed=0)
    observation, info = alone.reset(seed=1)
    terminated = truncated = False
    while not (terminated or truncated):
        assert observations[1].tolist() == observation.tolist() and infos[1]["alternatives"] == info["alternatives"]
        observations, *_, infos = envs.step(np.array([0, 1]))
        observation, _, terminated, truncated, info = alone.step(1)
    assert "episode" in infos[1]
    envs.close()


def test_a_fraction_is_no_action(tmp_path):
    env = hamrun.choice_env(program(tmp_path, FLAT), env=Scripted)
    env.reset()
    with pytest.raises(HamError, match=r"the action 0\.9 is outside"):
        env.step(0.9)
