"""Which choices of reals are a program's parameters, such as a controller's gains: made once an episode, unseeing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from hamlang import syntax
from hamlang.checks.context import Context
from hamlang.errors import Place
from hamlang.ranges import Range


def tuned_places(context: Context, ranges: Mapping[Place, Range]) -> list[Place]:
    """Those with constant bounds and defaults that every episode opens with.

    If the domain has sensors and the program reads none, only the learner can make a choice suit the state. Nothing
    is tuned then, unless a bare `given` line in Top says that the state does not matter.
    """
    nodes = (node for machine in context.machines.values() for node in syntax.walk(machine))
    calls = Counter(node.name for node in nodes if isinstance(node, syntax.Call))
    sensors, top = {sensor.name for sensor in context.sensors if not sensor.box}, context.machines["Top"]
    computing = {"print", *context.functions, *(helper.name for helper in context.helpers if not helper.observer)}
    found: list[Place] = []

    def passes(node: syntax.Node) -> bool:
        """Follows the order of evaluation. False once it has come to anything but computing and such choices."""
        match node:
            case syntax.Machine(given=given, given_after=after, body=body):
                return not any(line and line.terms for line in (given, after)) and all(map(passes, body))
            case syntax.Return(value=value):
                return (value is None or passes(value)) and any(node is each.body[-1] for each in machines)
            case syntax.Choose(place=place, default=default):
                if place in ranges and ranges[place].spans and (default is None or context.fold(default)):
                    found.append(place)
                    return True
                return False
            case syntax.Call(name=name):
                if not all(map(passes, syntax.children(node))):
                    return False
                if name in context.machines:  # One that is called from elsewhere too may choose again.
                    return calls[name] == 1 and passes(context.machines[name])
                return name in computing
            case syntax.Assign() | syntax.Evaluate() | syntax.Operation() | syntax.Keyword() | syntax.Unpack():
                return all(map(passes, syntax.children(node)))
        return isinstance(node, syntax.Literal | syntax.Name | syntax.Pass)

    machines = context.machines.values()
    if not calls["Top"] and (top.given or not sensors or not sensors.isdisjoint(calls)):
        passes(top)
    return found
