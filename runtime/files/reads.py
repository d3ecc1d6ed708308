"""The record of what a running domain has read, from which its inventory is made."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import time
from collections import defaultdict
from pathlib import Path
from traceback import walk_stack

from runtime.files.inventory import KEPT_BYTES, File, Inventory, Stamp, fingerprint, listing, stamp
from runtime.files.scope import Scope, Treatment

_CLOCK_TICK_NS = 10_000_000  # A file's times may lag the clock by this much.
_FILE_NAME = re.compile(r"""['"](\w[\w./ -]{0,200}\.\w{1,8})['"]""")

read_at_import: defaultdict[str, set[Path]] = defaultdict(set)
"""By package. One that is not a folder's own is imported once, so only the first domain to use it is seen to read."""


class Reads:
    """Its methods take paths as the domain gave them."""

    def __init__(self, scope: Scope, code: str) -> None:
        self._scope, self._room = scope, KEPT_BYTES
        self._files: dict[str, File] = {}
        self._stamps: dict[str, Stamp | None] = {}  # by full path, of the files read
        self._ignored: set[str] = set()  # full paths of no concern, and of the domain's own output
        self._databases: set[str] = set()  # Their writes raise no event.
        self._listed: dict[str, list[str]] = {}  # by folder, all that it held
        self._listings: dict[str, list[str]] = {}  # by pattern
        self._outputs: set[str] = set()  # folders
        self._named: dict[str, bool] = {}  # what looks like a file's name in its code, and whether that was there
        self.uses_working_folder = False
        self.changed: set[str] = set()  # names of files that were edited between two reads
        self.first_spawn: int | None = None
        self._name_files(code)

    def inventory(self) -> Inventory:
        for path in self._databases & self._stamps.keys():
            if stamp(path) != self._stamps[path]:
                self.write(path)
        scope = self._scope
        named = (home / name for home in scope.homes for name in self._named)
        return Inventory(
            folder=str(scope.origin),
            working=scope.name(scope.working) if self.uses_working_folder else None,
            files=dict(self._files),
            listings=self._all_listings(),
            absent=sorted(scope.name(path) for path in named if not os.path.lexists(path)),
            outputs=sorted(self._outputs),
            since=time.time_ns(),
        )

    def are_current(self) -> bool:
        """Whether the domain would read the same again."""
        same_files = all(stamp(path) == old for path, old in self._stamps.items())
        same_names = all(self._is_present(name) == was for name, was in self._named.items())
        return same_files and same_names and not self.inventory().changed_listings(self._scope.folder)

    def read(self, given: str) -> None:
        path = os.path.abspath(given)
        if path in self._ignored:
            return
        if path not in self._stamps:
            self._first_read(path)
        elif stamp(path) != self._stamps[path]:
            name = self._name(path)
            if self._is_output(path):
                self.write(path)
            elif name not in self.changed and fingerprint(Path(path)) != self._files.get(name):
                self.changed.add(name)
        self.uses_working_folder |= path in self._stamps and not os.path.isabs(given)

    def write(self, given: str) -> None:
        """What the domain writes is its output or its memory, and no input, even if it read that first."""
        path = os.path.abspath(given)
        if path not in self._ignored and Path(path).is_relative_to(self._scope.folder):
            self._outputs.add(self._name(os.path.dirname(path)))
        self._ignored.add(path)
        if self._stamps.pop(path, None):
            self._files.pop(self._name(path), None)
            self.changed.discard(self._name(path))

    def open_database(self, given: str) -> None:
        self._databases.add(os.path.abspath(given))
        self.read(given)

    def list_folder(self, given: str) -> None:
        folder = Path(os.path.abspath(given))
        if folder.is_relative_to(self._scope.folder) and (name := self._scope.name(folder)) not in self._listed:
            self._listed[name] = listing(folder, "*")

    def spawn(self) -> None:
        self.first_spawn = self.first_spawn or time.time_ns() - _CLOCK_TICK_NS

    def _first_read(self, given: str) -> None:
        if not os.path.isfile(given):
            return
        path, before = self._scope.unresolved(Path(given)), stamp(given)
        treatment, name = self._scope.treatment(path), self._scope.name(path)
        if treatment is Treatment.IGNORE or self._is_output(given):
            self._ignored.add(given)
            return
        if treatment is Treatment.KEEP and name not in self._files and path.stat().st_size <= self._room:
            self._keep(path, name)
        elif not (file := fingerprint(path)):
            return
        elif self._files.setdefault(name, file) != file:  # both a replica's copy and its changed original
            self.changed.add(name)
        self._stamps[given] = before
        for frame, _ in walk_stack(None):
            if frame.f_code.co_name == "<module>":
                read_at_import[str(frame.f_globals.get("__name__")).partition(".")[0]].add(Path(given))
        if self._scope.name(path.parent) in self._listed and path.suffix != ".py":
            self._note_kind(path, posixpath.join(posixpath.dirname(name), f"*{path.suffix}"))

    def _keep(self, path: Path, name: str) -> None:
        content = path.read_bytes()
        self._files[name] = File(len(content), hashlib.sha256(content).hexdigest(), content)
        self._room -= len(content)
        if path.suffix == ".py":
            self._name_files(content.decode(errors="replace"))

    def _note_kind(self, path: Path, pattern: str) -> None:
        """Of a folder that it lists, a domain wants the files of the kind that it reads: say, all of its levels."""
        if pattern not in self._listings:
            self._listings[pattern] = listing(self._scope.folder, pattern)
            others = (
                [] if path.parent in self._scope.homes else [path.parent / each for each in self._listings[pattern]]
            )
            if sum((stamp(other) or (0,))[0] for other in others) <= self._room // 2:
                for other in others:
                    self.read(str(other))

    def _all_listings(self) -> dict[str, list[str]]:
        """Where it read no file, all the names count; but not among its output, nor if it lists its own folder."""
        passed_over = {posixpath.dirname(pattern) for pattern in self._listings} | self._outputs
        whole = {f"{name}/*": names for name, names in self._listed.items() if name not in passed_over}
        return self._listings | ({} if "." in self._listed else whole)

    def _name_files(self, code: str) -> None:
        """Asking whether a file exists raises no event, so this is how an optional one is known."""
        self._named |= {name: self._is_present(name) for name in _FILE_NAME.findall(code) if name not in self._named}

    def _is_present(self, name: str) -> bool:
        return any(os.path.lexists(home / name) for home in self._scope.homes)

    def _is_output(self, path: str) -> bool:
        """Whether a program that the domain started may have written it, as an outside simulator does."""
        return self.first_spawn is not None and os.stat(path).st_mtime_ns > self.first_spawn

    def _name(self, path: str) -> str:
        return self._scope.name(self._scope.unresolved(Path(path)))
