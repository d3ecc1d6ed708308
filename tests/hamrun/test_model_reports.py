"""The paper's task from the command line: its model's report, and resuming from saved experience."""

import json

import pytest

import hamrun

PROGRAM = hamrun.shipped_programs()["keepaway-mbpi"]


@pytest.fixture(scope="module")
def learned():
    return hamrun.train(PROGRAM, episodes=100, seed=1)


def test_two_batches_hold_far_longer_than_random(learned):
    assert learned.evaluate(20).mean_return > 2 * hamrun.evaluate(PROGRAM, 100).mean_return


def test_the_report_has_a_row_for_each_choice(cli, learned):
    learned.save("run")
    rows = {row["choice"]: row for row in json.loads(cli("model run --json").output)}
    hold, near, far = (rows[f"ball={choice}"] for choice in ("Hold()", "Pass(1)", "Pass(2)"))
    assert 0 < hold["tested"] < hold["recorded"]
    assert hold["T1"] < 1.05 < near["T1"]  # Nobody runs further than this in the one cycle of a Hold.
    assert hold["ball"] < near["ball"] < far["ball"] < 6
    header, first, *_ = cli("model run").output.splitlines()
    assert header.split() == list(hold)
    assert first.split()[:2] == ["ball=Hold()", f"{hold['recorded']:,}"]


@pytest.mark.parametrize("learner", ["mbpi", "replay", "mbpi-hand-coded"])
def test_a_resumed_run_equals_the_unbroken_one(learner):
    settings = {"learner": learner, "overrides": {"learner.batch": 5}}
    hamrun.train(PROGRAM, steps=400, out="run", **settings)
    resumed, whole = hamrun.train("run", episodes=15, resume=True), hamrun.train(PROGRAM, episodes=15, **settings)
    assert resumed.log["steps"].tolist() == whole.log["steps"].tolist()
    assert resumed.snapshot.learned.index["model_report"] == whole.snapshot.learned.index["model_report"]


def test_before_the_first_batch_there_are_dashes(cli):
    cli("train taxi.ham --learner mbpi --episodes 3 --out run --json")
    lines = cli("model run").output.splitlines()
    assert lines[1].split()[-6:] == ["0", *"-----"]


def test_a_learner_with_no_model_says_so(cli, folder):
    assert "decomposed has no model to report on" in cli("model run", status=1).output
