"""Imports from a program's folder.

Python has one table of modules, and two programs may each have a `params.py`. So a folder's modules stand in that
table only while its domain runs, and whatever else has their names stands aside meanwhile.
"""

from __future__ import annotations

import logging
import os
import sys
import warnings
import zlib
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    ModuleSpec,
    PathFinder,
    SourceFileLoader,
)
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from runtime import plugins
from runtime.domains.global_generators import fixed_chance
from runtime.files.libraries import OUR_PACKAGES, is_installed
from runtime.files.reads import Reads

logger = logging.getLogger("hamrun")


class Modules:
    """A finder for `sys.meta_path`. An installed module goes first, then `homes`, and the working folder last."""

    def __init__(self, homes: list[Path], working: Path, reads: Reads) -> None:
        self._homes, self._working, self._reads = homes, working, reads
        self.names = names_in(homes)
        self._own: dict[str, ModuleType] = {}
        self._registered: dict[str, Any] = {}  # what the own modules put into Gymnasium's registry
        self._added_path: list[str] = []  # what they put on sys.path
        self._provided: dict[str, bool] = {}
        self._found: set[str] = set()
        loaders: Any = (ExtensionFileLoader, EXTENSION_SUFFIXES), (partial(_Loader, self), [".py"])
        self._finder = cache(lambda folder: FileFinder(os.path.abspath(folder), *loaders))

    def step_in(self) -> None:
        clashes = {name for name in self.names if name in sys.modules and self.provides(name)}
        clashes.update(name for name in self._own if name in sys.modules)
        others = [name for name in list(sys.modules) if name.partition(".")[0] in clashes] if clashes else ()
        self._aside = {name: sys.modules.pop(name) for name in others}
        sys.modules.update(self._own)
        registry = _registry()
        self._displaced = {name: registry[name] for name in self._registered if name in registry}
        registry.update(self._registered)
        self._outer_path = sys.path[:]
        sys.path[:0] = self._added_path
        sys.meta_path.insert(0, self)

    def step_out(self) -> None:
        sys.meta_path.remove(self)
        if sys.path != self._outer_path:
            self._added_path = self._own_path()
            sys.path[:] = [entry for entry in sys.path if entry not in self._added_path]
        self._own = {name: sys.modules.pop(name) for name in self._found if name in sys.modules}
        sys.modules.update(self._aside)
        _registry().update(self._displaced)

    def add(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = module
        self._found.add(module.__name__)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path is not None:
            spec = self._search(name, path) if name.rpartition(".")[0] in self._found else None
        elif (spec := self._search(name, [*self._own_path(), *self._homes])) and not _is_the_users(name, spec):
            spec = None
        elif not spec and (spec := self._search(name, [self._working])):
            spec = None if _elsewhere(name) else spec
            self._reads.uses_working_folder |= spec is not None
        if spec:
            self._found.add(name)
            if spec.origin:
                self._reads.read(spec.origin)
        return spec

    def execute(self, code: CodeType, module: ModuleType) -> None:
        """Runs a module's code, and notes the environments that it registers."""
        before = dict(_registry())
        # What it draws is the same in every process, and unlike what another module or a constructor draws.
        with warnings.catch_warnings(), fixed_chance(zlib.crc32(module.__name__.encode())):
            warnings.filterwarnings("ignore", ".*Overriding environment")
            exec(code, vars(module))
        for name, spec in _registry().items():
            if before.get(name) is not spec:
                self._registered[name] = spec
                if name in before:
                    self._displaced.setdefault(name, before[name])
        if (twin := self._aside.get(module.__name__)) and getattr(twin, "__file__", None) == module.__file__:
            _warn_of_settings(module, twin)

    def import_without_registering(self, name: str) -> None:
        registered, registry = dict(self._registered), dict(_registry())
        import_module(name)
        self._registered = registered
        _registry().update(registry)

    def provides(self, name: str) -> bool:
        if name not in self._provided:
            spec = self._search(name, self._homes)
            self._provided[name] = spec is not None and _is_the_users(name, spec)
        return self._provided[name]

    def _own_path(self) -> list[str]:
        return [entry for entry in sys.path if entry not in self._outer_path and not is_installed(Path(entry))]

    def _search(self, name: str, folders: Sequence[str | Path]) -> ModuleSpec | None:
        """A module or a package, or else a bare folder of modules."""
        specs = [spec for folder in folders if (spec := self._finder(folder).find_spec(name))]
        return min(specs, key=lambda spec: spec.loader is None, default=None)


class _Loader(SourceFileLoader):
    """Never uses a .pyc file, which misses an edit that keeps the size and the second."""

    def __init__(self, modules: Modules, name: str, path: str) -> None:
        super().__init__(name, path)
        self._modules = modules

    def exec_module(self, module: ModuleType) -> None:
        self._modules.execute(self.source_to_code(self.get_data(self.path), self.path), module)


def names_in(folders: list[Path]) -> set[str]:
    """All that could be modules there."""
    names = {entry.partition(".")[0] for folder in folders if folder.is_dir() for entry in os.listdir(folder)}
    return set(filter(str.isidentifier, names))


def _is_the_users(name: str, spec: ModuleSpec) -> bool:
    """Not if it would hide Python's own module, an installed one or a plug-in. A bare folder hides no module at all."""
    if name in sys.stdlib_module_names or name in (*OUR_PACKAGES, "__main__") or name in plugins.packages():
        return False
    if PathFinder.find_spec(name, [entry for entry in sys.path if is_installed(Path(entry))]):
        return False
    return spec.loader is not None or not ((other := _elsewhere(name)) and other.origin)


def _elsewhere(name: str) -> ModuleSpec | None:
    finders = (finder for finder in sys.meta_path if not isinstance(finder, Modules))
    return next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)


def _registry() -> dict[str, Any]:
    return getattr(sys.modules.get("gymnasium"), "registry", {})


def _warn_of_settings(fresh: ModuleType, twin: ModuleType) -> None:
    """The caller's script has imported the same file. What it has assigned there does not reach the domain."""
    for name, value in vars(fresh).items():
        other = vars(twin).get(name, value)
        if not name.startswith("_") and type(other) is type(value) in (bool, int, float, str) and other != value:
            message = "%s.%s is %r in this process, but the domain imports the file anew and gets %r"
            logger.warning(message, fresh.__name__, name, other, value)
