"""Choices of reals, on problems whose best values are known."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest

import hamrun
from hamlang.errors import HamError
from hamrun.storage.reader import read_run
from runtime.session import Session
from tests.optional import usable_programs

DOMAIN = """
import hamrun
from tests.optional import usable_programs

class Range(hamrun.Domain):
    def __init__(self, noise: float = 0.0):
        self.noise = noise

    def reset(self, rng):
        self.side, self.rng = int(rng.integers(2)), rng

    @hamrun.sensor
    def Side(self) -> int:
        return self.side

    @hamrun.action
    def Shoot(self, x: float):
        return -((x - (0.31, -0.55)[self.side]) ** 2), True

    @hamrun.action
    def Pair(self, x: float, y: float):
        return -((x - 0.5) ** 2) - (y - x - self.side) ** 2, True

    @hamrun.action
    def Set(self, x: float, y: float, side: int):
        error = self.rng.normal(size=2)[int(x * 1e6) % 2] * self.noise
        return error - (x - 0.123) ** 2 - (y - 45.6) ** 2 / 1e4 - (side != self.side), True

    @hamrun.action
    def Pay(self, x: float):
        return x, True
"""
GAINS = "Set(Choose(low=-1, high=1, name='x', default=0.9), Choose(low=[0], high=100, name='y')[0], {})"
PENDULUM = hamrun.shipped_programs()["pendulum-gains"]


def program(*lines, domain='"range.py"()'):
    Path("range.py").write_text(DOMAIN)
    Path("p.ham").write_text(f"domain {domain}\nmachine Top():\n" + "".join(f"    {line}\n" for line in lines))
    return "p.ham"


@pytest.mark.parametrize("learner", ["decomposed", "hamq", "hamq-int"])
def test_a_real_is_learned_for_each_state_more_finely_than_the_grid(learner):
    run = hamrun.train(program("Shoot(Choose(low=-1, high=1))"), episodes=12_000, learner=learner, select=False)
    assert run.evaluate(20).mean_return > -(0.03**2)  # The nearest points of the grid are 0.05 and 0.06 away.


@pytest.mark.parametrize("choice", ["x, y = Choose(low=0, high=[1, 2])", "x, y = Choose(low=0, high=[Side() + 1, 2])"])
def test_the_reals_of_a_list_are_learned_together(choice):
    run = hamrun.train(program(choice, "Pair(x, y)"), episodes=3000, select=False)
    assert run.evaluate(20).mean_return == 0
    assert not run.rules


def test_a_later_choice_knows_which_real_was_chosen():
    path = program("x = Choose(low=0, high=[1])[0]", "Pair(x, Choose([0.5, 1.5, 0.0, 1.0]))")
    run = hamrun.train(path, episodes=3000, select=False)
    states = [state["values"] for state in run.snapshot.learned.index["machine_states"]]
    assert [{"sensed": None}, [["Choose at {0}, {1}", 4, 0]]] in states
    assert run.evaluate(20).mean_return == 0


@pytest.mark.parametrize("opening", ["given", "given Side()"], ids=["tuned", "picked"])
def test_the_untrained_program_takes_the_clipped_default_or_else_any_real(opening):
    for default, paid in (0.123456789, 0.123456789), (7, 3), (-7, -1):
        path = program(opening, f"Pay(Choose(low=-1, high=3, default={default}))")
        assert hamrun.evaluate(path, 4).mean_return == paid
    paid = hamrun.evaluate(program(opening, "Pay(Choose(low=-1, high=3))"), 1000)
    assert paid.mean_return == pytest.approx(1, abs=0.15)
    assert paid.standard_error == pytest.approx(4 / np.sqrt(12 * 1000), rel=0.2)


def test_sensed_bounds_that_cross_are_a_located_fault():
    with pytest.raises(HamError, match=r"p.ham:3:9: .*'low', 1, is above 'high', 0.5"):
        hamrun.train(program("Pay(Choose(low=Side(), high=0.5))"), episodes=50)


def test_solve_refuses_a_choice_of_reals():
    with pytest.raises(HamError, match=r"p.ham:3:14: a choice of reals"):
        hamrun.solve(program("Move(int(Choose(low=0, high=3)))", domain="taxi()"))


def test_tuned_reals_reach_full_precision_and_a_bound():
    run = hamrun.train(program(GAINS.format("Side()")), episodes=2500)
    assert run.tuned == {"x": pytest.approx(0.123, abs=1e-4), "y": [pytest.approx(45.6, abs=1e-2)]}
    assert run.selection.helped and run.evaluate(5).mean_return > -1e-7
    assert hamrun.train(program("given", "Pay(Choose(low=0, high=3))"), episodes=300).evaluate(2).mean_return == 3


def test_reals_are_tuned_through_noise_while_another_choice_is_learned():
    path = program("given", GAINS.format("Guess()"), domain='"range.py"(noise=0.05)')
    Path(path).write_text(
        Path(path).read_text() + "machine Guess():\n    given after Side()\n    return Choose(0, 1)\n"
    )
    run = hamrun.train(path, episodes=3000, select=False)
    assert run.tuned == {"x": pytest.approx(0.123, abs=0.05), "y": [pytest.approx(45.6, abs=5)]}
    assert run.evaluate(200).mean_return > -0.02


def test_the_learner_random_tunes_nothing():
    run = hamrun.train(program("given", "Pay(Choose(low=0, high=2, default=0))"), episodes=500, learner="random")
    assert not run.tuned and run.log["reward"].mean() == pytest.approx(1, abs=0.1)


TAXI_GAINS = (
    "k = Choose(low=0, high=[1, 1])",
    "while True:",
    "    Move(int(Choose(low=0, high=3.9, default=k[0] * TaxiX())) if k[1] < 0.6 else North)",
    "    if TaxiY() < 5 * k[1]: Putdown()",
)


def test_a_run_resumes_bit_for_bit_within_an_episode_and_a_generation():
    path = program(*TAXI_GAINS, domain="taxi(max_steps=20)")
    whole = hamrun.train(path, steps=4000, select=False, out="whole")
    for steps in 7, 1333, 2500, 4000:
        parts = hamrun.train(path, steps=steps, select=False, out="parts", resume=steps > 7)
    assert not parts.notes and np.array_equal(whole.log, parts.log)
    ours, theirs = (read_run(Path(name)).snapshot.learned for name in ("whole", "parts"))
    assert ours.index["tuned_reals"] == theirs.index["tuned_reals"] and whole.tuned["Top:3"] != [0.5, 0.5]
    assert all(np.array_equal(ours.arrays[name], theirs.arrays[name]) for name in ours.arrays)


def test_without_its_checkpoint_a_search_goes_on_from_what_was_learned():
    run = hamrun.train(program(GAINS.format("Side()")), episodes=800, select=False)
    setup, saved = run.set_up(), type(run.snapshot)(run.snapshot.learned)
    with setup.folder, Session(setup.checked, setup.environment, setup.learner, 0, saved=saved) as session:
        session.run(810, None)
        assert session.take_log().reward.min() > -1e-3


def test_gains_can_be_seen_and_shipped(cli):
    summary = cli(f"train {PENDULUM} --episodes 150 --out run --no-select").stdout
    run = hamrun.load("run")
    assert "with CMA-ES: 150 episodes" in summary
    assert "  values         tuned\n  tuned " in summary
    assert f"pump = {run.tuned['pump']:.6g}" in summary
    assert f"pump={run.tuned['pump']:.4g}" in cli("explain run --steps 1").stdout
    page = hamrun.watch(run, steps=2).html
    assert "catch=0.2," in page and f"catch={run.tuned['catch']:.4g}," in page
    (kp, kd), angle = run.tuned["pd"], 0.01
    action = run.controller().act(np.array([np.cos(angle), np.sin(angle), -0.02], np.float32))
    assert action == pytest.approx([-kp * angle + kd * 0.02], rel=1e-5)


def test_actions_on_a_box_ranges_over_all_of_it():
    path = program("while True: Act(Choose(Actions(), name='torque'))", domain='gymnasium(id="Pendulum-v1")')
    run = hamrun.train(path, steps=400, select=False)
    assert "-1.5 " in hamrun.explain(run, steps=1).text("torque")
    controller, space = run.controller(policy="untrained"), gymnasium.make("Pendulum-v1").action_space
    actions = [controller.act(np.array([1, 0, 0], np.float32)) for _ in range(150)]
    assert all(map(space.contains, actions)) and (np.min(actions), np.max(actions)) == (-2, 2)
    assert len(np.unique(actions)) == 9  # With tiles there is no finer pick.


def test_a_team_chooses_reals():
    domain = 'pettingzoo(env="mpe2.simple_spread_v4", N=2, continuous_actions=True)'
    path = program("given", "parallel agent in Effectors():", "    while True: Act(Choose(Actions()))", domain=domain)
    run = hamrun.train(path, steps=100, select=False)
    assert "[1] Top:5" in str(hamrun.explain(run, steps=1)) and "[4] = 0.75" in str(hamrun.explain(run, steps=1))


def test_choice_env_offers_every_real_as_picks_from_its_grid():
    env = hamrun.choice_env(program("given", "Pay(Choose(low=0, high=8, name='x'))"))
    assert env.reset(seed=0)[1]["alternatives"] == {n: str(n) for n in range(9)}
    assert env.step(3)[4]["alternatives"][6] == "+0.222"
    assert env.step(6)[1:3] == (pytest.approx(3 + 2 / 9), True)


@pytest.mark.parametrize(("name", "mark"), [("cartpole-ahead", 500), ("mountain-car-fuel", 93), ("lander", 250)])
def test_a_shipped_controller_falls_short_until_it_is_tuned(name, mark):
    run = hamrun.train(usable_programs().get(name) or pytest.skip("it needs Box2D"), seed=1)
    assert run.evaluate(20, policy="untrained").mean_return < mark <= run.evaluate(20).mean_return
