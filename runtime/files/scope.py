"""Which files are a domain's own, and what they are called."""

from __future__ import annotations

import os
from enum import Enum, auto
from pathlib import Path

from runtime.files.libraries import is_installed

_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/", "/var/")  # for a program at the root of a container


class Treatment(Enum):
    KEEP = auto()  # if there is room
    FINGERPRINT = auto()
    IGNORE = auto()


class Scope:
    """`homes` are the folders of the program and of its Python files. A replica's `folder` stands for `origin`."""

    def __init__(self, folder: Path, origin: Path, working: Path, homes: list[Path]) -> None:
        self.folder, self.origin, self.working, self.homes = folder, origin, working, homes
        self._near = [each for each in (folder.parent, working, origin.parent) if each != each.parent]
        self._links = {Path(os.path.realpath(each)): each.name for each in origin.glob("*") if each.is_symlink()}

    def name(self, path: Path) -> str:
        """A replica's paths lead either to its copies or, through links, to the originals."""
        names = (Path(os.path.relpath(path, each)).as_posix() for each in (self.folder, self.origin))
        return min(names, key=lambda name: name.count("../"))

    def unresolved(self, path: Path) -> Path:
        """The path by way of a link in the folder, if it is one that the domain may have resolved."""
        for target, link in self._links.items() if not path.is_relative_to(self.folder) else ():
            if path.is_relative_to(target):
                return self.folder / link / path.relative_to(target)
        return path

    def treatment(self, path: Path) -> Treatment:
        home = next((each for each in self.homes if path.is_relative_to(each)), None)
        base = home or next((each for each in self._near if path.is_relative_to(each)), None)
        if base is None or (is_installed(path) and not (home and is_installed(home))):
            return Treatment.IGNORE
        if base == Path("/") and str(path).startswith(_SYSTEM):
            return Treatment.IGNORE
        if _is_hidden(path, base):  # Outside the program's folder, such files are other programs' caches and settings.
            return Treatment.IGNORE if home in (None, Path.home()) else Treatment.FINGERPRINT
        return Treatment.KEEP if home and not _is_hidden(path.resolve(), home) else Treatment.FINGERPRINT


def _is_hidden(path: Path, folder: Path) -> bool:
    return any(part.startswith(".") and part != ".." for part in Path(os.path.relpath(path, folder)).parts)
