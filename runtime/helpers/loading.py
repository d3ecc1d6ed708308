"""From a program's Python files to the helpers that it may call."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from inspect import Parameter as PythonParameter
from inspect import Signature, getmembers, isabstract, signature
from types import ModuleType

from hamlang import syntax
from hamlang.errors import HamError, Place
from hamlang.vocabulary import Helper, Parameter, Sensor
from runtime.domains.foreign import blaming
from runtime.domains.python import ROLE
from runtime.files.loading import load_source, most_derived
from runtime.files.workspace import Workspace
from runtime.helpers import Observer

_KINDS = (bool, int, float)
_ANY_ARGUMENTS = Signature([PythonParameter("argument", PythonParameter.VAR_POSITIONAL)])


def load_helpers(program: syntax.Program, name: str, workspace: Workspace) -> list[Helper]:
    """Executes one of the program's files. Each helper has a signature for each number of arguments that it takes."""
    module, place = load_source(name, program.sources[name], workspace), program.helper_files[name]
    most = max((len(call.arguments) for call in program.calls), default=0)
    with blaming(name):
        members = [*_functions(module), *_sensors(module)]
    return [helper for member in members for helper in _signatures(*member, place, most)]


def _functions(module: ModuleType) -> Iterator[tuple[str, Callable[..., object], None]]:
    """Those in `__all__`, or else the public ones that the file itself defines."""
    own = (name for name, each in vars(module).items() if getattr(each, "__module__", None) == module.__name__)
    for name in getattr(module, "__all__", [name for name in own if not name.startswith("_")]):
        if callable(member := getattr(module, name)) and not isinstance(member, type):
            yield name, member, None


def _sensors(module: ModuleType) -> Iterator[tuple[str, Callable[..., object], type]]:
    found = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Observer))
    for observer in most_derived(found):
        sensors = getmembers(observer, lambda member: getattr(member, ROLE, None) is Sensor)
        if sensors and isabstract(observer):
            raise HamError(f"{observer.__name__} needs the method '{min(observer.__abstractmethods__)}'")
        yield from ((name, method, observer) for name, method in sensors)


def _signatures(
    name: str, function: Callable[..., object], observer: type | None, place: Place, most: int
) -> Iterator[Helper]:
    """One that takes `*arguments` can be given as many as the program's longest call has."""
    try:
        declared = signature(function)
    except ValueError:  # Some functions that are written in C do not say.
        declared = _ANY_ARGUMENTS
    positional = [each for each in declared.parameters.values() if each.kind <= each.VAR_POSITIONAL][bool(observer) :]
    names = [each.name for each in positional]
    fewest = sum(each.default is each.empty and each.kind < each.VAR_POSITIONAL for each in positional)
    if positional and positional[-1].kind is PythonParameter.VAR_POSITIONAL:
        names += names[-1:] * (most - len(names))
    # Annotations are not evaluated, since they may name what is imported only for a type checker.
    returns = next((kind for kind in _KINDS if declared.return_annotation in (kind, kind.__name__)), object)
    for count in range(fewest, len(names) + 1):
        parameters = tuple(Parameter(each, object) for each in names[:count])
        yield Helper(name, parameters, returns, bool(observer), function=function, observer=observer, place=place)
