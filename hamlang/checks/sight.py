"""Choices at which a learner sees nothing, although the program's author is unlikely to have meant that."""

from __future__ import annotations

from collections.abc import Iterator

from hamlang import syntax
from hamlang.checked import Checked
from hamlang.errors import HamError

ADVICE = "say what matters in a 'given' line"


def blindness(checked: Checked) -> Iterator[HamError]:
    """For a domain whose own state is empty."""
    for choice in blind_choices(checked):
        sensor = checked.vocabulary.sensors[0]
        call = f"{sensor.name}({', '.join(parameter.name for parameter in sensor.parameters)})"
        reason = f"the state holds only the sensors that take no argument, and so not {call}"
        yield HamError(f"the learner sees nothing at this choice: {reason}; {ADVICE}", choice.place)


def blind_choices(checked: Checked) -> list[syntax.Choose]:
    """If the domain's own state is empty: the choices in loops that no `given` line covers.

    There are none if the program reads a sensor, since the machine state may then tell the learner enough.
    A choice that is made once, or that has no sensor to read, may be a bandit's.
    """
    sensors = {sensor.name for sensor in checked.vocabulary.world_sensors}
    machines = {machine.name: machine for machine in checked.program.machines}
    found: dict[int, syntax.Choose] = {}  # by identity, since equal nodes may stand in different places
    called: set[tuple[str, bool, bool]] = set()
    pending: list[tuple[syntax.Node, bool, bool]] = [(machines["Top"], False, False)] * bool(checked.vocabulary.sensors)
    while pending:
        node, repeats, covered = pending.pop()
        inner = syntax.children(node)
        match node:
            case syntax.Call(name=name) if name in sensors:
                return []
            case syntax.Call(name=name) if name in machines and (name, repeats, covered) not in called:
                called.add((name, repeats, covered))
                pending.append((machines[name], repeats, covered))
            case syntax.Machine():
                inner, covered = list(node.body), covered or bool(node.given or node.given_after)
            case syntax.While() | syntax.For():
                repeats = True
            case syntax.Choose():
                inner = list(node.alternatives)  # What only a default reads is no part of the state.
                if repeats and not covered:
                    found[id(node)] = node
        pending += [(child, repeats, covered) for child in reversed(inner)]
    return list(found.values())
