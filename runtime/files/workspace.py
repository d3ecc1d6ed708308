"""The process as a domain sees it: with its own modules and working folder, and its reads noted."""

from __future__ import annotations

import linecache
import logging
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Hashable
from pathlib import Path
from types import CodeType, ModuleType

from hamlang.errors import Source
from runtime.files.inventory import Inventory, under
from runtime.files.modules import Modules, names_in
from runtime.files.reads import Reads, listening
from runtime.files.replica import build_replica

_REMEMBERED = 16
_ONE_AT_A_TIME = threading.RLock()  # Entering changes the whole process.
_recent: dict[Hashable, Workspace] = {}

logger = logging.getLogger("hamrun")


class Workspace:
    """In the program's folder `origin` or, given what to `replicate`, in a replica of it."""

    def __init__(self, origin: Path, working: Path, domain_file: str, replicate: Inventory | None) -> None:
        self.origin = path = origin
        if replicate:
            root = Path(tempfile.mkdtemp(prefix="hamrun-")).resolve()
            path = build_replica(replicate, origin, root)
            working = under(path, replicate.working) if replicate.working else working
        self._file, self._inner_cwd = under(path, domain_file), str(working)
        self._homes = list(dict.fromkeys([self._file.parent, path]))
        self.reads = Reads(path, origin, working, self._homes)
        self._modules = Modules(self._homes, working, self.reads)
        self._domain_module: ModuleType | None = None
        self._lines: dict[str, tuple[int, None, list[str], str]] = {}
        self._depth = 0
        self.spoilt = False
        if replicate:
            weakref.finalize(self, _remove_replica, root, self.reads.written, os.getpid())

    def enter(self) -> None:
        outer_cwd = os.getcwd()
        _ONE_AT_A_TIME.acquire()
        self._depth += 1
        if self._depth == 1:
            self._outer_cwd = outer_cwd
            if self._inner_cwd != outer_cwd and os.path.isdir(self._inner_cwd):
                os.chdir(self._inner_cwd)
            linecache.cache.update(self._lines)
            self._modules.step_in()
            listening.append(self.reads)

    def leave(self) -> None:
        self._depth -= 1
        try:
            if not self._depth:
                listening.pop()
                self._modules.step_out()
                self._inner_cwd = os.getcwd()  # A domain that changes it does so for itself alone.
                if self._inner_cwd != self._outer_cwd:
                    os.chdir(self._outer_cwd)
        finally:
            _ONE_AT_A_TIME.release()

    def domain_module(self, source: Source, code: CodeType) -> ModuleType:
        """The domain's own file, executed once. Its text may be a run's copy, whatever the file now holds."""
        if not self._domain_module:
            self._lines[source.name] = (len(source.text), None, source.text.splitlines(keepends=True), source.name)
            linecache.cache.update(self._lines)
            module = ModuleType("_hamrun_domain")
            module.__file__ = str(self._file)
            self._modules.add(module)  # Dataclasses and annotations look their module up by its name.
            self._modules.execute(code, module)
            self._domain_module = module
        return self._domain_module

    def is_current(self) -> bool:
        return not self.spoilt and self.reads.are_current() and self._modules.names == names_in(self._homes)


def open_workspace(program_folder: Path, domain_file: str, trained: Inventory | None, identity: Hashable) -> Workspace:
    """One that has served the same `identity` lately serves again, so that a slow import is not repeated.

    A run's domain goes back to where it was `trained`, and gets a replica if the files there are no longer the same.
    """
    origin = trained.origin() if trained else program_folder.resolve()
    working = under(origin, trained.working) if trained and trained.working else Path.cwd()
    replicate = trained if trained and not _is_in_place(trained, origin, working) else None
    key = (origin, working, repr(replicate), identity)
    with _ONE_AT_A_TIME:
        workspace = _recent.pop(key, None)
        if not (workspace and workspace.is_current()):
            workspace = Workspace(origin, working, domain_file, replicate)
        workspace.reads.first_spawn = None
        _recent[key] = workspace
        if len(_recent) > _REMEMBERED:
            del _recent[next(iter(_recent))]
    return workspace


def _is_in_place(trained: Inventory, origin: Path, working: Path) -> bool:
    if str(origin) != trained.folder or not working.is_dir():
        return False
    return not (trained.changes(origin, trained.kept) or trained.changed_listings(origin))


def _remove_replica(root: Path, written: set[Path], process: int) -> None:
    if os.getpid() != process:
        return
    if outputs := sorted(path for path in written if path.is_relative_to(root) and not path.is_symlink()):
        logger.warning("The domain ran in a copy of its folder, where it wrote %s", ", ".join(map(str, outputs)))
    else:
        shutil.rmtree(root, ignore_errors=True)
