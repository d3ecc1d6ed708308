from __future__ import annotations

from pathlib import Path

import click

import hamrun
from hamrun.cli.shared import PATH, echo_json, json_option


@click.command("model")
@click.argument("run", type=PATH)
@click.option("--all", "everything", is_flag=True, help="List every choice, and not only the most frequent.")
@json_option
def command(run: Path, everything: bool, as_json: bool) -> None:
    """Show the errors of the model that a run learned."""
    from hamrun.reports.model import as_text

    rows = hamrun.load(run).model_report()
    if as_json:
        echo_json(rows)
    else:
        click.echo(as_text(rows, everything))
