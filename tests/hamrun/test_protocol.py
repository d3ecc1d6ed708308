"""Evaluating in the course of training."""

import os
import signal
from pathlib import Path

import pytest

import hamrun
from hamrun.training import evaluations

EVERY = {"evaluate_every": 20, "evaluate_episodes": 5}
LEARNERS = pytest.mark.parametrize(
    "settings", [{}, {"learner": "random"}, {"learner": "replay", "overrides": {"learner.batch": 20}}], ids=str
)


@LEARNERS
def test_evaluations_leave_training_as_it_was(settings):
    plain, watched = (hamrun.train("taxi.ham", episodes=70, **settings, **extra) for extra in ({}, EVERY))
    assert watched.log.tolist() == plain.log.tolist()
    assert [point.episode for point in watched.evaluations] == [20, 40, 60]


@LEARNERS
def test_a_point_is_what_a_run_of_that_length_evaluates_to(settings):
    point = hamrun.train("taxi.ham", episodes=50, seed=3, **settings, **EVERY).evaluations[1]
    shorter = hamrun.train("taxi.ham", episodes=40, seed=3, **settings)
    assert (point.step, point.mean_return) == (shorter.steps, shorter.evaluate(5, seed=3, policy="greedy").mean_return)


@pytest.mark.parametrize("stop", ["--episodes 20", "--episodes 33", "--steps 2600"])
def test_a_resumed_run_writes_the_same_file(cli, stop):
    train = "train taxi.ham --json --evaluate-every 20 --evaluate-episodes 1"
    cli(f"{train} --episodes 60 --out whole")
    cli(f"{train} {stop} --out parts")
    cli("train parts --resume --episodes 60 --json")
    text = Path("whole/evaluations.csv").read_text()
    assert Path("parts/evaluations.csv").read_text() == text
    assert [line.split(",")[0] for line in text.splitlines()] == ["episode", "20", "40", "60"]
    assert hamrun.load("parts").evaluations[0].standard_error is None


def test_an_interrupted_evaluation_is_made_up_for(monkeypatch):
    def interrupted(*arguments, play=evaluations.play_frozen):
        os.kill(os.getpid(), signal.SIGINT)
        return play(*arguments)

    with monkeypatch.context() as patch, pytest.raises(hamrun.Interrupted) as stopped:
        patch.setattr(evaluations, "play_frozen", interrupted)
        hamrun.train("taxi.ham", episodes=40, out="run", **EVERY)
    assert (stopped.value.run.episodes, stopped.value.run.evaluations) == (20, ())
    assert hamrun.train("run", resume=True).evaluations == hamrun.train("taxi.ham", episodes=40, **EVERY).evaluations


def test_a_run_can_take_up_evaluations_when_it_resumes(cli, folder):
    assert "3 in evaluations.csv" in cli("train run --resume --episodes 400 --evaluate-every 40").output
    assert [point.episode for point in hamrun.load(folder).evaluations] == [320, 360, 400]


def test_an_edited_file_is_refused(cli):
    hamrun.train("taxi.ham", episodes=20, out="run", **EVERY)
    Path("run/evaluations.csv").write_text("episode\n")
    assert "evaluations.csv: is cut short" in cli("eval run", status=1).output


@pytest.mark.parametrize("settings", [{"evaluate_every": 0}, {"evaluate_episodes": 5}])
def test_a_bad_protocol_is_refused(settings):
    with pytest.raises(hamrun.HamError, match=r"evaluate.every"):
        hamrun.train("taxi.ham", **settings)
