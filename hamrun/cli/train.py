from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click

import hamrun
from hamrun.cli.shared import COUNT, PATH, SEED, echo_json, json_option, learner_option, set_option


@click.command("train")
@click.argument("program", type=PATH)
@click.option("--episodes", type=COUNT, metavar="N", help="Stop at this many episodes in all.")
@click.option("--steps", type=COUNT, metavar="N", help="Stop at this many steps in all.")
@click.option("--seed", type=SEED, metavar="N", help="The same seed gives the same run.  [default: 0]")
@learner_option
@set_option
@click.option("--evaluate-every", type=COUNT, metavar="N", help="Freeze and evaluate after every N episodes.")
@click.option("--evaluate-episodes", type=COUNT, metavar="N", help="The episodes of each evaluation.  [default: 200]")
@click.option(
    "--select/--no-select",
    default=None,
    help="Ship the policy that measures best, or else the last greedy one.  [default: the program's, or --select]",
)
@click.option("--out", type=PATH, metavar="RUN", help="A new or empty folder.  [default: runs/PROGRAM-N]")
@click.option("--resume", is_flag=True, help="Go on with the run in --out, or else this program's latest.")
@json_option
def command(program: Path, out: Path | None, resume: bool, as_json: bool, **settings: Any) -> None:
    """Learn a program's choices, and write a run folder.

    With neither --episodes nor --steps, it learns for as long as the program's `train` line says.
    With --resume, PROGRAM may be the run folder itself.
    """
    with _folder(program, out, resume) as folder:
        try:
            run = hamrun.train(program, out=folder, resume=resume, progress=True, **settings)
        except (hamrun.Interrupted, hamrun.Diverged) as stop:
            if stop.run:
                _report(stop.run, as_json, finished=False)
            raise
    _report(run, as_json, finished=True)


def _folder(program: Path, out: Path | None, resume: bool) -> AbstractContextManager[Path]:
    from hamrun.storage.naming import latest_folder, new_folder
    from hamrun.storage.reader import is_program

    if out is not None:
        return nullcontext(out)
    if resume:
        return nullcontext(latest_folder(program) if is_program(program) else program)
    return new_folder(program)


def _report(run: hamrun.Run, as_json: bool, finished: bool) -> None:
    from hamrun.playing.selection import selection_of
    from hamrun.reports.outcome import training_report
    from hamrun.reports.summary import training_summary

    try:
        # Without `select`, it is measured only now.
        selection = selection_of(run, progress=True) if finished else run.selection
        finding = run.diagnose() if finished and selection and not selection.helped else None
    except (hamrun.HamError, hamrun.Interrupted):
        click.echo(f"Training is complete, and saved in {run.path}. The evaluation after it did not finish.", err=True)
        raise
    if as_json:
        echo_json({"run": str(run.path), **training_report(run, selection, finding)})
    else:
        click.echo(training_summary(run, selection, finding, stopped=not finished))
