"""Python's search for garbage, which is wasted on work that makes many objects and keeps them."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

SELDOM = 100_000
"""New objects between two searches."""


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """At the usual rate the searches take a growing share of the time, since they go through all that is kept."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], SELDOM))  # 0 means never.
    try:
        yield
    finally:
        gc.set_threshold(*usual)
