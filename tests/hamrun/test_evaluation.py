import json
import statistics
from pathlib import Path

import pytest

import hamrun


def test_a_program_plays_its_defaults(cli):
    # A move costs 1, and putting down nobody costs 10.
    Path("p.ham").write_text(
        "domain taxi(max_steps=4)\nmachine Top():\n    while True:\n"
        "        if Choose(True, False, default=True):\n            Move(North)\n        else:\n            Putdown()\n"
    )
    report = json.loads(cli("eval p.ham --episodes 7 --json").stdout)
    assert [report[key] for key in ("episodes", "mean_return", "mean_steps", "truncated")] == [7, -4, 4, 7]


def test_training_beats_choosing_at_random():
    run = hamrun.train("taxi.ham", episodes=10_000, seed=1)
    assert run.evaluate(300).mean_return > -10 > hamrun.evaluate("taxi.ham", 300).mean_return


def test_the_standard_error_matches_the_spread_over_seeds(trained):
    evaluations = [trained.evaluate(50, seed=seed) for seed in range(20)]
    spread = statistics.stdev(evaluation.mean_return for evaluation in evaluations)
    assert statistics.mean(evaluation.standard_error for evaluation in evaluations) == pytest.approx(spread, rel=0.5)
    assert trained.evaluate(1).standard_error is None


def test_evaluating_changes_nothing_and_a_saved_run_plays_the_same(cli, trained, folder, contents):
    before = contents(folder)
    report = json.loads(cli("eval run --episodes 20 --seed 5 --json").stdout)
    assert report["mean_return"] == trained.evaluate(20, seed=5).mean_return == trained.evaluate(20, seed=5).mean_return
    assert contents(folder) == before


def test_keepaway_plays_on_another_pitch_but_not_with_another_team():
    run = hamrun.train(hamrun.shipped_programs()["keepaway"], steps=300)
    wider = run.evaluate(3, overrides={"domain.size": 25})
    assert wider.mean_steps != run.evaluate(3).mean_steps
    assert "domain.size was 20" in wider.notes[0]
    with pytest.raises(hamrun.HamError, match="the number of effectors was 3 and is now 4"):
        run.evaluate(overrides={"domain.keepers": 4})
    with pytest.raises(hamrun.HamError, match=r"learner\.share was True and is now False"):
        run.evaluate(overrides={"learner.share": False})


def test_the_last_weights_can_be_played_but_not_a_mean_that_was_never_kept():
    program, last = hamrun.shipped_programs()["keepaway"], {"learner.averaging": False}
    averaged, plain = hamrun.train(program, steps=3000), hamrun.train(program, steps=3000, overrides=last)
    assert averaged.evaluate(20, overrides=last).mean_return == plain.evaluate(20).mean_return
    assert averaged.evaluate(20).mean_return != plain.evaluate(20).mean_return
    with pytest.raises(hamrun.HamError, match="averaging was False and is now True"):
        plain.evaluate(overrides={"learner.averaging": True})


def test_a_const_may_change_only_if_no_machine_reads_it():
    Path("p.ham").write_text(
        "const LIMIT = 2\nconst BASE = 0\nconst WAY = BASE + 1\ndomain taxi(max_steps=LIMIT)\n"
        "machine Top():\n    while True:\n        Move(Choose(0, WAY))\n"
    )
    run = hamrun.train("p.ham", episodes=5)
    assert run.evaluate(3, overrides={"LIMIT": 6}).mean_steps == 6
    with pytest.raises(hamrun.HamError, match="WAY was 1 and is now 2"):
        run.evaluate(overrides={"BASE": 1})
