"""Where machine code is kept between runs.

Numba's own cache misses a change in a function that is called from another file. So each function's code goes into a
folder named after all the sources and constants that it can reach.
"""

from __future__ import annotations

import atexit
import hashlib
import logging
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from filelock import FileLock

from runtime.native.reach import frozen_into

logger = logging.getLogger("hamrun.compile")

UNUSED_DAYS = 30
_DIGITS = 16

# Parsing every file with `ast` would add a tenth of a second to each start.
_IMPORT = re.compile(r"^from (\S+) import (\([^)]*\)|.*)|^import ([\w.]+)", re.MULTILINE)


@contextmanager
def cached_for(function: Callable[..., Any]) -> Iterator[None]:
    """Points numba at the function's folder, for one process at a time, and announces a compile."""
    folder = _root() / f"{function.__module__}.{function.__name__}-{_fingerprint(function)}"
    folder.mkdir(exist_ok=True)
    folder.touch()
    if not any(folder.glob("*/*.nbc")):  # Before the lock: to wait for another process's compile takes as long.
        logger.info("compiling %s.%s", function.__module__, function.__name__)
        _prune(folder.parent)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        with FileLock(f"{folder}.lock"):
            yield
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _prune(root: Path) -> None:
    """Removes what no run has loaded for a long time. Only new code makes the cache grow, so that is when to look."""
    for folder in root.glob("*-" + "[0-9a-f]" * _DIGITS):
        with suppress(OSError):  # Another process may be pruning too.
            if time.time() - folder.stat().st_mtime > UNUSED_DAYS * 24 * 3600:
                shutil.rmtree(folder)
                Path(f"{folder}.lock").unlink()


@cache
def _root() -> Path:
    """The user's cache folder or, where that cannot be written, one that lasts as long as this process."""
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir()) / "hamrun"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        logger.warning("%s cannot be written, so each start compiles again; set NUMBA_CACHE_DIR to avoid that", root)
        root = Path(tempfile.mkdtemp(prefix="hamrun-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def _fingerprint(function: Callable[..., Any]) -> str:
    modules, constants = frozen_into(function)
    return _digest(function.__module__, frozenset(modules), constants)


@cache
def _digest(module_name: str, modules: frozenset[str], constants: str) -> str:
    """A hash of the compiler's settings, of these modules, and of all that they import from their packages or ours."""
    packages = {name.partition(".")[0] for name in (*modules, "runtime", "hamlang")}
    reached, pending = set(), list(modules)
    while pending:
        name = pending.pop()
        if name not in reached and name.partition(".")[0] in packages:
            reached.add(name)
            pending.extend(_imports(sys.modules[name]))
    home = sys.modules[module_name].__file__  # Numba compiles again for each place where a file is installed.
    digest = hashlib.sha256(
        ascii((numba.__version__, np.__version__, sys.version, numba.config.BOUNDSCHECK, home, constants)).encode()
    )
    for name in sorted(reached):
        digest.update(_source(sys.modules[name]).encode())
    return digest.hexdigest()[:_DIGITS]


@cache
def _source(module: ModuleType) -> str:
    """Read once: after an upgrade, a process that is still running must not file its old code under the new text."""
    path = getattr(module, "__file__", None)  # A namespace package has none.
    return Path(path).read_text(encoding="utf-8", errors="replace") if path else ""


def _imports(module: ModuleType) -> Iterator[str]:
    """The modules that this one imports at its top. A constant does not know its home, so the source is read."""
    for base, members, plain in _IMPORT.findall(_source(module)):
        home = resolve_name(base or plain, module.__package__)
        names = (home, *(f"{home}.{member}" for member in re.findall(r"\w+", members)))
        yield from (name for name in names if name in sys.modules)
