"""A program from its files: the main one and all that it imports."""

from __future__ import annotations

import codecs
import errno
import os
import posixpath
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath

from hamlang import limits, syntax
from hamlang.errors import CheckError, HamError, Place, Source, in_order
from hamlang.parsing import Import, Item, Setting, parse_file


def load(path: str | Path) -> syntax.Program:
    """Reads the program whose main file is at `path`."""
    main = Path(path)

    def read(key: str) -> bytes:
        with (main.parent / key).open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)

    return _Loader(read, lambda key: str(main.parent / key)).program(main.name)


def parse(sources: Mapping[str, str]) -> syntax.Program:
    """Reads a program from texts, keyed by their paths from the folder of the first, which is the main file."""

    def read(key: str) -> bytes:
        if key not in sources:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return sources[key].encode(errors="surrogatepass")

    if not sources:
        raise HamError("a program needs at least one file")
    return _Loader(read, str).program(next(iter(sources)))


def _decode(name: str, data: bytes) -> Source:
    def source(part: bytes) -> Source:
        return Source(name, part.decode(errors="replace"))

    too_long = len(data) > limits.FILE_BYTES
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if too_long:
        raise HamError(f"a file is limited to {limits.FILE_BYTES:,} bytes", Place(source(data[:80]), 1, 1))
    try:
        return Source(name, data.decode())
    except UnicodeDecodeError as error:
        before = source(data[: error.start]).lines
        message = f"byte 0x{data[error.start]:02x} is not UTF-8; save the file as UTF-8"
        raise HamError(message, Place(source(data), len(before), len(before[-1]) + 1)) from None


class _Loader:
    """Gathers items and faults. A file's key is its path from the main file's folder."""

    def __init__(self, read: Callable[[str], bytes], name_of: Callable[[str], str]) -> None:
        self._read = read
        self._name_of = name_of
        self._sources: dict[str, Source] = {}
        self._items: dict[str, Item] = {}
        self._helper_files: dict[str, Place] = {}
        self._faults: list[HamError] = []

    def program(self, main: str) -> syntax.Program:
        self._add_file((main,))
        items = self._items.values()
        settings = {item.keyword: item.declaration for item in items if isinstance(item, Setting)}
        if not self._faults and "domain" not in settings:
            message = "the program names no domain; begin it with a line such as 'domain taxi()'"
            self._faults.append(HamError(message, Place(self._sources[main], 1, 1)))
        if not self._faults and settings["domain"].quoted:
            self._add_domain_file(settings["domain"])
        if self._faults:
            raise CheckError(in_order(self._faults))
        consts = tuple(item for item in items if isinstance(item, syntax.Const))
        machines = tuple(item for item in items if isinstance(item, syntax.Machine))
        domain, learner, budget = settings["domain"], settings.get("learner"), settings.get("train")
        return syntax.Program(self._sources, domain, learner, budget, consts, machines, self._helper_files)

    def _source(self, key: str) -> Source:
        name = self._name_of(key)
        try:
            return _decode(name, self._read(key))
        except (OSError, ValueError) as error:
            raise HamError(f"cannot read '{name}': {getattr(error, 'strerror', error)}") from None

    def _add_domain_file(self, line: syntax.Declaration) -> None:
        """Keeps a Python domain's text among the sources, under the name as written. Nothing here executes it."""
        try:
            if not line.name.endswith(".py"):
                raise HamError("a quoted domain is a Python file, ending in .py; write any other without quotes")
            self._sources[line.name] = self._source(line.name)
        except HamError as fault:
            self._faults.append(fault.at(line.place))

    def _add_file(self, chain: tuple[str, ...]) -> None:
        """Adds the last file of a chain of imports that begins at the main file."""
        source = self._source(chain[-1])
        repeated = self._add_source(chain[-1], source)
        items, faults = parse_file(source)
        self._faults += () if repeated else faults
        for item in items:
            try:
                if isinstance(item, Import):
                    self._import(item.path, item.place, chain)
                elif not repeated and (len(chain) == 1 or not isinstance(item, Setting)):
                    self._define(item)
            except HamError as fault:
                self._faults.append(fault.at(item.place))

    def _add_source(self, key: str, source: Source) -> bool:
        """Returns whether the program has that file already."""
        # Two paths can lead to one file. Only the text tells so in a copy of the program that has left the disk.
        repeated = any(source.text == other.text for other in self._sources.values())
        self._sources[key] = source
        return repeated

    def _import(self, path: str, place: Place, chain: tuple[str, ...]) -> None:
        if not path.isprintable():
            raise HamError(f"cannot import {path!r}: separate folders with '/'")
        if PureWindowsPath(path).anchor:
            raise HamError("the path of an import must be relative to the importing file")
        key = posixpath.normpath(posixpath.join(posixpath.dirname(chain[-1]), path.replace("\\", "/")))
        if key in chain:
            raise HamError(f"the imports form a cycle: {' -> '.join((*chain[chain.index(key) :], key))}")
        if key in self._sources:
            return
        if len(chain) > limits.IMPORT_DEPTH:
            raise HamError(f"imports are limited to a depth of {limits.IMPORT_DEPTH}")
        if len(self._sources) >= limits.FILES:
            raise HamError(f"a program is limited to {limits.FILES} files")
        if not key.endswith(".py"):
            self._add_file((*chain, key))
        elif not self._add_source(key, self._source(key)):  # Nothing here executes it.
            self._helper_files[key] = place

    def _define(self, item: syntax.Machine | syntax.Const | Setting) -> None:
        if isinstance(item, Setting):
            title = f"the '{item.keyword}' line"
        else:
            title = f"{'machine' if isinstance(item, syntax.Machine) else 'const'} '{item.name}'"
        if (first := self._items.setdefault(title, item)) is not item:
            raise HamError(f"{title} is defined twice; the first is at {first.place}")
