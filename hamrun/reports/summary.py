"""What `train` and `eval` say when they are done."""

from __future__ import annotations

import shlex
from collections.abc import Iterable

from hamrun.formatting.wording import counted, listed
from hamrun.playing.evaluation import Evaluation
from hamrun.run import Run
from hamrun.storage.manifest import EVALUATIONS
from hamrun.storage.record import count_endings


def training_summary(run: Run, before_and_after: tuple[Evaluation | None, Evaluation | None] | None) -> str:
    """Without the two evaluations, it is the summary of a run that was stopped."""
    speed = f" ({run.steps / run.train_seconds:,.0f} steps/s)" if run.train_seconds else ""
    heading = (
        f"{'Trained' if before_and_after else 'Stopped'} {run.program} with {_learner(run)}: "
        f"{counted(run.episodes, 'episode')}, {counted(run.steps, 'step')} in {run.train_seconds:.2f} s{speed}"
    )
    folder = shlex.quote(str(run.path))
    looks = dict(zip(("before", "after"), before_and_after or (), strict=False))
    rows = [
        *((f"return {when}", _quick_look(look)) for when, look in looks.items()),
        *_endings(run.episodes, count_endings(run.log, "truncated"), count_endings(run.log, "returned")),
        *_evaluations(run),
        ("rules", f"{len(run.rules):,}"),
        *_files(run),
        *(("note", note) for note in run.notes),
        *(("note", f"{when}, {note}") for when, look in looks.items() if look for note in _news(look, run)),
        ("run folder", str(run.path)),
    ]
    commands = [f"eval {folder}", f"rules {folder}"] if before_and_after else [f"train {folder} --resume"]
    return "\n".join([heading, *_table(rows), "Next:", *(f"  hamrun {command}" for command in commands)])


def evaluation_summary(evaluation: Evaluation) -> str:
    rows = [
        ("mean return", _mean_return(evaluation)),
        ("mean steps", f"{evaluation.mean_steps:,.1f}"),
        *_endings(evaluation.episodes, evaluation.truncated, evaluation.returned),
        *(("note", note) for note in evaluation.notes),
    ]
    return "\n".join(line.strip() for line in _table(rows))


def _learner(run: Run) -> str:
    method = run.settings.options.get("learner.method")
    return run.settings.learner + ("" if method in (None, "q") else f" ({method})")


def _evaluations(run: Run) -> list[tuple[str, str]]:
    if not run.evaluations:
        return []
    last = run.evaluations[-1]
    latest = f"the last returned {last.mean_return:.5g}, after {counted(last.episode, 'episode')}"
    cut = f"; {last.truncated:,} of its {counted(last.episodes, 'episode')} truncated" if last.truncated else ""
    return [("evaluations", f"{len(run.evaluations):,} in {EVALUATIONS}; {latest}{cut}")]


def _files(run: Run) -> list[tuple[str, str]]:
    kinds = [("files kept", list(run.inventory.kept)), ("not kept", run.inventory.unkept)] if run.inventory else []
    return [(label, listed(names)) for label, names in kinds if names]


def _news(evaluation: Evaluation, run: Run) -> list[str]:
    return [note for note in evaluation.notes if note not in run.notes]


def _quick_look(evaluation: Evaluation | None) -> str:
    if evaluation is None:
        return "unknown: the episodes are too long for a quick look; use hamrun eval"
    return _mean_return(evaluation) + (f"; {evaluation.truncated:,} truncated" if evaluation.truncated else "")


def _mean_return(evaluation: Evaluation) -> str:
    error = "" if evaluation.standard_error is None else f", standard error {evaluation.standard_error:.2g}"
    return f"{evaluation.mean_return:.5g} ({counted(evaluation.episodes, 'frozen episode')}{error})"


def _endings(episodes: int, truncated: int, returned: int) -> list[tuple[str, str]]:
    endings = [("truncated", truncated, "reached the step limit"), ("Top returned", returned, "ended that way")]
    return [(label, f"{count:,} of {counted(episodes, 'episode')} {how}") for label, count, how in endings if count]


def _table(rows: Iterable[tuple[str, str]]) -> list[str]:
    return [f"  {label:<14} {text}" for label, text in rows]
