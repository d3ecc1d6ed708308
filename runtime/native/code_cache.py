"""Where machine code is kept between runs.

Numba's own cache misses a change in a function that is called from another file. So each function's code goes into a
folder named after all the sources that it can reach.
"""

from __future__ import annotations

import atexit
import hashlib
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import platformdirs
from filelock import FileLock

logger = logging.getLogger("hamrun.compile")

# Parsing every file with `ast` would add a tenth of a second to each start.
_IMPORT = re.compile(r"^from (\S+) import (\([^)]*\)|.*)|^import ([\w.]+)", re.MULTILINE)


@contextmanager
def cached_for(function: Callable[..., Any]) -> Iterator[None]:
    """Points numba at the function's folder, for one process at a time, and announces a compile."""
    folder = _root() / f"{function.__module__}.{function.__name__}-{_fingerprint(function.__module__)}"
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        with FileLock(f"{folder}.lock"):
            if not any(folder.glob("*/*.nbc")):
                logger.info("compiling %s.%s", function.__module__, function.__name__)
            yield
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _root() -> Path:
    """The user's cache folder or, where that cannot be written, one that lasts as long as this process."""
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir()) / "hamrun"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        root = Path(tempfile.mkdtemp(prefix="hamrun-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


@cache
def _fingerprint(module_name: str) -> str:
    """A hash of the compiler's settings and of every module that this one draws on, in its package or in ours."""
    packages = {module_name.partition(".")[0], "runtime", "hamlang"}
    reached, pending = set(), [module_name]
    while pending:
        name = pending.pop()
        if name not in reached and name.partition(".")[0] in packages:
            reached.add(name)
            pending.extend(_imports(sys.modules[name]))
    digest = hashlib.sha256(f"{numba.__version__} {sys.version} {os.environ.get('NUMBA_BOUNDSCHECK')}".encode())
    for name in sorted(reached):
        digest.update(Path(sys.modules[name].__file__ or "").read_bytes())
    return digest.hexdigest()[:16]


def _imports(module: ModuleType) -> Iterator[str]:
    """The modules that this one imports at its top. A constant does not know its home, so the source is read."""
    for base, members, plain in _IMPORT.findall(Path(module.__file__ or "").read_text(encoding="utf-8")):
        home = resolve_name(base or plain, module.__package__)
        names = (home, *(f"{home}.{member}" for member in re.findall(r"\w+", members)))
        yield from (name for name in names if name in sys.modules)
