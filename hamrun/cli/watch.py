from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

import hamrun
from hamrun.cli.shared import PATH, episode_options


@click.command("watch")
@click.argument("run", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", default="replay.html", show_default=True, help="The page to write.")
@episode_options
def command(run: Path, out: Path, **settings: Any) -> None:
    """Write a replay of an episode, before and after learning.

    It is one HTML file, which works offline.
    """
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # Or pygame looks for a display, and complains.
    hamrun.watch(run, out, **settings)
    click.echo(out)
