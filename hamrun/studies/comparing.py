"""Running an experiment file: whatever its folder lacks, and then the reports."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from types import FrameType

from joblib import cpu_count
from tqdm import tqdm

from hamlang.errors import HamError
from hamrun.analysis.curves import Curve
from hamrun.playing.interrupts import Interrupted, handling_stop_signals
from hamrun.studies import folder as results
from hamrun.studies.cluster import on_cluster
from hamrun.studies.experiment import read_experiment
from hamrun.studies.findings import Failure
from hamrun.studies.study import Study
from hamrun.studies.trial import Result, Trial, compile_for
from hamrun.studies.workers import on_this_machine
from runtime.setup import require_count

STUDIES = Path("studies")

logger = logging.getLogger("hamrun")


def compare(
    experiment: str | Path,
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Study:
    """Does the runs that `out` does not hold yet, in `jobs` processes or on the Dask cluster at `scheduler`.

    A run that fails is listed in the study's `failures`, and is tried again by the next call.
    """
    from hamrun.studies.report_files import write_reports  # A missing extra shows now, and not after the work.

    began = time.perf_counter()
    if jobs is not None:
        require_count("jobs", jobs)
        if scheduler:
            raise HamError("give jobs or a scheduler, not both: a cluster has its own workers")
    plan = read_experiment(Path(experiment))
    folder = STUDIES / Path(experiment).stem if out is None else Path(out)
    grid = [(arm.label, Trial(arm.recipe, seed)) for arm in plan.arms for seed in plan.seeds]
    with results.claimed(folder):
        trials = {trial.name: trial for _, trial in grid}
        found = {name: curve for name, trial in trials.items() if (curve := results.recall(folder, trial))}
        missing = [trial for name, trial in trials.items() if name not in found]
        missing.sort(key=lambda trial: trial.seed)  # so that a study that is stopped has some seeds of every arm
        outcomes = found | (_run(missing, folder, jobs, scheduler, progress) if missing else {})
        curves: dict[str, dict[int, Curve]] = {}
        failures = []
        for label, trial in grid:
            if isinstance(outcome := outcomes[trial.name], Curve):
                curves.setdefault(label, {})[trial.seed] = outcome
            else:
                failures.append(Failure(label, trial.seed, outcome))
        reused = sum(trial.name in found for _, trial in grid)
        study = Study(plan, curves, tuple(failures), reused, time.perf_counter() - began, folder)
        write_reports(study)
    return study


def _run(
    trials: Sequence[Trial], folder: Path, jobs: int | None, scheduler: str | None, progress: bool
) -> dict[str, Curve | str]:
    if scheduler:
        work = on_cluster(trials, scheduler)
    else:
        recipes = {(trial.recipe.settings.domain, trial.recipe.settings.learner): trial.recipe for trial in trials}
        for recipe in recipes.values():
            compile_for(recipe)
        work = on_this_machine(trials, jobs or cpu_count())
    outcomes: dict[str, Curve | str] = {}
    bar = tqdm(desc="comparing", total=len(trials), unit=" runs", leave=False, disable=None if progress else True)
    try:
        with handling_stop_signals(_interrupt), closing(work), bar:
            for trial, outcome in work:
                if isinstance(outcome, Result):
                    results.keep(folder, trial, outcome)
                outcomes[trial.name] = outcome.curve if isinstance(outcome, Result) else outcome
                bar.update()
    except (Interrupted, HamError):
        logger.warning("Stopped with %s runs to go. The same command goes on from here.", len(trials) - len(outcomes))
        raise
    return outcomes


def _interrupt(signal_number: int, _frame: FrameType | None) -> None:
    raise Interrupted(signal_number)
