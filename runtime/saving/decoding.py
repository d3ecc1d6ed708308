"""Turning whatever is wrong with saved data into an error that names the file and the part."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from hamlang.errors import HamError
from runtime.native import Struct
from runtime.native.audit import Audit, Unsound, blaming
from runtime.saving.snapshot import damaged


def require(truth: object) -> None:
    if not truth:
        raise ValueError


@contextmanager
def naming(file: Path | None) -> Iterator[None]:
    try:
        yield
    except Unsound as unsound:
        raise damaged(file or Path("the snapshot"), f"its '{unsound}' does not fit the rest") from unsound


@contextmanager
def decoding(file: Path | None, name: str) -> Iterator[None]:
    with naming(file), blaming(name):
        try:
            yield
        except HamError as fault:
            raise ValueError from fault


def fields_of(parts: Mapping[str, Struct]) -> dict[str, NDArray[Any]]:
    """Structs field by field, under dotted names."""
    return {f"{name}.{path}": array for name, part in parts.items() for path, array in part.snapshot().items()}


def restore_fields(name: str, part: Struct, saved: Mapping[str, NDArray[Any]], audit: Audit | None) -> None:
    """Undoes `fields_of` for one struct."""
    new = fields_of({name: part})
    require_forms(new, saved)
    with blaming(name):
        part.restore({path.partition(".")[2]: array for path, array in saved.items() if path.startswith(f"{name}.")})
    if audit:
        replace(audit, struct=part, path=name, new=new).run()


def require_forms(new: Mapping[str, NDArray[Any]], saved: Mapping[str, NDArray[Any]]) -> None:
    """An array can only have grown, and only along its first axis."""
    for path, array in new.items():
        old = saved.get(path)
        if (
            old is None
            or (array.dtype, array.ndim, array.shape[1:]) != (old.dtype, old.ndim, old.shape[1:])
            or array.shape > old.shape
        ):
            raise Unsound(path)
