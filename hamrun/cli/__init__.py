"""The `hamrun` command. Each sub-command is a module here that holds one `command`, a thin call of the Python API.

`--help` imports every one of them, so they import all else only when they run.
"""

from __future__ import annotations

import atexit
import errno
import gc
import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import hamrun
from hamrun.analysis.garbage import SELDOM
from hamrun.playing.interrupts import Interrupted, handling_stop_signals

COMMANDS = ("train", "check", "eval", "rules", "explain", "watch", "plot", "compare", "model", "solve", "programs")


class Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The start of a process. Most of its objects come from imports and never die, so seldom look for garbage."""
        gc.set_threshold(SELDOM)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            from hamlang.errors import suggestion

            ctx.fail(f"there is no command '{cmd_name}'{suggestion(cmd_name, COMMANDS)}")
        return import_module(f"{__name__}.{cmd_name}").command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`hamrun PROGRAM.ham` is short for `hamrun train PROGRAM.ham`."""
        if args and args[0] not in COMMANDS:
            own_options = {name for parameter in self.get_params(ctx) for name in parameter.opts}
            is_option = args[0].startswith("-") and args[0] not in own_options
            if is_option or args[0].lower().endswith(".ham") or Path(args[0]).exists():
                args = ["train", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # While there is nothing to save a signal ends the process at once, even inside the compiler.
        with handling_stop_signals(signal.SIG_DFL), _log_on_stderr():
            try:
                return super().invoke(ctx)
            except hamrun.HamError as fault:
                click.echo("\n".join([str(fault), *getattr(fault, "__notes__", ())]), err=True)
            except OSError as error:
                if error.errno == errno.EPIPE:
                    raise  # the reader has had enough, and click ends quietly
                click.echo(f"{error.filename}: {error.strerror}" if error.filename else error, err=True)
            except MemoryError:
                click.echo("out of memory", err=True)
            except Interrupted as interrupt:
                ctx.exit(128 + interrupt.signal_number)
            ctx.exit(1)


class _Announcer(logging.Handler):
    """Shows warnings, and one line for all the compiling that a command does."""

    compiling = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            click.echo(record.getMessage(), err=True)
        elif record.name == "hamrun.compile" and not self.compiling:
            self.compiling = True
            click.echo("Compiling the parts that have not been used on this machine yet. They are kept.", err=True)


@contextmanager
def _log_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("hamrun"), _Announcer()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@click.group("hamrun", cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="hamrun")
def main() -> None:
    """Reinforcement learning with partial programs: write what you know, and learn the rest.

    `hamrun PROGRAM.ham` is short for `hamrun train PROGRAM.ham`.
    """
