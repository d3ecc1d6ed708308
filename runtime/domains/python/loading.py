"""From the text of a Python file to the domain class in it."""

from __future__ import annotations

import hashlib
import linecache
import sys
from inspect import isabstract
from pathlib import Path
from types import ModuleType

from hamlang.errors import HamError, Place, Source
from runtime.domains.foreign import DomainError, blaming
from runtime.domains.python import Domain


def load_domain(source: Source) -> type[Domain]:
    """The text may be a run's copy of a file. If the file itself was executed earlier, its `__file__` still serves."""
    name, path = f"_hamrun_domain_{hashlib.sha256(source.text.encode()).hexdigest()[:16]}", Path(source.name).resolve()
    if name not in sys.modules or (path.exists() and sys.modules[name].__file__ != str(path)):
        module = sys.modules[name] = ModuleType(name)  # Dataclasses and annotations look their module up there.
        module.__file__ = str(path)
        try:
            _execute(source, module)
        except BaseException:
            del sys.modules[name]
            raise
    return _the_domain(sys.modules[name], source.name)


def _execute(source: Source, module: ModuleType) -> None:
    linecache.cache[source.name] = (len(source.text), None, source.text.splitlines(keepends=True), source.name)
    try:
        code = compile(source.text, source.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        fault = DomainError(f"{source.name} is not valid Python: {getattr(error, 'msg', error)}")
        line = min(getattr(error, "lineno", None) or 1, len(source.lines))
        fault.origin = Place(source, line, getattr(error, "offset", None) or 1)
        raise fault from None
    with blaming(source.name):
        exec(code, vars(module))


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
