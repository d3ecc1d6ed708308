from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import hamrun
from hamrun.cli.shared import COUNT, PATH, SEED, echo_json, json_option, policy_option, set_option


@click.command("eval")
@click.argument("run", type=PATH)
@click.option("--episodes", type=COUNT, metavar="N", default=100, show_default=True, help="How many to play.")
@click.option("--seed", type=SEED, metavar="N", default=0, show_default=True, help="Another seed gives other episodes.")
@policy_option
@set_option
@json_option
def command(run: Path, as_json: bool, **settings: Any) -> None:
    """Play the policy that a run ships, frozen.

    RUN may also be a program, which then takes its defaults and makes its other choices at random.
    """
    from hamrun.reports.summary import evaluation_summary

    evaluation = hamrun.evaluate(run, progress=True, **settings)
    if as_json:
        echo_json(vars(evaluation))
    else:
        click.echo(evaluation_summary(evaluation))
