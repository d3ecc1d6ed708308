"""From the text of a Python file to the domain class in it."""

from __future__ import annotations

from inspect import isabstract
from types import ModuleType

from hamlang.errors import HamError, Place, Source
from runtime.domains.foreign import DomainError, blaming
from runtime.domains.python import Domain
from runtime.files.workspace import Workspace


def load_domain(source: Source, workspace: Workspace) -> type[Domain]:
    try:
        code = compile(source.text, str(workspace.domain_path), "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        fault = DomainError(f"{source.name} is not valid Python: {getattr(error, 'msg', error)}")
        line = min(getattr(error, "lineno", None) or 1, len(source.lines))
        fault.origin = Place(source, line, getattr(error, "offset", None) or 1)
        raise fault from None
    with blaming(source.name):
        module = workspace.domain_module(source, code)
    return _the_domain(module, source.name)


def _the_domain(module: ModuleType, name: str) -> type[Domain]:
    """The class that no other derives from. One that the file defines goes before one that it imports."""
    found = {each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Domain)} - {Domain}
    found = {each for each in found if each.__module__ == module.__name__} or found
    leaves = [each for each in found if not any(each in other.__mro__[1:] for other in found)]
    if len(leaves) != 1:
        names = ", ".join(sorted(each.__name__ for each in leaves)) or "none"
        raise HamError(f"{name} must define one subclass of hamrun.Domain, but it has {names}")
    if isabstract(leaves[0]):
        raise HamError(f"{leaves[0].__name__} needs the method '{min(leaves[0].__abstractmethods__)}'")
    return leaves[0]
