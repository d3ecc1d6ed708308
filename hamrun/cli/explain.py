from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import hamrun
from hamrun.cli.shared import PATH, echo_json, episode_options, json_option


@click.command("explain")
@click.argument("run", type=PATH)
@episode_options
@click.option("--choice", metavar="LABEL", help="Only the steps at which this choice is offered.")
@json_option
def command(run: Path, choice: str | None, as_json: bool, **settings: Any) -> None:
    """Tell one frozen episode, choice by choice.

    It shows each thread's stack, the alternatives with their values, and the rules that short-circuit them.
    """
    if choice and as_json:
        raise click.UsageError("give --choice or --json, not both")
    explanation = hamrun.explain(run, **settings)
    if as_json:
        echo_json({**asdict(explanation.trace), "return": explanation.trace.total})
    else:
        click.echo(explanation.text(choice))
