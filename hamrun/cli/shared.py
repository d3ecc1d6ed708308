"""The arguments, options and output that several commands have in common."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)  # the API reports a bad file, with exit status 1
COUNT = click.IntRange(min=1)
SEED = click.IntRange(min=0)
WORDS = {"true": True, "false": False, "none": None}
_JSON_STREAM = "hamrun.json_stream"


def _overrides(_context: click.Context, _option: click.Parameter, assignments: tuple[str, ...]) -> dict[str, object]:
    overrides = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise click.BadParameter(f"'{assignment}' is not of the form NAME=VALUE, as in domain.size=10")
        overrides[key] = _value(text)
    return overrides


def _value(text: str) -> object:
    """A literal as in a program. Any other text is a string, since the shell has eaten its quotes."""
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        return WORDS.get(text.lower(), text)


def _reserve_stdout(context: click.Context, _option: click.Parameter, as_json: bool) -> bool:
    """Keeps standard output for the JSON. Whatever a domain prints goes to standard error."""
    if as_json:
        context.meta[_JSON_STREAM] = sys.stdout
        if sys.stdout is sys.__stdout__ is not None:
            # C code and child processes write to the descriptor, and may do so until the process ends.
            context.meta[_JSON_STREAM] = context.with_resource(os.fdopen(os.dup(1), "w"))
            os.dup2(2, 1)
        context.with_resource(redirect_stdout(sys.stderr))
    return as_json


set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_overrides,
    help="Override domain.OPTION, learner.OPTION or a const. May be repeated.",
)
learner_option = click.option("--learner", metavar="NAME", help="Use this learner in place of the program's.")
policy_option = click.option(
    "--policy",
    metavar="NAME",
    default="selected",
    show_default=True,
    help="Which to play: selected, greedy, cautious, earlier, training or untrained.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_reserve_stdout, help="Print one JSON value and nothing else."
)


def episode_options(command: Callable[..., None]) -> Callable[..., None]:
    """Those that say which episode to look at."""
    for name, kind, default, text in (
        ("--steps", COUNT, 1000, "Stop after this many."),
        ("--episode", COUNT, 1, "Which of that seed's episodes, as eval plays them."),
        ("--seed", SEED, 0, "Another seed gives other episodes."),
    ):
        command = click.option(name, type=kind, metavar="N", default=default, show_default=True, help=text)(command)
    return set_option(policy_option(command))


def echo_json(value: object) -> None:
    import json

    click.echo(json.dumps(value, indent=2), click.get_current_context().meta[_JSON_STREAM])
