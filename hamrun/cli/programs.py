from __future__ import annotations

from pathlib import Path

import click

import hamrun
from hamrun.cli.shared import PATH


@click.command("programs")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--copy", "folder", type=PATH, metavar="FOLDER", help="Copy the named programs, or all, to this folder.")
def command(names: tuple[str, ...], folder: Path | None) -> None:
    """List or copy the programs that come with hamrun."""
    if folder is not None:
        click.echo("\n".join(map(str, hamrun.copy_programs(folder, names))))
        return
    if names:
        raise click.UsageError("say where to copy them, as in --copy .")
    programs = hamrun.shipped_programs()
    width = max(map(len, programs))
    for name, path in programs.items():
        first_line = path.read_text(encoding="utf-8").partition("\n")[0]
        click.echo(f"{name:<{width}}  {first_line.removeprefix('# ') if first_line.startswith('#') else ''}")
    click.echo("\nCopy them with: hamrun programs --copy FOLDER [NAME]...")
