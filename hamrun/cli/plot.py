from __future__ import annotations

from pathlib import Path

import click

import hamrun
from hamrun.cli.shared import COUNT, PATH


@click.command("plot")
@click.argument("runs", type=PATH, nargs=-1, required=True, metavar="RUN...")
@click.option("--x", type=click.Choice(["episodes", "steps", "hours"]), default="episodes", show_default=True)
@click.option("--points", type=COUNT, metavar="N", default=50, show_default=True, help="Fewer give a smoother curve.")
@click.option("--frozen", is_flag=True, help="Show the evaluations of --evaluate-every, and not training.")
@click.option("--out", type=PATH, metavar="FILE", default="curves.png", show_default=True, help="Also .svg or .pdf.")
def command(runs: tuple[Path, ...], x: str, points: int, frozen: bool, out: Path) -> None:
    """Draw learning curves.

    Runs that differ only in their seed make one curve, with a 95% band.
    """
    hamrun.plot(runs, x=x, points=points, frozen=frozen, out=out)
    click.echo(out)
