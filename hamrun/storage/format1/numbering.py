"""How format 1 numbered a machine's instructions and slots, and which slots it kept in m.

This retraces the lowering of release 0.1.0, and must stay as it is when today's lowering changes. It notes only what
each instruction reads and writes, and where it can go. Asides came last, and so shifted no number.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from hamlang import syntax
from hamlang.checked import Checked
from hamlang.naming import Origin


class _Term(NamedTuple):
    reads: frozenset[int] = frozenset()
    compound: bool = False
    elements: tuple[_Term, ...] | None = None  # of a list display


class _Label:
    pc = -1


@dataclass
class Instruction:
    reads: frozenset[int]
    result: int | None
    jumps: Sequence[_Label]
    goes_on: bool
    stop: syntax.Node | None = None  # the choice, action, call or fork, if a frame can stand here
    fork: tuple[_Label, int] | None = None  # where its threads start, and their element's slot
    kept: set[int] = field(default_factory=set)  # the slots that are read later
    live: set[int] = field(default_factory=set)  # or here
    acts: bool = False


def _compound(*operands: _Term) -> _Term:
    return _Term(frozenset[int]().union(*(operand.reads for operand in operands)), True)


def _variable(slot: int) -> _Term:
    return _Term(frozenset([slot]))


class OldLowering:
    def __init__(self, checked: Checked, machine: syntax.Machine) -> None:
        self.slots: list[str | Origin | None] = [name.name for name in machine.parameters]
        self.instructions: list[Instruction] = []
        self._constants, self._machines = checked.constants, {each.name for each in checked.program.machines}
        self._actions = {(action.name, len(action.parameters)) for action in checked.vocabulary.actions}
        self._guards: list[tuple[syntax.Node, _Label]] = []
        self._loop = (_Label(), _Label())
        self._watched: list[tuple[set[int], Sequence[syntax.Node]]] = []  # slots to add the asides' variables to
        self._given = [line for line in (machine.given, machine.given_after) if line]
        self._block(machine.body)
        self._emit(goes_on=False)
        self._mark_live_slots()

    def in_m(self, pc: int) -> set[int]:
        """A branch on a constant counts both ways here, so this may add a slot that was always empty."""
        return self.instructions[pc].live if self.instructions[pc].acts else self.instructions[pc].kept

    def _mark_live_slots(self) -> None:
        for slots, asides in self._watched:
            names = {name for aside in asides for name in syntax.names_in(aside)}
            slots.update(slot for slot, name in enumerate(self.slots) if isinstance(name, str) and name in names)
        changed, listing = True, self.instructions
        while changed:
            changed = False
            for pc, each in reversed(list(enumerate(listing))):
                before = len(each.live), len(each.kept)
                for after in [label.pc for label in each.jumps] + [pc + 1] * each.goes_on:
                    each.kept |= listing[after].live - {each.result}
                each.live |= each.kept | each.reads
                if each.fork:
                    each.live |= listing[each.fork[0].pc].live - {each.fork[1]}
                changed |= before != (len(each.live), len(each.kept))

    def _emit(
        self, *terms: _Term, result: int | None = None, jumps: Sequence[_Label] = (), goes_on: bool = True
    ) -> Instruction:
        self.instructions.append(Instruction(_compound(*terms).reads, result, jumps, goes_on))
        return self.instructions[-1]

    def _stop(self, node: syntax.Node, instruction: Instruction) -> Instruction:
        guards = [] if isinstance(node, syntax.Choose) else self._guards
        instruction.stop, instruction.jumps = node, [*instruction.jumps, *(end for _, end in guards)]
        self._watched.append((instruction.kept, [*self._given, *(condition for condition, _ in guards)]))
        return instruction

    def _jump(self, label: _Label) -> None:
        self._emit(jumps=[label], goes_on=False)

    def _mark(self, label: _Label) -> None:
        label.pc = len(self.instructions)

    def _slot(self, name: str) -> int:
        if name not in self.slots:
            self.slots.append(name)
        return self.slots.index(name)

    def _temporary(self, origin: Origin | None) -> int:
        self.slots.append(origin)
        return len(self.slots) - 1

    def _hold(self, term: _Term, origin: Origin | None = None) -> _Term:
        self._emit(term, result=(slot := self._temporary(origin)))
        return _variable(slot)

    def _block(self, statements: Iterable[syntax.Statement]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, statement: syntax.Statement) -> None:
        end = _Label()
        match statement:
            case syntax.Assign(targets=targets, value=value):
                term = self._term(value) if len(targets) == 1 else self._hold(self._term(value))
                for target in targets:
                    self._assign(target, term)
            case syntax.Evaluate(value=value):
                self._hold(self._term(value))
            case syntax.If():
                for branch in statement.branches:
                    self._emit(self._term(branch.condition), jumps=[otherwise := _Label()])
                    self._block(branch.body)
                    self._jump(end)
                    self._mark(otherwise)
                self._block(statement.otherwise)
            case syntax.While(condition=condition):
                endless = isinstance(condition, syntax.Literal) and bool(condition.value)
                self._looping(statement, end, lambda: self._emit(self._term(condition), jumps=[end] * (not endless)))
            case syntax.For():
                self._for(statement, end)
            case syntax.Until():
                self._guards = [*self._guards, (statement.condition, end)]
                self._block(statement.body)
                self._guards = self._guards[:-1]
            case syntax.Parallel():
                fork = self._stop(statement, self._emit(self._term(statement.elements)))
                fork.fork, guards, self._guards = (_Label(), self._slot(statement.target.name)), self._guards, []
                self._jump(end)
                self._mark(fork.fork[0])
                self._block(statement.body)
                self._emit(goes_on=False)
                self._guards = guards
            case syntax.Return(value=value):
                self._emit(*self._terms([value] if value else []), goes_on=False)
            case syntax.Assert(condition=condition, message=message):
                self._emit(self._term(condition), jumps=[end])
                self._emit(*self._terms([message] if message else []), goes_on=False)
            case syntax.Continue() | syntax.Break():
                self._jump(self._loop[isinstance(statement, syntax.Break)])
        self._mark(end)

    def _assign(self, target: syntax.Target, term: _Term) -> None:
        if isinstance(target, syntax.Name):
            self._emit(term, result=self._slot(target.name))
            return
        if term.elements is not None and len(term.elements) == len(target.targets):
            values = [self._hold(element) for element in term.elements]
        else:
            values = [_compound(self._hold(term))] * len(target.targets)
        for inner, value in zip(target.targets, values, strict=True):
            self._assign(inner, value)

    def _looping(self, loop: syntax.While | syntax.For, end: _Label, begin_turn: Callable[[], object]) -> None:
        outer, start, self._loop = self._loop, _Label(), (_Label(), end)
        self._mark(start)
        begin_turn()
        self._block(loop.body)
        self._mark(self._loop[0])
        self._jump(start)
        self._loop = outer

    def _for(self, loop: syntax.For, end: _Label) -> None:
        source = loop.elements
        if isinstance(source, syntax.Call) and source.name == "range":
            roles = ("stop",) if len(source.arguments) == 1 else ("index", "stop", "step")
            terms = self._terms(source.arguments)
            held = {role: self._hold(term, Origin(loop, role)) for role, term in zip(roles, terms, strict=False)}
            if "step" in held:
                self._hold(held["step"])
        else:
            held = {"elements": self._hold(self._term(source), Origin(loop, "elements"))}
        if "index" not in held:
            held["index"] = self._hold(_Term(), Origin(loop, "index"))

        def begin_turn() -> None:
            self._emit(*held.values(), jumps=[end])
            self._assign(loop.target, _compound(*held.values()))
            self._emit(*held.values(), result=min(held["index"].reads))

        self._looping(loop, end, begin_turn)

    def _is_effect(self, node: syntax.Node) -> bool:
        if isinstance(node, syntax.Call):
            return node.name in (*self._machines, "print") or (node.name, len(node.arguments)) in self._actions
        return isinstance(node, syntax.Choose)

    def _has_effect(self, *expressions: syntax.Expression) -> bool:
        return any(self._is_effect(node) for expression in expressions for node in syntax.walk(expression))

    def _terms(self, expressions: Sequence[syntax.Expression]) -> list[_Term]:
        last_effect = max((at for at, each in enumerate(expressions) if self._has_effect(each)), default=0)
        terms = []
        for at, expression in enumerate(expressions):
            term = self._term(expression)
            terms.append(self._hold(term, Origin(expression)) if at < last_effect and term.compound else term)
        return terms

    def _term(self, node: syntax.Expression) -> _Term:
        match node:
            case syntax.Name(name=name) if name not in self._constants:
                return _variable(self._slot(name))
            case syntax.Operation():
                terms = self._terms(node.operands)
                return _compound(*terms)._replace(elements=tuple(terms) if node.operator == "list" else None)
            case syntax.Chain():
                return self._chain(node) if self._has_effect(node) else _compound(*self._terms(node.operands))
            case syntax.Logical(left=left, right=right):
                if not self._has_effect(right):
                    return _compound(self._term(left), self._term(right))
                first = self._hold(self._term(left), Origin(left))
                arms: list[Callable[[], _Term]] = [partial(self._term, right), lambda: first]
                return self._either(node, first, arms if node.operator == "and" else arms[::-1])
            case syntax.Conditional(condition=condition, if_true=if_true, if_false=if_false):
                if not self._has_effect(if_true, if_false):
                    return _compound(self._term(condition), self._term(if_true), self._term(if_false))
                arms = [partial(self._term, if_true), partial(self._term, if_false)]
                return self._either(node, self._term(condition), arms)
            case syntax.Call():
                return self._call(node)
            case syntax.Choose():
                return self._choose(node)
        return _Term()

    def _either(self, node: syntax.Node, condition: _Term, arms: Sequence[Callable[[], _Term]]) -> _Term:
        starts = (_Label(), _Label())
        self._emit(condition, jumps=starts[1:])
        return self._arms(node, starts, arms)

    def _arms(self, node: syntax.Node, starts: Sequence[_Label], arms: Sequence[Callable[[], _Term]]) -> _Term:
        result, end = self._temporary(Origin(node)), _Label()
        for start, arm in zip(starts, arms, strict=True):
            self._mark(start)
            self._emit(arm(), result=result)
            self._jump(end)
        self._mark(end)
        return _variable(result)

    def _chain(self, chain: syntax.Chain) -> _Term:
        result, end = self._temporary(Origin(chain)), _Label()
        left = self._hold(self._term(chain.operands[0]), Origin(chain.operands[0]))
        for operand in chain.operands[1:]:
            right = self._hold(self._term(operand), Origin(operand))
            self._emit(left, right, result=result)
            self._emit(_variable(result), jumps=[end])
            left = right
        self._mark(end)
        return _variable(result)

    def _call(self, call: syntax.Call) -> _Term:
        terms = self._terms([*call.arguments, *(keyword.value for keyword in call.keywords)])
        if call.name in self._machines:
            self._stop(call, self._emit(*terms, result=(result := self._temporary(Origin(call)))))
            return _variable(result)
        if not self._is_effect(call):
            return _compound(*terms)
        instruction = self._emit(*terms)
        if call.name != "print":
            self._stop(call, instruction).acts = True
        return _Term()

    def _choose(self, choose: syntax.Choose) -> _Term:
        if len(choose.alternatives) == 1:
            elements, result = self._term(choose.alternatives[0]), self._temporary(Origin(choose))
            instruction, term = self._stop(choose, self._emit(elements, result=result)), _variable(result)
        else:
            targets = [_Label() for _ in choose.alternatives]
            instruction = self._stop(choose, self._emit(jumps=targets, goes_on=False))
            term = self._arms(choose, targets, [partial(self._term, each) for each in choose.alternatives])
        self._watched.append((instruction.live, [choose.default] if choose.default else []))
        return term
