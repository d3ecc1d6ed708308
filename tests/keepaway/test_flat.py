import subprocess
import sys

import gymnasium
import numpy as np
import pettingzoo
import pytest
import supersuit
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import hamrun
from keepaway import flat
from tests.copying import each_way_to_copy
from tests.own_problems import FLAT_TEAM, program

pytestmark = pytest.mark.filterwarnings("error")


def test_the_checkers_pass():
    check_env(gymnasium.make("keepaway.flat:Keepaway-v0").unwrapped)
    parallel_api_test(pettingzoo.make("parallel", "Keepaway-v0"), num_cycles=300)
    parallel_seed_test(flat.parallel_env)


def test_a_program_can_name_it_by_its_registered_id(tmp_path):
    run = hamrun.train(
        program(tmp_path, FLAT_TEAM.replace("Act(Choose(Actions()))", "Act(4)"), 'pettingzoo(env="Keepaway-v0")'),
        episodes=1,
    )
    assert run.log["reward"][0] == pytest.approx(run.steps / 10)


@pytest.mark.parametrize(("keepers", "takers", "features"), [(3, 2, 13), (4, 3, 19)])
def test_the_spaces_are_the_benchmarks(keepers, takers, features):
    env = gymnasium.make("keepaway.flat:Keepaway-v0", keepers=keepers, takers=takers)
    assert (env.observation_space.shape, env.action_space.n) == ((features,), keepers)


def holder_episode(env, seed):
    total, over = 0, False
    env.reset(seed=seed)
    while not over:
        _, reward, over, _, _ = env.step(0)
        total += reward
    return total


def keepers_episode(env, seed):
    total, (observations, _) = 0, env.reset(seed=seed)
    while env.agents:
        assert all(observations[agent] in env.observation_space(agent) for agent in env.agents)
        actions = {agent: 0 if seen[-3] else 3 if seen[-2] else 4 for agent, seen in observations.items()}
        observations, rewards, *_ = env.step(actions)
        total += sum(rewards.values())
    return total


@pytest.mark.parametrize(
    ("make", "episode"), [(lambda: gymnasium.make("Keepaway-v0"), holder_episode), (flat.parallel_env, keepers_episode)]
)
def test_always_holding_lasts_as_long_as_the_program_that_does(make, episode):
    expected, env = hamrun.evaluate(hamrun.shipped_programs()["keepaway-always-hold"], 2000), make()
    returns = [episode(env, seed) for seed in range(100)]
    assert np.mean(returns) == pytest.approx(
        expected.mean_return, abs=0.3 * np.std(returns) + 3 * expected.standard_error
    )


@each_way_to_copy
def test_a_copy_of_the_holder_goes_on_alike_and_apart(duplicate):
    env = gymnasium.make("Keepaway-v0", keepers=4, takers=3).unwrapped
    holder_episode(env, None)
    env.reset()
    env.step(0)
    twin = duplicate(env)
    assert twin.step(1)[0].tolist() == env.step(1)[0].tolist()
    assert holder_episode(twin, None) == holder_episode(env, None)


@each_way_to_copy
def test_a_copy_of_the_keepers_goes_on_alike_and_apart(duplicate):
    def step(env):
        return env.step(dict.fromkeys(env.agents, 3))[0]["keeper_1"].tolist()

    env = flat.parallel_env()
    env.reset()
    step(env)
    twin = duplicate(env)
    assert [step(twin) for _ in range(5)] == [step(env) for _ in range(5)]
    assert keepers_episode(twin, None) == keepers_episode(env, None)


def test_supersuit_runs_copies_that_each_play_their_own_game():
    keepers = supersuit.pettingzoo_env_to_vec_env_v1(flat.parallel_env())
    envs = supersuit.concat_vec_envs_v1(keepers, 2, base_class="gymnasium")
    holders = supersuit.gym_vec_env_v0(gymnasium.make("Keepaway-v0"), 2)
    for first, second in np.split(envs.reset()[0], 2), holders.reset()[0]:
        assert first.tolist() != second.tolist()
    alone = flat.parallel_env()
    envs.reset(seed=0)
    alone.reset(seed=1)
    expected = alone.step(dict.fromkeys(alone.agents, 4))[0]
    assert envs.step(np.full(6, 4))[0][3:].tolist() == [seen.tolist() for seen in expected.values()]


def test_supersuit_can_skip_cycles():
    env = supersuit.frame_skip_v0(flat.parallel_env(), 3)
    env.reset(seed=0)
    assert sum(env.step(dict.fromkeys(env.agents, 4))[1].values()) == pytest.approx(0.3)


def test_a_pettingzoo_with_no_registry_breaks_only_ids(tmp_path):
    path = program(tmp_path, FLAT_TEAM, 'pettingzoo(env="Keepaway-v0")')
    code = f"""
import gymnasium, hamrun, pettingzoo
del pettingzoo.register, pettingzoo.make
gymnasium.make("keepaway.flat:Keepaway-v0").reset()
from hamrun.cli import main
main(["check", {str(path)!r}])
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "has no registry" in result.stderr and "Traceback" not in result.stderr
