"""What each installed learner must do so that nothing is lost."""

from importlib.metadata import entry_points
from pathlib import Path

import pytest

import hamrun
from hamrun.playing.player import open_player
from runtime.setup import Budget

LEARNERS = sorted(point.name for point in entry_points(group="hamrun.learners") if point.module.startswith("runtime."))
WITH_VALUES = [name for name in LEARNERS if name not in ("random", "mbpi-hand-coded")]
SMALL_BATCHES = {"batch": 2, "updates": 500, "reward_updates": 500, "termination_updates": 500}

JACKPOT = """
import hamrun

class Jackpot(hamrun.Domain):
    def reset(self, random): ...

    @hamrun.action
    def Pull(self, lever: int):
        return 1e308 * lever, True
"""


def differences(found, expected):
    return [name for name, array in expected.items() if found[name].tobytes() != array.tobytes()]


def quick(program, learner):
    """Overrides that make a batch learner work early, and briefly."""
    options = hamrun.train(program, steps=1, learner=learner).settings.options
    return {f"learner.{name}": value for name, value in SMALL_BATCHES.items() if f"learner.{name}" in options}


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("name", ["taxi", "gather", "keepaway"])
def test_a_resumed_run_equals_the_unbroken_one(name, learner):
    program = hamrun.shipped_programs()[name]
    settings = {"seed": 3, "learner": learner, "overrides": quick(program, learner) | {"domain.max_steps": 90}}
    whole = hamrun.train(program, steps=800, **settings)
    hamrun.train(program, steps=401, out="parts", **settings)
    parts = hamrun.train(program, steps=800, out="parts", resume=True)
    assert parts.log[["steps", "ending"]].tolist() == whole.log[["steps", "ending"]].tolist()
    assert parts.log["reward"] == pytest.approx(whole.log["reward"], rel=1e-11)  # The log keeps 12 digits.
    assert parts.rules == whole.rules
    assert parts.snapshot.learned.index == whole.snapshot.learned.index
    assert differences(parts.snapshot.learned.arrays, whole.snapshot.learned.arrays) == []
    assert parts.snapshot.checkpoint.index == whole.snapshot.checkpoint.index
    # Some integer arrays end in scratch space. The floats hold the state of play.
    reals = {key: array for key, array in whole.snapshot.checkpoint.arrays.items() if array.dtype.kind in "fc"}
    assert reals
    assert differences(parts.snapshot.checkpoint.arrays, reals) == []


@pytest.mark.parametrize("learner", WITH_VALUES)
@pytest.mark.parametrize("given", ["", "given tiles(0.5, low=0, high=1, bins=1)"])
def test_values_that_overflow_stop_the_run_and_are_not_saved(cli, learner, given):
    Path("jackpot.py").write_text(JACKPOT)
    Path("main.ham").write_text(f'domain "jackpot.py"()\nmachine Top():\n {given}\n Pull(Choose(1, -1))')
    errors = cli(f"main.ham --learner {learner} --episodes 300 --out run", 1).stderr
    assert "diverged; lower learner." in errors
    assert not Path("run").exists()


@pytest.mark.parametrize("learner", WITH_VALUES)
@pytest.mark.parametrize("unit", [1e-12, 1.0, 1e8])
def test_a_default_wins_a_tie_and_loses_to_better_in_any_unit_of_reward(learner, unit, capsys):
    Path("jackpot.py").write_text(JACKPOT.replace("1e308 * lever", f"print(lever) or {unit} * (1 + (lever == 9))"))

    def frozen_levers(alternatives, epsilon):
        Path("main.ham").write_text(f'domain "jackpot.py"()\nmachine Top():\n Pull(Choose({alternatives}, default=2))')
        overrides = quick("main.ham", learner) | {"learner.epsilon": epsilon}
        run = hamrun.train("main.ham", learner=learner, episodes=100, overrides=overrides)
        capsys.readouterr()
        run.evaluate(20)
        return set(capsys.readouterr().out.split())

    assert frozen_levers("1, 2, 3", epsilon=0) == {"2"}
    assert frozen_levers("1, 2, 9", epsilon=0.5) == {"9"}


@pytest.mark.parametrize("learner", WITH_VALUES)
def test_a_full_table_is_refused_at_the_choice(learner):
    run = hamrun.train("taxi.ham", steps=1, learner=learner)
    with open_player(run.set_up(), 0, None, frozen=False) as player:
        player.session.policy.state.q.size = 4 << 30
        with pytest.raises(hamrun.HamError, match=r"taxi\.ham:\d+:\d+: the learned values have outgrown .* 4 GB"):
            list(player.slices(Budget(episodes=5)))
