"""Noting the files that a domain opens, through Python's audit events. A library that opens one in C is not seen."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import sys
import time
from collections import defaultdict
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from traceback import walk_stack
from typing import Any
from urllib.parse import unquote, urlsplit

from runtime.files.inventory import KEPT_BYTES, File, Inventory, Stamp, fingerprint, listing, stamp
from runtime.files.libraries import is_installed

_OPENS, _LISTS = {"open", "sqlite3.connect"}, {"os.listdir", "os.scandir"}
_SPAWNS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"}
_EVENTS = {"os.rename", *_OPENS, *_LISTS, *_SPAWNS}
_CLOCK_TICK_NS = 10_000_000  # A file's times may lag the clock by this much.

_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/", "/var/")  # for a program at the root of a container

# Each of these is a module's name with a dot after it.
_GO_BETWEENS = ("pathlib.", "tokenize.", "contextlib.", "glob.")
_IMPORTERS = ("importlib._bootstrap", "_frozen_importlib")
_BYSTANDERS = ("linecache.", "numba.", "runtime.native.", "runtime.files.inventory.", f"{__name__}.")
"""What these open is for tracebacks, the compiler or ourselves."""

_FILE_NAME = re.compile(r"""['"](\w[\w./ -]{0,200}\.\w{1,8})['"]""")

read_at_import: defaultdict[str, set[Path]] = defaultdict(set)
"""By package. One that is not a folder's own is imported once, so only the first domain to use it is seen to read."""

listening: list[Reads] = []
"""The last of these gets the events."""


