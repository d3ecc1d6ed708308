"""Checking a program without running it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import hamlang
from hamlang.errors import HamError
from runtime.setup import set_up


def check(
    program: str | Path, *, learner: str | None = None, overrides: Mapping[str, object] | None = None
) -> tuple[HamError, ...]:
    """The program's warnings. If it has faults, raises one `HamError` that lists them all."""
    return set_up(hamlang.load(Path(program)), learner, overrides).checked.warnings


def as_warning(warning: HamError) -> str:
    return str(HamError(f"warning: {warning.message}", warning.place))
