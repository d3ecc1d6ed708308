"""The program that the README starts with must really learn. Untrained, it holds the ball for about 5 s."""

from statistics import fmean

import hamrun


def test_two_hours_of_keepaway_teach_it_to_hold_the_ball():
    runs = [hamrun.train(hamrun.shipped_programs()["keepaway"], steps=72_000, seed=seed) for seed in range(3)]
    assert fmean(run.evaluate(20).mean_return for run in runs) > 30
