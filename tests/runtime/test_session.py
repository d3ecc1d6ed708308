"""Whole runs of the shipped programs: the published curves, and what a seed and a snapshot promise."""

from pathlib import Path

import numpy as np
import pytest

import hamlang
from runtime.saving.snapshot import Snapshot
from runtime.session import Session
from runtime.setup import set_up

PROGRAMS = Path(__file__).parents[2] / "programs"
TAXI_OPTIMUM = 3.954575


def setup_of(program, learner, **options):
    overrides = {f"learner.{name.rstrip('_')}": value for name, value in options.items()}
    return set_up(hamlang.load(PROGRAMS / program), learner, overrides)


def session_of(setup, seed=0, **keywords):
    return Session(setup.checked, setup.environment, setup.learner, seed, **keywords)


def mean_sum(setup, seeds):
    """Of the returns of the first 4,096 episodes."""
    sums = []
    for seed in range(seeds):
        session = session_of(setup, seed)
        session.run(4096, None)
        sums.append(session.take_log().reward.sum())
    return np.mean(sums)


@pytest.mark.parametrize(("learner", "published"), [("hamq-int", -57_213), ("hamq", -123_991)])
def test_the_authors_taxi_curves(learner, published):
    assert mean_sum(setup_of("taxi-authors.ham", learner), 50) == pytest.approx(published, rel=0.05)


def test_the_authors_maxq_q_curve():
    assert mean_sum(setup_of("taxi-maxq.ham", "maxq-q"), 3) == pytest.approx(-135_235, rel=0.1)


def regret(learner, **options):
    return TAXI_OPTIMUM * 4096 - mean_sum(setup_of("taxi-tuned.ham", learner, **options), 5)


def test_planning_on_taxi_has_a_tenth_of_the_published_regret():
    assert regret("decomposed") < 7_300


def test_decomposing_taxi_halves_the_regret_and_ends_at_the_optimum():
    assert regret("decomposed", alpha=0.125, lambda_=0, epsilon=0.01) < regret("hamq-int", epsilon=0.01) / 2
    setup = setup_of("taxi-tuned.ham", "decomposed", alpha_halflife=5_000, epsilon=0.1)
    session = session_of(setup)
    session.run(60_000, None)
    player = session_of(setup, saved=session.snapshot(), frozen=True)
    player.run(40_000, None)
    assert player.take_log().reward.mean() == pytest.approx(TAXI_OPTIMUM, abs=0.15)


@pytest.mark.parametrize(
    ("program", "learner", "options"),
    [
        ("taxi.ham", "random", {}),
        ("taxi.ham", "hamq", {"lambda_": 0.7}),
        ("taxi.ham", "hamq-int", {"rules": "seen"}),
        ("taxi-tuned.ham", "decomposed", {"lambda_": 0.7, "gamma": 0.99}),
        ("taxi-tuned.ham", "decomposed", {}),
        ("taxi.ham", "decomposed", {}),
        ("taxi-maxq.ham", "maxq-q", {}),
        ("gather.ham", "decomposed", {}),
        ("gather.ham", "maxq-0", {}),
        ("keepaway.ham", "decomposed", {}),
        ("keepaway-authors.ham", "hamq-int", {"team": "independent"}),
    ],
)
def test_a_cache_that_starts_cold_at_any_step_changes_nothing(program, learner, options):
    """A resumed session has the learned values but an empty cache, so this is also what `--resume` relies on."""
    setup = setup_of(program, learner, **options)
    unbroken = session_of(setup)
    unbroken.run(None, 3000)
    logs, rules, saved = [], [], None
    for steps in (1, 130, 777, 778, 2001, 3000):
        session = session_of(setup, saved=saved)
        session.run(None, steps)
        logs, rules, saved = logs + session.take_log().tolist(), session.rules(rules), session.snapshot()
    assert logs == unbroken.take_log().tolist()
    assert rules == unbroken.rules()
    assert _learned(saved) == _learned(unbroken.snapshot())


def _learned(snapshot: Snapshot):
    return {name: array.tobytes() for name, array in snapshot.learned.arrays.items()}


def test_two_sessions_in_one_process_share_nothing():
    setup = setup_of("taxi.ham", "hamq-int")
    alone, first, second = session_of(setup), session_of(setup), session_of(setup, seed=1)
    alone.run(200, None)
    for episodes in range(1, 201):
        first.run(episodes, None)
        second.run(episodes, None)
    assert alone.take_log().tolist() == first.take_log().tolist() != second.take_log().tolist()


def test_a_state_that_no_choice_sees_takes_no_memory():
    session = session_of(setup_of("gather.ham", "decomposed"))
    session.run(None, 500)
    assert session.engine.numbering.keys.count > 0
    assert session.engine.numbering.states.count == 0
