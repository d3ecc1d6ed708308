"""The Python that a study's runs depend on, apart from the files beside the program: a digest for each package."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hamlang.errors import HamError
from runtime import plugins
from runtime.files.inventory import fingerprint
from runtime.files.libraries import OUR_PACKAGES, is_installed
from runtime.files.reads import read_at_import
from runtime.setup import Setup

_IMPORT = re.compile(rb"^\s*(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+))", re.MULTILINE)

_first_seen: dict[tuple[str, Path], tuple[object, object]] = {}
"""For each loaded module and a file of its: the spec, which a reload replaces, and the file's fingerprint then."""


class CodeDigests:
    """It reads each package once, so make another to look again."""

    def __init__(self) -> None:
        self._packages: dict[str, tuple[str, set[str]]] = {}

    def of(self, setup: Setup, registered: str | None) -> dict[str, str]:
        """Ours, the domain's and the learner's, and all that the user's own code among them imports.

        `registered` is the module that the environment's registration leads to, if it has one.
        """
        modules = {"hamlang", "hamrun", "runtime", *_modules_of(setup), registered or "runtime"}
        central = {module.partition(".")[0] for module in modules}
        texts = [source.text.encode() for name, source in setup.checked.program.sources.items() if name.endswith(".py")]
        beside = set()
        if inventory := setup.folder.inventory():
            texts += [content for name, content in inventory.kept.items() if name.endswith(".py")]
            beside = {Path(part).stem for name in inventory.kept if name.endswith(".py") for part in name.split("/")}
        if "__main__" in central and (script := getattr(sys.modules["__main__"], "__file__", None)):
            texts.append(Path(script).read_bytes())  # What the script itself defines is in the registration.
        pending, seen, digests = [*central, *_imports(texts)], {"__main__", *beside}, dict[str, str]()
        while pending:
            name = pending.pop()
            if name in seen or name in sys.stdlib_module_names or not (spec := _spec_of(name)):
                continue
            seen.add(name)
            is_library = all(map(is_installed, _places(spec)))
            if is_library and name not in (*central, *OUR_PACKAGES):
                digests[f"{name} (imported)"] = _release(spec)
            else:
                digests[name], imports = self._read(spec, follow=not is_library)
                pending += imports
                if data := sorted(path for path in read_at_import[name] if path.suffix != ".py"):
                    digests[f"{name} (data)"] = repr([_loaded_fingerprint(name, path) for path in data])
        return digests

    def require(self, digests: dict[str, str]) -> None:
        """On a worker, whose packages may not be those of the machine that the study was started on."""
        for name, digest in digests.items():
            if name.isidentifier() and (spec := _spec_of(name)) and self._read(spec, follow=False)[0] != digest:
                raise HamError(f"the worker's package {name} differs from the one that the study was started with")

    def _read(self, spec: ModuleSpec, follow: bool) -> tuple[str, set[str]]:
        """A digest of all its files and, to `follow`, what those import."""
        if spec.name not in self._packages:
            files = _files_of(spec)
            prints = [(module, _loaded_fingerprint(module, path)) for module, path in sorted(files.items())]
            imports = _imports(path.read_bytes() for path in files.values()) if follow else set()
            self._packages[spec.name] = hashlib.sha256(repr(prints).encode()).hexdigest()[:20], imports
        return self._packages[spec.name]


def _modules_of(setup: Setup) -> Iterator[str]:
    """Of the classes of the learner, its model, the domain, and an environment with its wrappers."""
    options, objects = setup.settings.options, [setup.learner, setup.environment]
    if source_option := getattr(setup.environment, "source_option", None):
        source = str(options[f"domain.{source_option}"])
        if ":" in source or "-" not in source:  # It begins with a module.
            yield source.partition(":")[0]
        from runtime.domains.spaces.wrappers import layers  # needs Gymnasium, as such a domain does

        environment: Any = setup.environment
        with setup.folder, environment.sample() as env:
            objects += layers(env)
    yield from (kind.__module__ for each in objects for kind in type(each).__mro__)
    if model := plugins.installed("model").get(str(options.get("learner.model"))):
        yield model.module


def _spec_of(package: str) -> ModuleSpec | None:
    """Finding it imports nothing."""
    with suppress(ValueError):  # a module that was made by hand
        return find_spec(package)
    return None


def _places(spec: ModuleSpec) -> list[Path]:
    return [*map(Path, spec.submodule_search_locations or [str(spec.origin)])]


def _release(library: ModuleSpec) -> str:
    """Its version or, if it was installed under another name, its first file's fingerprint."""
    try:
        return version(library.name)
    except PackageNotFoundError:
        return repr(fingerprint(Path(str(library.origin))))


def _files_of(spec: ModuleSpec) -> dict[str, Path]:
    """By module."""
    if not spec.submodule_search_locations:
        return {spec.name: Path(str(spec.origin))} if spec.has_location else {}
    return {
        ".".join([spec.name, *parts]).removesuffix(".__init__"): path
        for folder in _places(spec)
        for path in folder.rglob("*.py")
        if all(map(str.isidentifier, parts := path.relative_to(folder).with_suffix("").parts))
    }


def _loaded_fingerprint(name: str, path: Path) -> object:
    """A process that still runs a file's old text would put its results under the new one."""
    now = fingerprint(path)
    if spec := getattr(sys.modules.get(name), "__spec__", None):
        old_spec, old = _first_seen.get((name, path), (None, None))
        if old_spec is spec and old != now:
            raise HamError(f"{path} has changed since this process imported it; reload it, or start Python again")
        _first_seen[name, path] = spec, now
    return now


def _imports(texts: Iterable[bytes]) -> set[str]:
    """The top-level packages that they import anywhere, inside functions too."""
    lists = (one or several for text in texts for one, several in _IMPORT.findall(text))
    return {name.decode() for names in lists for name in re.findall(rb"(?:^|,) *(\w+)", names)}
