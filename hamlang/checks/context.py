"""What all the checks share: the meaning of each global name, and the faults found so far."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Flag, auto
from functools import reduce
from operator import or_

from hamlang import folding, limits, operators, syntax
from hamlang.checks.variables import assigned_in
from hamlang.errors import HamError, suggestion
from hamlang.values import Value
from hamlang.vocabulary import THREAD_SENSORS, Action, Helper, Sensor, Signature, Vocabulary

BUILT_INS = (*operators.FUNCTIONS, "print", "tiles", "neighbours", "Choose")
RESERVED = frozenset(BUILT_INS) - operators.UNRESERVED


class Effect(Flag):
    """What running a piece of a program may do, besides giving a value."""

    NONE = 0
    ACT = auto()
    CHOOSE = auto()
    FORK = auto()
    PRINT = auto()
    UNKNOWN = auto()  # It calls a name that does not exist. No further fault should follow from that.


class Context:
    def __init__(self, program: syntax.Program, vocabulary: Vocabulary, overrides: Mapping[str, Value]) -> None:
        self.program, self.sensors, self.helpers = program, vocabulary.world_sensors, vocabulary.helpers
        self.constants, self.faults = folding.resolve(program, overrides, vocabulary)
        self.constant_names = {*vocabulary.constants, *(const.name for const in program.consts)}  # faulty ones too
        self.warnings: list[HamError] = []
        self.signatures: dict[str, list[Signature]] = {}
        for signature in (*THREAD_SENSORS, *vocabulary.calls):
            self.signatures.setdefault(signature.name, []).append(signature)
        self.machines = {
            machine.name: machine
            for machine in program.machines
            if machine.name not in self.signatures and machine.name not in RESERVED
        }
        self._hidden = folding.hidden_functions(program, vocabulary)
        self.functions = operators.FUNCTIONS.keys() - self._hidden
        self._variables_like_constants = {
            node.place
            for machine in program.machines
            for name in assigned_in(machine) & operators.CONSTANTS.keys()
            for node in syntax.walk(machine)
            if isinstance(node, syntax.Name) and node.name == name
        }
        self.callees = {name: self._machines_called(machine) for name, machine in self.machines.items()}
        self.callers: dict[str, list[str]] = {name: [] for name in self.machines}
        for caller, callees in self.callees.items():
            for callee in callees:
                self.callers[callee].append(caller)
        self._effects = dict.fromkeys(self.machines, Effect.NONE)
        self._spread_effects()

    def fault(self, message: str, node: syntax.Node) -> None:
        self.faults.append(HamError(message, node.place))

    def nearest(self, name: str, *known: Iterable[str]) -> str:
        if len(self.faults) >= limits.THOROUGH_FAULTS:
            return ""
        return suggestion(name, (candidate for names in known for candidate in names))

    def role(self, name: str) -> str | None:
        """What a call of this name would be a call of."""
        if name in self.signatures:
            first = self.signatures[name][0]
            return "an action" if isinstance(first, Action) else "a helper" if isinstance(first, Helper) else "a sensor"
        return "a machine" if name in self.machines else "a built-in" if name in BUILT_INS else None

    def signature(self, call: syntax.Call) -> Signature | None:
        """The sensor or action that takes this many arguments."""
        fitting = (one for one in self.signatures.get(call.name, ()) if len(one.parameters) == len(call.arguments))
        return next(fitting, None)

    def fold(self, expression: syntax.Expression) -> syntax.Literal | None:
        """The expression's value, if that is known before the run."""
        for node in syntax.walk(expression):
            if isinstance(node, syntax.Name) and node.name not in self.constants and not self.is_built_in(node):
                return None
        try:
            return syntax.Literal(expression.place, self._evaluate(expression, hints=False))
        except HamError:
            return None

    def required(self, expression: syntax.Expression) -> syntax.Literal | None:
        """The value of an expression that has to be constant. If it has none, that is a fault."""
        if any(name in self.constant_names and name not in self.constants for name in syntax.names_in(expression)):
            return None
        try:
            return syntax.Literal(expression.place, self._evaluate(expression, hints=True))
        except HamError as fault:
            self.faults.append(fault)
            return None

    def is_built_in(self, name: syntax.Name) -> bool:
        """Whether it is a constant such as `pi`, which no variable of its machine hides."""
        return name.name in operators.CONSTANTS and name.place not in self._variables_like_constants

    def _evaluate(self, expression: syntax.Expression, hints: bool) -> Value:
        names = (node for node in syntax.walk(expression) if isinstance(node, syntax.Name))
        variables = {node.name for node in names if node.place in self._variables_like_constants}
        return folding.evaluate(expression, self.constants, hints=hints, hidden=self._hidden | variables)

    def effects(self, *nodes: syntax.Node) -> Effect:
        """All that these nodes may do, in the machines that they call too."""
        return reduce(or_, {self.own_effect(inner) for node in nodes for inner in syntax.walk(node)}, Effect.NONE)

    def own_effect(self, node: syntax.Node) -> Effect:
        """What this node may do once its parts have been evaluated."""
        match node:
            case syntax.Choose():
                return Effect.CHOOSE
            case syntax.Parallel():
                return Effect.FORK
            case syntax.Call(name="print"):
                return Effect.PRINT
            case syntax.Call(name=name) if name in self.machines:
                return self._effects[name]
            case syntax.Call(name=name) if name not in BUILT_INS or name in self._hidden:
                signature = self.signature(node)
                return Effect.NONE if isinstance(signature, Sensor) else Effect.ACT if signature else Effect.UNKNOWN
        return Effect.NONE

    def impurity(self, expression: syntax.Expression) -> tuple[syntax.Node, str] | None:
        """The first part of an expression that does more than give a value, and what that is."""
        for node in syntax.walk(expression):
            for effect in self.own_effect(node) & ~Effect.UNKNOWN:
                name = node.name if isinstance(node, syntax.Call) else "Choose"
                return node, f"'{name}' can {str(effect.name).lower()}"
        return None

    def require_pure(self, expression: syntax.Expression, what: str) -> None:
        if impurity := self.impurity(expression):
            self.fault(f"{what} may only read and compute, but {impurity[1]}", impurity[0])

    def _machines_called(self, machine: syntax.Machine) -> set[str]:
        return {
            node.name for node in syntax.walk(machine) if isinstance(node, syntax.Call) and node.name in self.machines
        }

    def _spread_effects(self) -> None:
        pending = [(name, self.effects(*machine.body)) for name, machine in self.machines.items()]
        while pending:
            name, effects = pending.pop()
            if effects & ~self._effects[name]:
                self._effects[name] |= effects
                pending += ((caller, effects) for caller in self.callers[name])
