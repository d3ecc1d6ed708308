"""What `train` and `eval` say when they are done."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hamrun.formatting.wording import counted, listed
from hamrun.playing.evaluation import Evaluation
from hamrun.playing.policies import POLICIES, UNTRAINED
from hamrun.playing.selection.evidence import half_width
from hamrun.reports.outcome import is_only_tuned, used
from hamrun.run import Run
from hamrun.storage.manifest import EVALUATIONS
from hamrun.storage.record import Estimate, Selection, count_endings
from hamrun.storage.tuned import tuned

if TYPE_CHECKING:
    from hamrun.diagnosis import Finding


def training_summary(
    run: Run, selection: Selection | None, finding: Finding | None = None, stopped: bool = False
) -> str:
    """A run that was `stopped` has a selection only if it diverged."""
    speed = f" ({run.steps / run.train_seconds:,.0f} steps/s)" if run.train_seconds else ""
    heading = (
        f"{'Stopped' if stopped else 'Trained'} {run.program} with {_learner(run)}: "
        f"{counted(run.episodes, 'episode')}, {counted(run.steps, 'step')} in {run.train_seconds:.2f} s{speed}"
    )
    folder = shlex.quote(str(run.path))
    rows = [
        *_values(run),
        *(("tuned", f"{label} = {_reals(value)}") for label, value in tuned(run).items()),
        *(_outcome(run, selection) if selection else ()),
        *(_cause(finding) if finding else ()),
        *_endings(run.episodes, count_endings(run.log, "truncated"), count_endings(run.log, "returned")),
        *_evaluations(run),
        *([("rules", f"{len(run.rules):,}")] if run.rules else ()),
        *_files(run),
        *(("note", note) for note in (*run.notes, *(selection.notes if selection else ()))),
        ("run folder", str(run.path)),
    ]
    commands = [f"eval {folder}"] + [f"rules {folder}"] * bool(run.rules) if selection else [f"train {folder} --resume"]
    return "\n".join([heading, *_table(rows), "Next:", *(f"  hamrun {command}" for command in commands)])


def evaluation_summary(evaluation: Evaluation) -> str:
    rows = [
        ("policy", evaluation.policy),
        ("mean return", _mean_return(evaluation)),
        ("mean steps", f"{evaluation.mean_steps:,.1f}"),
        *_endings(evaluation.episodes, evaluation.truncated, evaluation.returned),
        *(("note", note) for note in evaluation.notes),
    ]
    return "\n".join(line.strip() for line in _table(rows))


def _learner(run: Run) -> str:
    if is_only_tuned(run):
        return "CMA-ES"
    method = run.settings.options.get("learner.method")
    return run.settings.learner + ("" if method in (None, "q") else f" ({method})")


def _values(run: Run) -> list[tuple[str, str]]:
    facts, is_automatic = used(run), run.settings.options.get("learner.gamma", 1) is None
    discount = facts["gamma"] is not None and f"{facts['gamma']:.6g}{' (automatic)' * is_automatic}"
    rows = ("values", facts["values"]), ("because", run.settings.reason), ("discount", discount)
    return [(label, text) for label, text in rows if text]


def _reals(value: float | list[float]) -> str:
    return f"[{', '.join(map(_reals, value))}]" if isinstance(value, list) else f"{value:.6g}"


def _outcome(run: Run, selection: Selection) -> list[tuple[str, str]]:
    cost = f"; {counted(selection.steps, 'step')} to select and measure" if run.select else "; selection is off"
    return [
        ("return before", _estimate(selection.before)),
        ("return after", _estimate(selection.after)),
        ("selected", f"{selection.policy}: {POLICIES[selection.policy]}{cost}"),
        *(() if selection.helped else _no_help(selection)),
    ]


def _no_help(selection: Selection) -> list[tuple[str, str]]:
    if selection.policy != UNTRAINED:
        return [("result", "learning did not help, as far as these episodes can show")]
    return [
        ("result", "learning did not help: nothing learned beat the program as written, so the run keeps that"),
        ("compared", ", ".join(f"{name} {mean:.5g}" for name, mean in selection.raced.items())),
    ]


def _cause(finding: Finding) -> list[tuple[str, str]]:
    return [("likely cause", finding.evidence), ("to change", f"{finding.where}{finding.advice}")]


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None:
        return "unknown"
    mean, width = estimate.mean_return, half_width(estimate)
    spread = f", 95% interval {mean - width:.4g} to {mean + width:.4g}" if width else ", all alike" * (width == 0)
    cut = f"; {estimate.truncated:,} truncated" if estimate.truncated else ""
    return f"{mean:.5g} ({counted(estimate.episodes, 'frozen episode')}{spread}){cut}"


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


def _mean_return(evaluation: Evaluation) -> str:
    error = "" if evaluation.standard_error is None else f", standard error {evaluation.standard_error:.2g}"
    return f"{evaluation.mean_return:.5g} ({counted(evaluation.episodes, 'frozen episode')}{error})"


def _endings(episodes: int, truncated: int, returned: int) -> list[tuple[str, str]]:
    endings = [("truncated", truncated, "reached the step limit"), ("Top returned", returned, "ended that way")]
    return [(label, f"{count:,} of {counted(episodes, 'episode')} {how}") for label, count, how in endings if count]


def _table(rows: Iterable[tuple[str, str]]) -> list[str]:
    return [f"  {label:<14} {text}" for label, text in rows]
