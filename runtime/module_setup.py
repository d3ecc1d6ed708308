"""Setting up the user's torch module: finding it, trying it, and leaving the observation to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

from hamlang import syntax
from hamlang.errors import HamError, Place, suggestion
from runtime.domains.contract import ArrayForm, Environment, StateSpace
from runtime.domains.foreign import needing_extra
from runtime.files.folder import Folder
from runtime.files.loading import load_file
from runtime.learners.contract import Problem
from runtime.modules.blueprint import Blueprint

_SENSOR = "Obs"


def find_module(spelled: str, folder: Folder, environment: Environment, device_place: Place | None) -> Blueprint:
    """From `file.py:Class`. It is built and called once, so that `check` shows its faults."""
    with needing_extra("torch", "torch"):
        import_module("torch")
    from runtime.modules.encoder import Encoder
    from runtime.modules.isolation import CPU, one_thread, own_chance

    file, _, name = spelled.rpartition(":")
    with folder, one_thread(), own_chance(0, CPU):
        assert folder.workspace
        if not (forms := environment.observation_forms()):
            raise HamError("a torch module is shown only an observation's numbers, and this one has none")
        names: dict[str, Any] = vars(load_file(str(folder.relocated(file)), folder.workspace))
        if not callable(names.get(name)):
            raise HamError(
                f"{file} has no class '{name}'{suggestion(name, filter(lambda n: callable(names[n]), names))}"
            )
        blueprint = Blueprint(name, names[name], forms, device_place)
        Encoder(blueprint, 0, CPU)
    return blueprint


def require_device(name: str) -> None:
    from runtime.modules.isolation import usable_device

    usable_device(name)


def leave_observation(problem: Problem, forms: Sequence[ArrayForm]) -> Problem:
    """Takes what the module reads out of the `given` lines, which would feed it in a second time, number by number.

    `Top` gets a line if it has none. No choice then sees the whole state, so the domain need not make a key of it.
    """
    checked, environment = problem.checked, problem.environment
    environment.state_space = StateSpace(untiled=True)

    def thinned(line: syntax.Given | None) -> syntax.Given | None:
        if line is None:
            return None
        return syntax.Given(line.place, tuple(term for term in line.terms if not _is_shown(term, forms, environment)))

    machines = []
    for machine in checked.program.machines:
        place, given = machine.place, machine.given
        if machine.name == "Top" and not given:
            given = syntax.Given(place, tuple(syntax.Call(place, name, ()) for name in environment.telling_sensors))
        lines = thinned(given), thinned(machine.given_after)
        machines.append(syntax.Machine(place, machine.name, machine.parameters, machine.body, *lines))
    return replace(problem, checked=replace(checked, program=replace(checked.program, machines=tuple(machines))))


def _is_shown(term: syntax.Expression, forms: Sequence[ArrayForm], environment: Environment) -> bool:
    """The whole observation, or a part by its name that has arrays and no text. A mask or a `Sequence` has none."""
    if (keys := observed_part(term)) is None:
        return False
    has_text = bool(keys) and any(path[: len(keys)] == keys for path in environment.text_parts)
    return not has_text and any(form.path[: len(keys)] == keys for form in forms)


def observed_part(term: syntax.Expression) -> tuple[str, ...] | None:
    """The names in a term such as `Obs()` or `Obs("arm", "camera")`; None for any other."""
    if not (isinstance(term, syntax.Call) and term.name == _SENSOR):
        return None
    keys = tuple(key.value for key in term.arguments if isinstance(key, syntax.Literal) and isinstance(key.value, str))
    return keys if len(keys) == len(term.arguments) else None
