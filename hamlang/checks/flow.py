"""Follows each path through a machine: variables are assigned before they are read, and jumps have somewhere to go."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TypeAlias

from hamlang import syntax
from hamlang.checks.context import Context, Effect
from hamlang.checks.given import terms_of, tiles_of
from hamlang.checks.variables import assigned_in, read_in
from hamlang.errors import HamError

_Assigned: TypeAlias = frozenset[str] | None
"""The variables that have a value on every path to a point, or None where no path leads."""

_WORDS = ("True", "False", "None", "break", "continue", "pass", "return")


def check_flow(context: Context, machine: syntax.Machine) -> None:
    _Flow(context, machine).check()


def _meet(*paths: _Assigned) -> _Assigned:
    taken = [assigned for assigned in paths if assigned is not None]
    return frozenset.intersection(*taken) if taken else None


@dataclass
class _Join:
    """A point that jumps lead to."""

    assigned: _Assigned = None

    def reach(self, assigned: _Assigned) -> None:
        self.assigned = _meet(self.assigned, assigned)


@dataclass(frozen=True)
class _Surroundings:
    """What encloses a statement, within its own thread."""

    after_loop: _Join | None = None
    next_turn: _Join | None = None
    after_untils: tuple[_Join, ...] = ()
    inherited: frozenset[str] | None = None  # in a `parallel` body, the variables of the code around it
    own: set[str] = field(default_factory=set)  # the variables that this thread has assigned so far, on any path


class _Flow:
    def __init__(self, context: Context, machine: syntax.Machine) -> None:
        self._context = context
        self._machine = machine
        self._variables = assigned_in(machine)
        self._of_ended_threads: set[str] = set()
        # Any thread may assign it.
        self._throwaway = {"_"} - read_in(machine) if "_" in self._variables else set[str]()

    def check(self) -> None:
        around = _Surroundings()
        assigned: _Assigned = frozenset()
        for parameter in self._machine.parameters:
            if parameter.name in around.own:
                self._context.fault(f"there are two parameters named '{parameter.name}'", parameter)
            assigned = self._assign(parameter, assigned, around)
        tiles = tiles_of(self._machine)
        for term in terms_of(self._machine):
            # The options of tiles are constants, and are checked as such.
            for value in term.arguments if isinstance(term, syntax.Call) and term in tiles else (term,):
                self._read(value, assigned, around, "is not a parameter, and 'given' cannot read other variables")
        self._block(self._machine.body, assigned, around)

    def _block(self, block: syntax.Block, assigned: _Assigned, around: _Surroundings) -> _Assigned:
        warned = assigned is None
        for statement in block:
            if assigned is None and not warned:
                self._context.warnings.append(HamError("this code can never run", statement.place))
                warned = True
            assigned = self._statement(statement, assigned, around)
        return assigned

    def _statement(self, statement: syntax.Statement, assigned: _Assigned, around: _Surroundings) -> _Assigned:
        match statement:
            case syntax.Evaluate():
                self._read(statement.value, assigned, around)
            case syntax.Assign():
                self._read(statement.value, assigned, around)
                for target in statement.targets:
                    assigned = self._assign(target, assigned, around)
            case syntax.Assert():
                for part in syntax.children(statement):
                    self._read(part, assigned, around)
                if isinstance(statement.condition, syntax.Literal) and not statement.condition.value:
                    return None
            case syntax.If():
                end = _Join()
                for branch in statement.branches:
                    self._read(branch.condition, assigned, around)
                    end.reach(self._block(branch.body, assigned, around))
                return _meet(end.assigned, self._block(statement.otherwise, assigned, around))
            case syntax.While() | syntax.For():
                return self._loop(statement, assigned, around)
            case syntax.Until():
                self._read(statement.condition, assigned, around, "must have a value before the 'until' that tests it")
                abandoned = _Join()
                inside = replace(around, after_untils=(*around.after_untils, abandoned))
                return _meet(self._block(statement.body, assigned, inside), abandoned.assigned)
            case syntax.Parallel():
                self._parallel(statement, assigned, around)
            case syntax.Return():
                if statement.value:
                    self._read(statement.value, assigned, around)
                    if around.inherited is not None:
                        self._context.fault("a thread cannot return a value; a bare 'return' ends it", statement)
                return None
            case syntax.Break() | syntax.Continue():
                return self._jump(statement, assigned, around)
        return assigned

    def _loop(self, loop: syntax.While | syntax.For, assigned: _Assigned, around: _Surroundings) -> _Assigned:
        after, next_turn = _Join(), _Join()
        inside = replace(around, after_loop=after, next_turn=next_turn)
        header = loop.condition if isinstance(loop, syntax.While) else loop.elements
        self._read(header, assigned, around)
        if isinstance(header, syntax.Operation) and header.operator == "list":
            entered = bool(header.operands)
        else:
            entered = bool((literal := self._context.fold(header)) and literal.value)
        if isinstance(loop, syntax.While):
            self._block(loop.body, assigned, inside)
        else:
            end = self._block(loop.body, self._assign(loop.target, assigned, around), inside)
            after.reach(_meet(end, next_turn.assigned))
        return after.assigned if entered else assigned

    def _jump(self, jump: syntax.Break | syntax.Continue, assigned: _Assigned, around: _Surroundings) -> _Assigned:
        word, join = ("break", around.after_loop) if isinstance(jump, syntax.Break) else ("continue", around.next_turn)
        if join is None:
            hint = "" if around.inherited is None else " of this thread; a bare 'return' ends the thread"
            self._context.fault(f"'{word}' is not inside a loop{hint}", jump)
            return assigned
        join.reach(assigned)
        return None

    def _parallel(self, parallel: syntax.Parallel, assigned: _Assigned, around: _Surroundings) -> None:
        self._read(parallel.elements, assigned, around)
        self._may_be_abandoned(parallel, assigned, around)
        thread = _Surroundings(inherited=frozenset(around.own).union(around.inherited or ()))
        self._block(parallel.body, self._assign(parallel.target, assigned, thread), thread)
        self._of_ended_threads |= thread.own

    def _assign(self, target: syntax.Target, assigned: _Assigned, around: _Surroundings) -> _Assigned:
        variables = [node for node in syntax.walk(target) if isinstance(node, syntax.Name)]
        for variable in variables:
            if variable.name in self._context.constant_names:
                self._context.fault(f"'{variable.name}' is a constant, so it cannot be a variable", variable)
            elif variable.name in (around.inherited or ()) and variable.name not in self._throwaway:
                message = f"a thread cannot assign '{variable.name}', which belongs to the code around the 'parallel'"
                self._context.fault(message, variable)
            around.own.add(variable.name)
        return None if assigned is None else assigned.union(variable.name for variable in variables)

    def _read(self, expression: syntax.Node, assigned: _Assigned, around: _Surroundings, unset: str = "") -> None:
        """Checks the names in an expression. `unset` says what is wrong with a variable that has no value here."""
        context = self._context
        for node in syntax.walk(expression):
            if not isinstance(node, syntax.Name) or node.name in context.constant_names or context.is_built_in(node):
                continue
            if node.name not in self._variables:
                if role := context.role(node.name):
                    context.fault(f"'{node.name}' is {role}: call it, as in {node.name}(...)", node)
                else:
                    nearest = context.nearest(node.name, self._variables, context.constant_names, _WORDS)
                    context.fault(f"unknown name '{node.name}'{nearest}", node)
            elif assigned is not None and node.name not in assigned:
                context.fault(f"'{node.name}' {unset or self._why_unset(node.name, around)}", node)
        self._may_be_abandoned(expression, assigned, around)

    def _why_unset(self, name: str, around: _Surroundings) -> str:
        if name in around.own or name in (around.inherited or ()):
            return "may have no value here: it is not assigned on every path"
        if name in self._of_ended_threads:
            return "belongs to the threads of a 'parallel', and cannot be read after it"
        return "is read before it is assigned"

    def _may_be_abandoned(self, node: syntax.Node, assigned: _Assigned, around: _Surroundings) -> None:
        """After an action in this node, any enclosing `until` may end with no more assigned than is now."""
        if around.after_untils and Effect.ACT in self._context.effects(node):
            for after in around.after_untils:
                after.reach(assigned)
