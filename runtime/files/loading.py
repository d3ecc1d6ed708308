"""From the text of a Python file to its module, and to the domain class in it."""

from __future__ import annotations

from collections.abc import Iterable
from inspect import isabstract
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from hamlang.errors import HamError, Place, Source
from runtime.domains.foreign import DomainError, blaming
from runtime.domains.python import Domain
from runtime.files.inventory import under
from runtime.files.workspace import Workspace

Class = TypeVar("Class", bound=type)


def load_domain(source: Source, workspace: Workspace) -> type[Domain]:
    assert workspace.domain_path
    return _the_domain(_module(source, workspace.domain_path, workspace), source.name)


def load_source(name: str, source: Source, workspace: Workspace) -> ModuleType:
    """A Python file whose text the program holds, named from the program's folder."""
    return _module(source, under(workspace.path, name), workspace)


def load_file(name: str, workspace: Workspace) -> ModuleType:
    """Another Python file, named from the program's folder. Reading it here is what makes a run keep it."""
    path = under(workspace.path, name)
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise HamError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
    return _module(Source(name, text), path, workspace)


def _module(source: Source, path: Path, workspace: Workspace) -> ModuleType:
    try:
        code = compile(source.text, str(path), "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        fault = DomainError(f"{source.name} is not valid Python: {getattr(error, 'msg', error)}")
        line = min(getattr(error, "lineno", None) or 1, len(source.lines))
        fault.origin = Place(source, line, getattr(error, "offset", None) or 1)
        raise fault from None
    with blaming(source.name):
        return workspace.module_of(source, code)


def _the_domain(module: ModuleType, name: str) -> type[Domain]:
    """The class that no other derives from. One that the file defines goes before one that it imports."""
    found = {each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Domain)} - {Domain}
    found = {each for each in found if each.__module__ == module.__name__} or found
    leaves = most_derived(found)
    if len(leaves) != 1:
        names = ", ".join(sorted(each.__name__ for each in leaves)) or "none"
        raise HamError(f"{name} must define one subclass of hamrun.Domain, but it has {names}")
    if isabstract(leaves[0]):
        raise HamError(f"{leaves[0].__name__} needs the method '{min(leaves[0].__abstractmethods__)}'")
    return leaves[0]


def most_derived(classes: Iterable[Class]) -> list[Class]:
    """Those from which none of the others derives."""
    distinct = dict.fromkeys(classes)
    return [each for each in distinct if not any(each in other.__mro__[1:] for other in distinct)]
