"""Where a study's runs are done: in this process, in several, or on a Dask cluster."""

from __future__ import annotations

import logging
import signal
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from hamlang.errors import HamError
from hamrun.studies.trial import Outcome, Trial, attempt
from runtime.domains.foreign import needing_extra

CONNECT_SECONDS = 10

Outcomes = Generator[tuple[Trial, Outcome], None, None]

logger = logging.getLogger("hamrun")


def on_this_machine(trials: Sequence[Trial], jobs: int) -> Outcomes:
    """Each outcome, as it comes. A process that dies takes its pool along, so those under way are retried alone."""
    waiting = dict(enumerate(trials))
    suspects = 0
    while waiting:
        batch = [next(iter(waiting))] if suspects else list(waiting)
        pool = Parallel(jobs, return_as="generator_unordered", batch_size=1, initializer=_prepare_worker)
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


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    tqdm.set_lock(threading.RLock())  # Its own lock is a semaphore, which a stopped worker would leak with a warning.


def on_cluster(trials: Sequence[Trial], address: str) -> Outcomes:
    """The scheduler gives a lost worker's runs to another."""
    with needing_extra("cluster", "distributed", "dask"):
        import distributed

    dask: Any = distributed  # it has few annotations
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HamError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            logger.warning("The cluster at %s has no workers yet. Waiting for some.", address)
        futures = dict(zip(client.map(attempt, trials, pure=False), trials, strict=True))
        for future in dask.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # It killed every worker that tried it, or the scheduler has gone.
                outcome = f"the cluster could not run it: {type(error).__name__}: {error}"
            yield futures[future], outcome
