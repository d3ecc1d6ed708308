from __future__ import annotations

from pathlib import Path

import click

import hamrun
from hamrun.cli.shared import COUNT, PATH, echo_json, json_option


@click.command("compare")
@click.argument("experiment", type=PATH)
@click.option("--out", type=PATH, metavar="DIR", help="The study's folder.  [default: studies/EXPERIMENT]")
@click.option("--jobs", type=COUNT, metavar="N", help="How many processes.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, as in tcp://HOST:8786.")
@json_option
def command(experiment: Path, out: Path | None, jobs: int | None, scheduler: str | None, as_json: bool) -> None:
    """Run programs x learners x settings x seeds, and compare them.

    EXPERIMENT is a TOML file. Runs that the folder already holds are not done again.
    """
    from hamrun.studies import report

    if jobs and scheduler:
        raise click.UsageError("give --jobs or --scheduler, not both")
    study = hamrun.compare(experiment, out=out, jobs=jobs, scheduler=scheduler, progress=True)
    if as_json:
        totals = {"out": str(study.path), "reused": study.reused, "seconds": study.seconds}
        echo_json({**totals, "arms": list(report.summary_rows(study)), "failures": list(map(vars, study.failures))})
    else:
        click.echo(f"{report.table_text(study)}\n{report.closing_line(study)}")
    if study.failures:
        raise hamrun.HamError(report.failures_text(study))
