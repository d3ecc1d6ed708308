"""`python -m benchmarks.speed`, from the top of a checkout."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

import hamrun
from benchmarks.speed import adapter, helpers, interfaces, learning, scaling, simulator, starting, workers
from benchmarks.speed.measuring import Bench
from benchmarks.speed.table import HEADING, Row

SECTIONS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "taxi": learning.taxi,
    "keepaway": learning.keepaway,
    "learners": learning.learners,
    "start": starting.start,
    "compile": starting.first_run,
    "scaling": scaling.rows,
    "interfaces": interfaces.rows,
    "adapter": adapter.rows,
    "helpers": helpers.rows,
    "simulator": simulator.rows,
    "workers": workers.rows,
}
NEEDS_AN_IDLE_MACHINE = "workers"


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--authors",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="The binary of aijunbai/taxi, built with -O3 -march=native.",
)
@click.option(
    "--real-server",
    type=click.FloatRange(min=0, min_open=True),
    metavar="STEPS",
    help="The steps a second of aijunbai/keepaway's learner on rcssserver, on this machine.",
)
@click.option("--repeats", type=click.IntRange(min=1), default=3, show_default=True, help="The quickest counts.")
def main(sections: tuple[str, ...], **settings: Any) -> None:
    """Prints these sections of the table, or else all but `workers`."""
    with TemporaryDirectory() as folder, chdir(folder):
        hamrun.copy_programs(folder)
        bench = Bench(**settings)
        click.echo(HEADING)
        for name in sections or [name for name in SECTIONS if name != NEEDS_AN_IDLE_MACHINE]:
            for row in SECTIONS[name](bench):
                click.echo(row)


if __name__ == "__main__":
    main()
