"""What numba builds into a plug-in's machine code, from whichever package: functions, structs and constants."""

from __future__ import annotations

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from enum import Enum
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_args, get_type_hints

import numpy as np

_VERSIONED = {*sys.stdlib_module_names, "llvmlite", "numba", "numpy"} - {"__main__"}
_BY_SOURCE = {"hamlang", "keepaway", "runtime"}
"""These import all that they use in plain lines, and compute their constants from nothing else."""


def frozen_into(function: Callable[..., Any]) -> tuple[set[str], str]:
    """The modules whose functions and classes it reaches, and a digest of the constants that those read."""
    modules, constants = set(), hashlib.sha256()
    seen: dict[int, object] = {}  # It holds each, so that no other takes its id.
    pending: list[Any] = [function]
    while pending:
        item = pending.pop()
        if isinstance(item, Number | str | bytes | Enum | np.generic | np.dtype | None):
            constants.update(repr(item).encode())
        elif isinstance(item, np.ndarray):
            constants.update(repr((item.dtype, item.shape)).encode() + item.tobytes())
        elif id(item) not in seen:
            seen[id(item)] = item
            if isinstance(item, FunctionType | type):
                package = item.__module__.partition(".")[0]
                if package in _VERSIONED:
                    continue
                if getattr(sys.modules.get(item.__module__), "__file__", None):
                    modules.add(item.__module__)
                if package in _BY_SOURCE:
                    continue
            pending += _parts(item)
    return modules, constants.hexdigest()


def _parts(item: Any) -> list[Any]:
    if isinstance(item, FunctionType):
        closed_over = inspect.getclosurevars(item).nonlocals.values()
        return [*_globals_of(item), *closed_over, item.__defaults__, *_hints(item)]
    if isinstance(item, type):
        return [*item.__bases__, *_hints(item)]
    if isinstance(item, tuple):
        return [type(item), *item]
    if isinstance(item, ModuleType):
        return []
    wrapped = (getattr(item, name) for name in ("__wrapped__", "function", "dtype") if hasattr(item, name))
    return [*wrapped, *get_args(item)]  # of a dispatcher, an entry, an array's annotation; of `Rows[Record]`


def _hints(item: Any) -> list[Any]:
    try:
        return list(get_type_hints(item, include_extras=True).values())
    except (NameError, SyntaxError, TypeError):  # Numba infers a helper's types, so its annotations may say anything.
        return []


def _globals_of(function: FunctionType) -> Iterator[Any]:
    """Those that it names, and the attributes that it may name of any that are modules."""
    names, spaces = list(_names(function.__code__)), [function.__globals__]
    for space in spaces:
        for value in (space[name] for name in names if name in space):
            if not isinstance(value, ModuleType):
                yield value
            elif value.__name__.partition(".")[0] not in _VERSIONED and all(vars(value) is not each for each in spaces):
                spaces.append(vars(value))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
