"""The process as a domain sees it: with its own modules and working folder, and its reads noted."""

from __future__ import annotations

import linecache
import os
import sys
import threading
from collections.abc import Hashable, Mapping
from pathlib import Path
from types import CodeType, ModuleType

from hamlang.errors import Source
from runtime.files.events import start_listening, stop_listening
from runtime.files.inventory import Inventory, under
from runtime.files.modules import Modules, names_in
from runtime.files.reads import Reads
from runtime.files.replica import Replica
from runtime.files.scope import Scope

_REMEMBERED = 16
_ONE_AT_A_TIME = threading.RLock()  # Entering changes the whole process.
_recent: dict[Hashable, Workspace] = {}


class Workspace:
    """In the program's folder `origin` or, given what to `replicate`, in a replica of it.

    `texts` are the program's own Python files, named from that folder, and one of them may be the `domain_file`.
    They may be a run's copies, whatever the files now hold.
    """

    def __init__(
        self,
        origin: Path,
        working: Path,
        texts: Mapping[str, str],
        domain_file: str | None,
        replicate: Inventory | None,
    ) -> None:
        self.origin = path = origin
        self._replicated = list(replicate.kept) if replicate else []
        if replicate:
            self._replica = Replica(replicate, dict(texts), origin)
            path = self._replica.folder
            working = under(path, replicate.working) if replicate.working else working
        self.domain_path = under(path, domain_file) if domain_file else None
        first = self.domain_path.parent if self.domain_path else path
        self._homes = list(dict.fromkeys([first, path, *(under(path, name).parent for name in texts)]))
        self._inner_cwd = str(working)
        self.path = path
        self.reads = Reads(Scope(path, origin, working, self._homes), "\n".join(texts.values()))
        self._modules = Modules(self._homes, working, self.reads)
        self._executed: dict[str, ModuleType] = {}  # by file
        self._lines: dict[str, tuple[int, None, list[str], str]] = {}
        self._depth = 0
        self.spoilt = False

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
            start_listening(self.reads)

    def leave(self) -> None:
        self._depth -= 1
        try:
            if not self._depth:
                stop_listening()
                self._modules.step_out()
                for path in self._lines:
                    linecache.cache.pop(path, None)
                self._inner_cwd = os.getcwd()  # A domain that changes it does so for itself alone.
                if self._inner_cwd != self._outer_cwd:
                    os.chdir(self._outer_cwd)
        finally:
            _ONE_AT_A_TIME.release()

    def module_of(self, source: Source, code: CodeType) -> ModuleType:
        """A file that the program names, executed once. Errors in it show the name that `source` has."""
        if code.co_filename not in self._executed:
            self._lines[code.co_filename] = (len(source.text), None, source.text.splitlines(True), source.name)
            linecache.cache.update(self._lines)
            # Under its own name if that is free, so that a pickle or a neighbour that imports it gets these classes.
            stem = Path(code.co_filename).stem
            is_free = stem.isidentifier() and self._modules.provides(stem)
            if is_free and getattr(sys.modules.get(stem), "__file__", None) == code.co_filename:
                return sys.modules[stem]  # A neighbour has imported it already.
            spare = "_hamrun_domain" if Path(code.co_filename) == self.domain_path else "_hamrun_module"
            module = ModuleType(stem if is_free else spare)
            module.__file__ = code.co_filename
            self._modules.add(module)  # Dataclasses and annotations look their module up by its name.
            self._modules.execute(code, module)
            self._executed[code.co_filename] = module
        return self._executed[code.co_filename]

    def witness(self, module: str) -> None:
        """Imports anew a module that the caller's script has imported, if it is one of ours, to see what it reads."""
        if not self._modules.provides(module.partition(".")[0]):
            return
        if not self._replicated:
            self._modules.import_without_registering(module)
        for name in self._replicated:  # The script has read the originals, so these copies are not what is played.
            self.reads.read(str(under(self.origin, name)))

    def is_current(self) -> bool:
        return not self.spoilt and self.reads.are_current() and self._modules.names == names_in(self._homes)


def open_workspace(
    program_folder: Path,
    texts: Mapping[str, str],
    domain_file: str | None,
    trained: Inventory | None,
    identity: Hashable,
) -> Workspace:
    """One that has served the same `identity` lately serves again, so that a slow import is not repeated.

    A run's domain goes back to where it was `trained`, and gets a replica if the files there are no longer the same.
    """
    origin = trained.origin() if trained else program_folder.resolve()
    working = under(origin, trained.working) if trained and trained.working else Path.cwd()
    replicate = trained if trained and not _is_in_place(trained, texts, origin, working) else None
    key = (origin, working, repr(replicate), identity)
    with _ONE_AT_A_TIME:
        workspace = _recent.pop(key, None)
        if not (workspace and workspace.is_current()):
            workspace = Workspace(origin, working, texts, domain_file, replicate)
        workspace.reads.first_spawn = None
        _recent[key] = workspace
        if len(_recent) > _REMEMBERED:
            del _recent[next(iter(_recent))]
    return workspace


def _is_in_place(trained: Inventory, texts: Mapping[str, str], origin: Path, working: Path) -> bool:
    if str(origin) != trained.folder or not working.is_dir():
        return False
    try:
        if any(under(origin, name).read_text("utf-8-sig") != text for name, text in texts.items()):
            return False
    except (OSError, ValueError):
        return False
    return not (trained.changes(origin, trained.kept) or trained.changed_listings(origin) or trained.appeared(origin))
