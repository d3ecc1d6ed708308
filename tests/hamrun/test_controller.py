import gymnasium
import pytest
from mpe2 import simple_spread_v4

import hamrun
from hamrun import HamError
from runtime import limits
from tests.own_problems import FLAT, FLAT_TEAM, Scripted, Shifts, program


def noting_seeds(env):
    """The seeds of its resets, so that a loop can play the episodes that `evaluate` did."""
    seeds, reset = [], env.reset
    env.reset = lambda seed=None: seeds.append(seed) or reset(seed=seed)
    return seeds


@pytest.mark.parametrize(
    ("example", "name"), [("frozen-lake", "FrozenLake8x8-v1"), ("acrobot", "Acrobot-v1"), (None, "Taxi-v4")]
)
def test_a_gymnasium_loop_gets_the_returns_of_evaluate(tmp_path, example, name):
    env = gymnasium.Wrapper(gymnasium.make(name))
    run = hamrun.train(hamrun.shipped_programs()[example] if example else program(tmp_path, FLAT), env=env, steps=3000)
    seeds = noting_seeds(env)
    evaluation, controller, total, steps = run.evaluate(6, seed=4), run.controller(seed=4), 0, 0
    for seed in list(seeds):
        (observation, info), over = env.reset(seed=seed), False
        controller.reset()
        while not over:
            observation, reward, terminated, truncated, info = env.step(controller.act(observation, info))
            total, steps, over = total + reward, steps + 1, terminated or truncated
    assert (total / 6, steps / 6) == pytest.approx((evaluation.mean_return, evaluation.mean_steps))


@pytest.mark.parametrize("make", [Shifts, lambda: simple_spread_v4.parallel_env(N=2)])
@pytest.mark.parametrize("tell_agents", [False, True])
def test_a_pettingzoo_loop_gets_the_returns_of_evaluate(tmp_path, make, tell_agents):
    env = make()
    path = program(tmp_path, FLAT_TEAM, "pettingzoo()") if make is Shifts else hamrun.shipped_programs()["spread"]
    run, seeds = hamrun.train(path, env=lambda **options: env, episodes=4), noting_seeds(env)
    evaluation, controller, total = run.evaluate(3), run.controller(), 0
    for seed in list(seeds):
        observations, infos = env.reset(seed=seed)
        controller.reset()
        while env.agents:
            actions = controller.act(observations, infos, env.agents if tell_agents else None)
            assert set(actions) == set(env.agents if tell_agents else observations)
            observations, rewards, _, _, infos = env.step({agent: actions[agent] for agent in env.agents})
            total += sum(rewards.values())
    assert total / 3 == pytest.approx(evaluation.mean_return)


def test_reset_starts_the_program_again_and_its_end_is_reported(tmp_path):
    controller = hamrun.train(program(tmp_path, "Act(2)\nAct(Obs())"), env=Scripted, episodes=1).controller()
    for _ in range(2):
        assert controller.act(0) == 2
        controller.reset()
        assert [controller.act(0), controller.act(1)] == [2, 1]
        for _ in range(2):
            with pytest.raises(hamrun.ProgramReturned):
                controller.act(0)
        controller.reset()


def test_a_forgotten_info_is_pointed_out(tmp_path, caplog):
    run = hamrun.train(program(tmp_path, FLAT, 'gymnasium(id="Taxi-v4")'), episodes=1)
    run.controller().act(0)
    assert "act() got no info" in caplog.text


def test_misuse(tmp_path, trained):
    with pytest.raises(HamError, match="needs the domain gymnasium or pettingzoo"):
        trained.controller()
    controller = hamrun.train(program(tmp_path, FLAT), env=Scripted, episodes=1).controller()
    with pytest.raises(HamError, match="does not fit its space"):
        controller.act((0, {}))


def test_a_controller_is_held_to_the_limit_on_memory(tmp_path, monkeypatch):
    controller = hamrun.train(program(tmp_path, FLAT), env=gymnasium.make("Taxi-v4"), steps=10).controller()
    controller.act(0)
    monkeypatch.setattr(limits, "CACHE_BYTES", 0)
    with pytest.raises(HamError, match="outgrown the cache's limit"):
        for state in range(100):
            controller.act(state)
