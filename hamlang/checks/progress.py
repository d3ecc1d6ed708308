"""Loops and recursions that provably go on for ever while no time passes. The interpreter catches the subtler ones."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto

from hamlang import syntax
from hamlang.checks.context import Context, Effect
from hamlang.checks.variables import assigned_in

_PROGRESS = Effect.ACT | Effect.CHOOSE | Effect.UNKNOWN


def check_progress(context: Context) -> None:
    for machine in context.program.machines:
        for node in syntax.walk(machine):
            if isinstance(node, syntax.While) and _spins(context, node):
                context.fault("this loop can never act, choose or end", node)
    _Recursion(context).check()


def _spins(context: Context, loop: syntax.While) -> bool:
    """With no action the sensors stay as they are, so only an assignment can change the condition."""
    if context.effects(loop) & _PROGRESS or any(_leaves(statement) for statement in loop.body):
        return False
    if literal := context.fold(loop.condition):
        return bool(literal.value)
    return assigned_in(loop).isdisjoint(syntax.names_in(loop.condition))


def _leaves(node: syntax.Node, *, in_inner_loop: bool = False) -> bool:
    if isinstance(node, syntax.Return | syntax.Break):
        return isinstance(node, syntax.Return) or not in_inner_loop
    in_inner_loop |= isinstance(node, syntax.While | syntax.For)
    inside = () if isinstance(node, syntax.Parallel) else syntax.children(node)
    return any(_leaves(child, in_inner_loop=in_inner_loop) for child in inside)


class _Outcome(Enum):
    GOES_ON = auto()  # Some path comes out at the end, and none escapes.
    ESCAPES = auto()  # Some path may act, choose or jump.


_Fate = _Outcome | syntax.Call
"""A call, if every path runs into a machine that is stuck: this is the first of those calls."""


class _Recursion:
    """Takes every machine to be stuck, and clears those that have a way out, until no more can be cleared."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._stuck = set(context.machines)

    def check(self) -> None:
        context = self._context
        blockers: dict[str, syntax.Call] = {}
        pending = dict.fromkeys(context.machines)
        while pending:
            name, _ = pending.popitem()
            if isinstance(fate := self._in_turn(context.machines[name].body), syntax.Call):
                blockers[name] = fate
            else:
                self._stuck.remove(name)
                pending.update((caller, None) for caller in context.callers[name] if caller in self._stuck)
        for start in context.machines:
            # Follow the calls from here. Only a cycle is at fault, not the machines that lead to it.
            path, name = [], start
            while name in self._stuck:
                self._stuck.remove(name)
                path.append(name)
                name = blockers[name].name
            if name in path:
                cycle = " -> ".join([*path[path.index(name) :], name])
                context.fault(f"endless recursion, with no action or choice: {cycle}", blockers[path[-1]])

    def _in_turn(self, nodes: Iterable[syntax.Node]) -> _Fate:
        return next((fate for node in nodes if (fate := self._fate(node)) is not _Outcome.GOES_ON), _Outcome.GOES_ON)

    def _one_of(self, *paths: Iterable[syntax.Node]) -> _Fate:
        fates = [self._in_turn(path) for path in paths]
        return next((outcome for outcome in (_Outcome.ESCAPES, _Outcome.GOES_ON) if outcome in fates), fates[0])

    def _fate(self, node: syntax.Node) -> _Fate:
        first, paths = self._shape(node)
        if (fate := self._in_turn(first)) is not _Outcome.GOES_ON:
            return fate
        if isinstance(node, syntax.Call) and node.name in self._stuck:
            return node
        jumps = isinstance(node, syntax.Return | syntax.Break | syntax.Continue)
        return _Outcome.ESCAPES if jumps or self._context.own_effect(node) & _PROGRESS else self._one_of(*paths)

    def _shape(self, node: syntax.Node) -> tuple[Iterable[syntax.Node], list[Iterable[syntax.Node]]]:
        """The parts of a node that always run, and the ways in which it may go on from them."""
        match node:
            case syntax.If(branches=branches):
                ways: list[Iterable[syntax.Node]] = [(branch.condition, *branch.body) for branch in branches[1:]]
                return [branches[0].condition], [branches[0].body, *ways, node.otherwise]
            case syntax.Conditional():
                return [node.condition], [[node.if_true], [node.if_false]]
            case syntax.While() if (literal := self._context.fold(node.condition)) and literal.value:
                return node.body, [()]
            case syntax.Until():
                return node.body, [()]
            case syntax.Choose() if len(node.alternatives) > 1:
                return (), [()]
            case syntax.While() | syntax.Logical() | syntax.Chain() | syntax.Assert() | syntax.Choose():
                parts = syntax.children(node)
                return parts[:1], [(), parts[1:]]
            case syntax.For() | syntax.Parallel():
                return [node.elements], [(), node.body]
        return syntax.children(node), [()]
