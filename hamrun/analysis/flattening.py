"""Finding the arrays that lose their shape in a variable, on their way to a helper."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from hamlang import syntax
from hamlang.errors import HamError
from hamlang.spelling import spell
from runtime.module_setup import observed_part
from runtime.setup import Setup

Variable = tuple[str, str]
"""Its machine's name, and its own."""


def flattened_arrays(setup: Setup) -> Iterator[HamError]:
    """Only for arrays of several axes, since a tuple serves for most uses of one with a single axis."""
    helpers, program = {helper.name for helper in setup.checked.vocabulary.helpers}, setup.checked.program
    if not hasattr(setup.environment, "source_option"):  # Another domain's arrays keep their nesting.
        return
    shapes = {}
    with suppress(HamError):  # A team's observations may differ in form.
        shapes = {form.path: form.shape for form in setup.environment.observation_forms() if len(form.shape) > 1}
    transfers, held = [*_transfers(program)], dict[Variable, tuple[syntax.Expression, tuple[int, ...]]]()
    count = -1
    while count < len(held):
        count = len(held)
        for target, machine, value in transfers:
            if (path := observed_part(value)) is not None and path in shapes:
                held.setdefault(target, (value, shapes[path]))
            elif isinstance(value, syntax.Name) and (machine, value.name) in held:
                held.setdefault(target, held[machine, value.name])
    for machine, call in _calls(program):
        for argument in call.arguments if call.name in helpers else ():
            if isinstance(argument, syntax.Name) and (machine, argument.name) in held:
                source, shape = held[machine, argument.name]
                problem = f"{call.name} gets '{argument.name}' as a flat tuple, not as an array of shape {shape}"
                advice = f"write {spell(source)} here for the array, or {argument.name}[:] if you want the tuple"
                yield HamError(f"{problem}; {advice}", argument.place)


def _calls(program: syntax.Program) -> Iterator[tuple[str, syntax.Call]]:
    for machine in program.machines:
        yield from ((machine.name, node) for node in syntax.walk(machine) if isinstance(node, syntax.Call))


def _transfers(program: syntax.Program) -> Iterator[tuple[Variable, str, syntax.Expression]]:
    """Each variable or parameter with a value that it is given, and the machine in which that is written."""
    for machine in program.machines:
        for node in syntax.walk(machine):
            if isinstance(node, syntax.Assign):
                names = (target.name for target in node.targets if isinstance(target, syntax.Name))
                yield from (((machine.name, name), machine.name, node.value) for name in names)
    parameters = {machine.name: [each.name for each in machine.parameters] for machine in program.machines}
    for caller, call in _calls(program):
        named = ((keyword.name, keyword.value) for keyword in call.keywords)
        for name, value in (*zip(parameters.get(call.name, ()), call.arguments, strict=False), *named):
            yield (call.name, name), caller, value
