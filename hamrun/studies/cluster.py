"""A study's runs on a Dask cluster."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from hamlang.errors import HamError
from hamrun.studies.trial import Outcome, Trial, attempt, packed
from hamrun.studies.workers import Outcomes
from runtime.domains.foreign import needing_extra

CONNECT_SECONDS = 10

logger = logging.getLogger("hamrun")


def on_cluster(trials: Sequence[Trial], address: str) -> Outcomes:
    """Each outcome, as it comes. The scheduler gives a lost worker's runs to another.

    It gives up on a run that has been on several workers that died, even if that only waited there. So each of those
    is tried again when it has the cluster to itself.
    """
    with needing_extra("cluster", "distributed", "dask"):
        import distributed

    dask: Any = distributed  # it has few annotations
    recipes = {trial.recipe.fingerprint: trial.recipe for trial in trials}
    recipes = {name: packed(recipe) for name, recipe in recipes.items()}

    def outcomes(batch: Sequence[Trial]) -> Iterator[tuple[Trial, Outcome | None]]:
        """None for a run that was given up."""
        sent = [Trial(recipes[trial.recipe.fingerprint], trial.seed) for trial in batch]
        futures = dict(zip(client.map(attempt, sent, pure=False), batch, strict=True))
        for future in dask.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except dask.KilledWorker:
                outcome = None
            except Exception as error:
                if isinstance(error, CancelledError | OSError) or client.status != "running":
                    raise HamError(f"lost the Dask scheduler at {address}") from error
                outcome = f"the cluster could not run it: {type(error).__name__}: {error}"
            yield futures[future], outcome

    with _quietly(), _connect(dask, address) as client:
        if not client.nthreads():
            logger.warning("The cluster at %s has no workers yet. Waiting for some.", address)
        suspects = []
        for trial, outcome in outcomes(trials):
            if outcome is None:
                suspects.append(trial)
            else:
                yield trial, outcome
        for suspect in suspects:
            for trial, outcome in outcomes([suspect]):
                yield trial, outcome or "each worker that tried it died: it crashed, or ran out of memory"


def _connect(dask: Any, address: str) -> Any:
    try:
        return dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HamError(f"cannot reach a Dask scheduler at {address}: {error}") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """A client logs a traceback for each attempt to reach a scheduler that has gone."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado.application")]
    levels = [each.level for each in loggers]
    try:
        for each in loggers:
            each.setLevel(logging.CRITICAL)
        yield
    finally:
        for each, level in zip(loggers, levels, strict=True):
            each.setLevel(level)
