"""Telling installed code from the user's own."""

from __future__ import annotations

import sysconfig
from functools import cache
from pathlib import Path

OUR_PACKAGES = ("hamlang", "hamrun", "keepaway", "runtime")


def is_installed(path: Path) -> bool:
    """Whether it is part of Python, of an installed package, or of hamrun."""
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or any(map(path.is_relative_to, _homes()))


@cache
def _homes() -> list[Path]:
    return [Path(sysconfig.get_path("stdlib")), *(Path(__file__).parents[2] / name for name in OUR_PACKAGES)]
