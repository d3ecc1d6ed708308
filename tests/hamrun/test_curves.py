import sys
from pathlib import Path

import numpy as np
import pytest

import hamrun
from hamrun.analysis import statistics
from hamrun.analysis.curves import Curve, band_of, curve_of
from hamrun.storage.record import LOG_ROW

LOG = np.array([(2, 1.0, 0), (3, 3.0, 0), (12, 5.0, 0), (1, 9.0, 0)], LOG_ROW)  # They end at steps 2, 5, 17 and 18.


def test_points_average_the_episodes_that_end_in_their_stretch():
    assert curve_of(LOG, 2) == Curve([2, 4], [5, 18], [2.0, 7.0])
    assert curve_of(LOG, 50) == Curve([1, 2, 3, 4], [2, 5, 17, 18], [1.0, 3.0, 5.0, 9.0])
    assert curve_of(LOG, 4, steps=20) == Curve([2, 4], [5, 20], [2.0, 7.0])
    assert curve_of(LOG, 2, steps=10) == Curve([2, 3], [5, 10], [2.0, 3.0])  # The longest runs past the end.


@pytest.mark.parametrize(("long", "chance", "steps"), [(5000, 0.1, 50_000), (1000, 0.1, 20_000), (200, 0.5, 10_000)])
def test_the_last_point_favours_neither_short_episodes_nor_long_ones(long, chance, steps):
    random, finals = np.random.default_rng(0), []
    for _ in range(1500):
        log = np.zeros(500, LOG_ROW)
        log["reward"] = log["steps"] = np.where(random.random(500) < chance, long, 1)
        finals.append(curve_of(log, 50, steps).returns[-1])
    assert np.mean(finals) == pytest.approx(chance * long + 1 - chance, rel=0.2)


def test_a_band_covers_what_all_its_curves_do():
    band = band_of("", [Curve([1, 2, 3], [10, 20, 30], [0, 2, 4]), Curve([1, 2], [15, 25], [10, 20])], "steps")
    assert (band.x[0], band.x[-1]) == (15, 25)
    assert band.mean[[0, -1]].tolist() == [(1 + 10) / 2, (3 + 20) / 2]
    assert (band.low[0], band.high[0]) == (1, 10)  # Of two seeds, a quarter of the resamples hold only the worse.


def test_intervals_agree_with_the_normal_theory_on_a_large_sample():
    sample, other = np.random.default_rng(0).normal(5, 2, (2, 400))
    margin = 1.96 * sample.std() / 20
    mean, lead = statistics.mean(sample), statistics.lead(sample, other)
    assert (mean.low, mean.high) == pytest.approx((sample.mean() - margin, sample.mean() + margin), abs=0.015)
    assert lead.high - lead.low == pytest.approx(2 * 1.96 * np.hypot(sample.std(), other.std()) / 20, rel=0.05)


def test_the_interquartile_mean_ignores_the_extremes():
    assert statistics.interquartile_mean([-900, 0, 1, 2, 3, 4, 5, 70]).value == 2.5
    assert statistics.mean([3]) == statistics.Interval(3, None, None)


def test_runs_that_differ_only_in_their_seed_make_one_curve():
    runs = [
        hamrun.train("taxi.ham", episodes=40, seed=seed, overrides={"learner.alpha": alpha})
        for seed, alpha in ((0, 0.5), (1, 0.5), (0, 0.25))
    ]
    [axes] = hamrun.plot(runs, points=4).axes
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert labels == ["taxi.ham, decomposed, alpha=0.5 (2 runs)", "taxi.ham, decomposed, alpha=0.25"]
    expected = np.mean([run.log["reward"].reshape(4, 10) for run in runs[:2]], axis=(0, 2))
    assert axes.lines[0].get_ydata() == pytest.approx(expected)


def test_hours_are_simulated_ones():
    run = hamrun.train(hamrun.shipped_programs()["keepaway-random"], steps=3600)
    assert run.plot(x="hours", points=2).axes[0].lines[0].get_xdata() == pytest.approx([0.05, 0.1])


def test_frozen_evaluations_can_be_plotted():
    run = hamrun.train("taxi.ham", episodes=20, evaluate_every=10, evaluate_episodes=2)
    expected = [[point.episode, point.mean_return] for point in run.evaluations]
    assert run.plot(frozen=True).axes[0].lines[0].get_xydata().tolist() == expected


def test_the_command_writes_pictures_and_nothing_else(cli, folder):
    cli("plot run --x steps --out new/curve.svg")
    assert "<svg" in Path("new/curve.svg").read_text()
    assert "use .png" in cli("plot run --out taxi.ham", 1).stderr
    assert "no length in time" in cli("plot run --x hours", 1).stderr
    assert "--evaluate-every" in cli("plot run --frozen", 1).stderr


def test_a_run_and_its_rules_give_frames_and_html(trained, folder):
    import pandas

    assert trained.to_frame().equals(pandas.read_csv(folder / "episodes.csv", dtype={"return": float}))
    assert trained.rules.to_frame()["hits"].tolist() == [rule.general.hits for rule in trained.rules]
    assert "Top &gt; Get" in trained.rules._repr_html_()
    assert "data:image/png" in trained._repr_html_()


def test_a_missing_package_names_its_extra(trained, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(hamrun.HamError, match=r"hamrun\[frames\]"):
        trained.to_frame()
