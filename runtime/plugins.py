"""Finds domains and learners by name. The built-in ones are entry points too, like those of any other package."""

from __future__ import annotations

from functools import cache
from importlib.metadata import EntryPoint, distribution, entry_points
from typing import Any, Literal, get_args

from hamlang.errors import HamError, suggestion

Kind = Literal["domain", "learner", "model"]


@cache
def installed(kind: Kind) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=f"hamrun.{kind}s")}


@cache
def _built_in(kind: Kind) -> dict[str, EntryPoint]:
    """These go first: no package can take their names, and finding one reads no other package's files."""
    return {entry.name: entry for entry in distribution("hamrun").entry_points.select(group=f"hamrun.{kind}s")}


def packages() -> set[str]:
    """The top-level packages that hold plug-ins."""
    return {entry.module.partition(".")[0] for kind in get_args(Kind) for entry in installed(kind).values()}


def find(kind: Kind, name: str) -> type[Any]:
    """The class behind a name. Only that one plug-in is imported."""
    known = _built_in(kind) if name in _built_in(kind) else installed(kind)
    if name not in known:
        hint = suggestion(name, known) or f"; the {kind}s are {', '.join(sorted(known))}"
        raise HamError(f"there is no {kind} '{name}'{hint}")
    try:
        return known[name].load()
    except (ImportError, AttributeError) as error:
        raise HamError(f"the {kind} '{name}' ({known[name].value}) cannot be loaded: {error}") from error
