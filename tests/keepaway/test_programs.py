from statistics import fmean

import pytest

import hamrun
from benchmarks.keepaway_calibration import ON_THE_SERVER, matches, measure

FOUR_V_THREE = {"domain.keepers": 4, "domain.takers": 3, "domain.size": 25}
LEARNING_ARMS = {
    "Option": ("keepaway-options", None, {"learner.team": "independent"}),
    "concurrent-Option": ("keepaway-options", None, {}),
    "concurrent-HAMQ": ("keepaway-authors", "hamq", {}),
    "concurrent-HAMQ-INT": ("keepaway-authors", None, {}),
}


@pytest.mark.parametrize("row", ON_THE_SERVER, ids=lambda row: f"{row.program}-{row.game[0]}")
def test_a_fixed_policy_does_as_it_did_on_the_real_server(row):
    evaluation, share_out = measure(row, episodes=1000)
    assert matches(row, evaluation.mean_return, share_out)


@pytest.mark.parametrize("overrides", [{}, FOUR_V_THREE], ids=["3v2", "4v3"])
@pytest.mark.parametrize("arm", LEARNING_ARMS)
def test_each_of_the_slides_arms_learns(arm, overrides):
    name, learner, settings = LEARNING_ARMS[arm]
    program = hamrun.shipped_programs()[name]
    before = hamrun.evaluate(program, 300, overrides=overrides)
    # A run of the HAMQ arms takes off at an hour that is a matter of luck, so the bar is for the mean of three.
    training = {"learner": learner, "steps": 300_000, "overrides": overrides | settings}
    afters = [hamrun.train(program, seed=seed, **training).evaluate(episodes=300) for seed in range(3)]
    gains = [after.mean_return - before.mean_return for after in afters]
    assert min(gains) > 0
    assert fmean(gains) > 4 * (before.standard_error + fmean(after.standard_error for after in afters))
