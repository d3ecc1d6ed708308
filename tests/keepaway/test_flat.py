import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import hamrun
from keepaway import flat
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
