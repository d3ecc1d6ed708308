from __future__ import annotations

from pathlib import Path

import click

import hamrun
from hamrun.cli.shared import PATH, echo_json, json_option


@click.command("rules")
@click.argument("run", type=PATH)
@click.option("--machine", metavar="NAME", help="Only the rules that start in this machine.")
@click.option("--choice", metavar="LABEL", help="Only the rules that start at this choice point.")
@click.option("--all", "everything", is_flag=True, help="List every rule and case, where the text would summarise.")
@click.option("--dot", is_flag=True, help="Print the graph, for Graphviz.")
@json_option
def command(run: Path, machine: str | None, choice: str | None, everything: bool, dot: bool, as_json: bool) -> None:
    """Show the internal-transition rules that a run cached."""
    from hamrun.reports import rules as report

    if dot and as_json:
        raise click.UsageError("give --dot or --json, not both")
    loaded = hamrun.load(run)
    rules = report.select(loaded.rules, machine, choice)
    if as_json:
        echo_json(report.as_json(rules))
    elif dot:
        from hamrun.reports.rule_graph import as_dot

        click.echo(as_dot(rules), nl=False)
    else:
        click.echo("\n".join([*report.savings(loaded), report.as_text(rules, loaded.sources, everything)]))
