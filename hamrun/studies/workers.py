"""Where a study's runs are done on this machine: in this process, or in several."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor

from joblib import Parallel, delayed
from tqdm import tqdm

from hamrun.studies.trial import Outcome, Trial, attempt

Outcomes = Generator[tuple[Trial, Outcome], None, None]


def on_this_machine(trials: Sequence[Trial], jobs: int) -> Outcomes:
    """Each outcome, as it comes. A process that dies takes its pool along, so those under way are retried alone."""
    waiting = dict(enumerate(trials))
    suspects = 0
    # joblib keeps its workers for the next call, with the modules that they have loaded, unless this differs.
    world = (os.getcwd(), sys.path[:], {pair for trial in trials for pair in trial.recipe.code.items()})
    while waiting:
        batch = [next(iter(waiting))] if suspects else list(waiting)
        pool = Parallel(
            jobs, return_as="generator_unordered", batch_size=1, initializer=_prepare_worker, initargs=(world,)
        )
        try:
            for number, outcome in pool(delayed(_numbered)(number, trials[number]) for number in batch):
                yield waiting.pop(number), outcome
        except BrokenExecutor:
            if not suspects:
                suspects = 2 * jobs
                continue
            yield waiting.pop(batch[0]), "its process died: it crashed, or ran out of memory"
        suspects = max(suspects - 1, 0)


def _numbered(number: int, trial: Trial) -> tuple[int, Outcome]:
    return number, attempt(trial)


def _prepare_worker(_world: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    tqdm.set_lock(threading.RLock())  # Its own lock is a semaphore, which a stopped worker would leak with a warning.
