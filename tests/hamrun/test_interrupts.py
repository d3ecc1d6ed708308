import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import hamrun
from runtime.learners.contract import Diverged

ENDLESS = "domain taxi(max_steps=10**15)\nmachine Top():\n    while True:\n        Move(Choose(North, South))\n"
EAGER_CHECKPOINTS = """
from hamrun.training import loop as training
from hamrun.cli import main
training.CHECKPOINT_SECONDS = (0, 0)
main()
"""


def start_training(program):
    """A process that has written its second checkpoint, and goes on writing them."""
    arguments = [program, "--out", "run", "--steps", str(10**15)]
    process = subprocess.Popen(
        [sys.executable, "-c", EAGER_CHECKPOINTS, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    manifest = Path("run/run.json")
    while process.poll() is None and not (manifest.exists() and json.loads(manifest.read_text())["checkpoint"] > 1):
        time.sleep(0.01)
    return process


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_inside_an_endless_episode_leaves_a_run_that_resumes(number):
    Path("endless.ham").write_text(ENDLESS)
    process = start_training("endless.ham")
    process.send_signal(number)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert "hamrun train run --resume" in output
    assert "Traceback" not in errors
    steps = hamrun.load("run").steps
    assert f"{steps:,} steps" in output
    assert hamrun.train("run", resume=True, steps=steps + 10).steps == steps + 10


def test_a_killed_run_resumes_to_the_unbroken_one():
    process = start_training("taxi.ham")
    process.kill()
    process.communicate()
    steps = hamrun.load("run").steps + 1000
    hamrun.train("run", resume=True, steps=steps)
    hamrun.train("taxi.ham", steps=steps, out="whole")
    assert Path("run/episodes.csv").read_bytes() == Path("whole/episodes.csv").read_bytes()


def advance_then(monkeypatch, events):
    """Makes each slice 100 steps, and follows each with the next of these calls."""
    from runtime.session import Session

    advance, events = Session.advance, iter(events)

    def short_advance(session, episodes, steps):
        advance(session, None, session.steps + 100)
        next(events)()
        return False

    monkeypatch.setattr(Session, "advance", short_advance)


def test_ctrl_c_in_python_hands_over_the_run_so_far(monkeypatch):
    handler = signal.getsignal(signal.SIGINT)
    advance_then(monkeypatch, [lambda: signal.raise_signal(signal.SIGINT)])
    with pytest.raises(KeyboardInterrupt) as raised:
        hamrun.train("taxi.ham")
    assert raised.value.run.steps == 100
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_learner_that_diverges_keeps_its_last_checkpoint(cli, monkeypatch, folder, trained):
    def diverge():
        raise Diverged("the values grew without bound")

    advance_then(monkeypatch, [diverge])
    assert "without bound" in cli("train run --resume --episodes 1000", 1).stderr
    run = hamrun.load(folder)
    assert run.steps == trained.steps
    assert all(
        np.array_equal(array, trained.snapshot.learned.arrays[key])
        for key, array in run.snapshot.learned.arrays.items()
    )
