from __future__ import annotations

from pathlib import Path

import click

import hamrun
from hamrun.cli.shared import PATH, echo_json, json_option, set_option


@click.command("solve")
@click.argument("program", type=PATH)
@set_option
@json_option
def command(program: Path, overrides: dict[str, object], as_json: bool) -> None:
    """Compute the exact best return of a program, on a finite domain.

    It is shown beside that of the best flat policy, with a warning if a `given` line merges states that differ.
    """
    from hamrun.reports.solution import solution_json, solution_summary

    solution = hamrun.solve(program, overrides=overrides)
    if as_json:
        echo_json(solution_json(solution))
    else:
        click.echo(solution_summary(solution))