class Reads:
    """Files under `homes` are kept. Others near the program are fingerprinted, and the rest are no concern of ours."""

    def __init__(self, folder: Path, origin: Path, working: Path, homes: list[Path], code: str) -> None:
        """`origin` is the folder that `folder` stands for, which differs in a replica. `code` is the domain's text."""
        _install_hook()
        self._folder, self._origin, self._working, self._homes = folder, origin, working, homes
        self._near = [each for each in (folder.parent, working, origin.parent) if each != each.parent]
        self._files: dict[str, File] = {}
        self._stamps: dict[str, Stamp | None] = {}  # by path, of the files read
        self._ignored: set[str] = set()  # paths of no concern, and of the domain's own output
        self._databases: set[str] = set()  # Their writes raise no event.
        self._listed: dict[str, list[str]] = {}  # by folder, all that it held
        self._listings: dict[str, list[str]] = {}
        self._outputs: set[str] = set()
        self._named: dict[str, bool] = {}  # what looks like a file's name in its code, and whether that was there
        self._name_files(code)
        self._links = {Path(os.path.realpath(each)): each for each in origin.glob("*") if each.is_symlink()}
        self._room = KEPT_BYTES
        self.uses_working_folder = False
        self.changed: set[str] = set()  # names of files that were edited between two reads
        self.first_spawn: int | None = None

    def inventory(self) -> Inventory:
        for path in self._databases & self._stamps.keys():
            if stamp(path) != self._stamps[path]:
                self._write(path)
        working = self._name(self._working) if self.uses_working_folder else None
        named = (home / name for home in self._homes for name in self._named)
        absent = sorted(self._name(path) for path in named if not os.path.lexists(path))
        files, outputs = dict(self._files), sorted(self._outputs)
        return Inventory(str(self._origin), working, files, self._all_listings(), absent, outputs, time.time_ns())

    def are_current(self) -> bool:
        """Whether the domain would read the same again."""
        same_files = all(stamp(path) == old for path, old in self._stamps.items())
        same_names = all(self._is_present(name) == was for name, was in self._named.items())
        return same_files and same_names and not self.inventory().changed_listings(self._folder)

    def note(self, event: str, arguments: tuple[Any, ...], caller: str) -> None:
        if event in _SPAWNS:
            self.first_spawn = self.first_spawn or time.time_ns() - _CLOCK_TICK_NS
            return
        if isinstance(arguments[0], int) or caller.startswith(_BYSTANDERS):
            return
        given, importing = os.fsdecode(arguments[0] or "."), caller.startswith(_IMPORTERS)
        if event in _LISTS:
            if not importing:
                self._list(Path(os.path.abspath(given)))
        elif event == "os.rename":
            for each in arguments[:2]:
                self._write(os.path.abspath(os.fsdecode(each)))
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
            self._write(os.path.abspath(given))
        elif given.endswith(".pyc"):
            with suppress(ValueError):
                self.read(source_from_cache(given))
        else:
            if event == "sqlite3.connect":
                given = unquote(urlsplit(given).path) if given.startswith("file:") else given
                self._databases.add(os.path.abspath(given))
            self.read(given)

    def read(self, given: str) -> None:
        path = os.path.abspath(given)
        if path in self._ignored:
            return
        if path not in self._stamps:
            self._first_read(path)
        elif stamp(path) != self._stamps[path]:
            name = self._name(Path(path))
            if self._is_output(path):
                self._write(path)
            elif name not in self.changed and fingerprint(Path(path)) != self._files.get(name):
                self.changed.add(name)
        self.uses_working_folder |= path in self._stamps and not os.path.isabs(given)

    def _write(self, path: str) -> None:
        """What the domain writes is its output or its memory, and no input, even if it read that first."""
        if path not in self._ignored and Path(path).is_relative_to(self._folder):
            self._outputs.add(self._name(Path(path).parent))
        self._ignored.add(path)
        if self._stamps.pop(path, None):
            self._files.pop(name := self._name(Path(path)), None)
            self.changed.discard(name)

    def _list(self, folder: Path) -> None:
        if folder.is_relative_to(self._folder) and (name := self._name(folder)) not in self._listed:
            self._listed[name] = listing(folder, "*")

    def _all_listings(self) -> dict[str, list[str]]:
        """Where it read no file, all the names count; but not among its output, nor if it lists its own folder."""
        passed_over = {posixpath.dirname(pattern) for pattern in self._listings} | self._outputs
        whole = {f"{name}/*": names for name, names in self._listed.items() if name not in passed_over}
        return self._listings | ({} if "." in self._listed else whole)

    def _name_files(self, code: str) -> None:
        """Asking whether a file exists raises no event, so this is how an optional one is known."""
        self._named |= {name: self._is_present(name) for name in _FILE_NAME.findall(code) if name not in self._named}

    def _is_present(self, name: str) -> bool:
        return any(os.path.lexists(home / name) for home in self._homes)

    def _first_read(self, given: str) -> None:
        path, before = Path(given), stamp(given)
        if not path.is_file():
            return
        for target, link in self._links.items() if not path.is_relative_to(self._folder) else ():
            if path.is_relative_to(target):  # The domain has resolved a link in its folder.
                path = self._folder / link.name / path.relative_to(target)
                break
        home = next((each for each in self._homes if path.is_relative_to(each)), None)
        base = home or next((each for each in self._near if path.is_relative_to(each)), None)
        hidden = base is not None and any(part.startswith(".") for part in path.relative_to(base).parts)
        is_library = is_installed(path) and not (home and is_installed(home))
        is_systems = (hidden and home in (None, Path.home())) or (base == Path("/") and given.startswith(_SYSTEM))
        if base is None or is_library or is_systems or self._is_output(given):
            self._ignored.add(given)
            return
        name = self._name(path)
        if (
            home
            and not hidden
            and not _leads_to_a_dotfile(path, home)
            and name not in self._files
            and path.stat().st_size <= self._room
        ):
            content = path.read_bytes()
            self._files[name] = File(len(content), hashlib.sha256(content).hexdigest(), content)
            self._room -= len(content)
        elif not (file := fingerprint(path)):
            return
        elif self._files.setdefault(name, file) != file:  # both a replica's copy and its changed original
            self.changed.add(name)
        self._stamps[given] = before
        if path.suffix == ".py" and (code := self._files[name].content):
            self._name_files(code.decode(errors="replace"))
        for frame, _ in walk_stack(None):
            if frame.f_code.co_name == "<module>":
                read_at_import[str(frame.f_globals.get("__name__")).partition(".")[0]].add(Path(given))
        # Of a folder that it lists, a domain is taken to want the files of the kind that it goes on to read.
        pattern = posixpath.join(posixpath.dirname(name), f"*{path.suffix}")
        if self._name(path.parent) in self._listed and path.suffix != ".py" and pattern not in self._listings:
            self._listings[pattern] = listing(self._folder, pattern)
            if home and path.parent != home:
                self._keep_if_small([path.parent / each for each in self._listings[pattern]])

    def _keep_if_small(self, paths: list[Path]) -> None:
        """Such as a folder of levels, from which training has drawn only some."""
        if sum((stamp(path) or (0,))[0] for path in paths) <= self._room // 2:
            for path in paths:
                self.read(str(path))

    def _is_output(self, path: str) -> bool:
        """Whether a program that the domain started may have written it, as an outside simulator does."""
        return self.first_spawn is not None and os.stat(path).st_mtime_ns > self.first_spawn

    def _name(self, path: Path) -> str:
        """A replica's paths lead either to its copies or, through links, to the originals."""
        names = (Path(os.path.relpath(path, each)).as_posix() for each in (self._folder, self._origin))
        return min(names, key=lambda name: name.count("../"))


def _leads_to_a_dotfile(path: Path, home: Path) -> bool:
    return any(part.startswith(".") and part != ".." for part in Path(os.path.relpath(path.resolve(), home)).parts)


@cache
def _install_hook() -> None:
    """A hook cannot be removed, so a process that runs only built-in domains never gets one."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if listening and event in _EVENTS:
        callers = (f"{frame.f_globals.get('__name__')}." for frame, _ in walk_stack(sys._getframe().f_back))
        caller = next((name for name in callers if not name.startswith(_GO_BETWEENS)), "")
        with suppress(OSError, ValueError, TypeError):  # What is wrong with the call is for the call to report.
            listening[-1].note(event, arguments, caller)
