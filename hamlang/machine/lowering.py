"""From the syntax tree to instructions: statements. Their expressions are in `lowering_expressions`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from hamlang import syntax
from hamlang.checked import Checked
from hamlang.errors import Place
from hamlang.machine import instructions as ins
from hamlang.machine.flow import analyse
from hamlang.machine.instructions import Code, Label
from hamlang.machine.lowering_reals import RealLowering
from hamlang.machine.recipe_terms import add_recipes
from hamlang.machine.terms import Apply, Lazy, Term, Unknown, fold
from hamlang.naming import Origin


def lower(checked: Checked) -> dict[str, Code]:
    """Every machine's code, by name."""
    machines = checked.program.machines
    codes = {
        machine.name: Code(machine.name, machine, [name.name for name in machine.parameters]) for machine in machines
    }
    for machine in machines:
        _MachineLowering(checked, codes, codes[machine.name]).machine(machine)
    analyse(list(codes.values()))
    add_recipes(list(codes.values()))
    return codes


class _MachineLowering(RealLowering):
    def __init__(self, checked: Checked, codes: Mapping[str, Code], code: Code) -> None:
        super().__init__(checked, codes, code)
        self.loop: tuple[Label, Label] | None = None  # where `continue` and `break` go

    def machine(self, machine: syntax.Machine) -> None:
        self.block(machine.body)
        self.emit(ins.Return(machine.place, terms=(None,)))
        if machine.given:
            self.code.given = self.aside(machine.given.place, partial(self.given, machine.given))
        if machine.given_after:
            self.code.given_after = self.aside(machine.given_after.place, partial(self.given, machine.given_after))
        self.code.halt = self.aside(machine.place, lambda: self.emit(ins.Halt(machine.place)))
        self.emit_asides()

    def given(self, line: syntax.Given) -> None:
        calls = [term for term in line.terms if isinstance(term, syntax.Call)]
        tiled, near = ([call for call in calls if call.name == name] for name in ("tiles", "neighbours"))
        keys = [term for term in line.terms if term not in (*tiled, *near)]
        values = (*keys, *(argument for call in (*tiled, *near) for argument in call.arguments))
        tilings = tuple(self.checked.tilings[call] for call in tiled)
        self.emit(ins.Report(line.place, len(keys), tilings, len(near), values, terms=self.terms(values)))

    def block(self, statements: syntax.Block) -> None:
        for statement in statements:
            self.statement(statement)

    def statement(self, statement: syntax.Statement) -> None:
        place = statement.place
        match statement:
            case syntax.Assign(targets=(target,), value=value):
                self.assign(target, self.term(value))
            case syntax.Assign(targets=targets, value=value):
                held = self.hold(self.term(value), place)
                for target in targets:
                    self.assign(target, held)
            case syntax.Evaluate(value=value):
                self.hold(self.term(value), place)
            case syntax.If():
                self.if_statement(statement)
            case syntax.While(condition=condition, body=body):
                with self.looping(place) as end:
                    self.emit(ins.Branch(condition.place, end, terms=(self.term(condition),)))
                    self.block(body)
            case syntax.For():
                self.for_statement(statement)
            case syntax.Until():
                self.until(statement)
            case syntax.Parallel():
                self.parallel(statement)
            case syntax.Return(value=value):
                term = self.term(value) if value else None
                self.emit(ins.Exit(place) if self.forks else ins.Return(place, terms=(term,)))
            case syntax.Assert(condition=condition, message=message):
                holds = Label()
                self.emit(ins.Branch(condition.place, holds, terms=(Apply((self.term(condition),), "not", place),)))
                self.emit(ins.Fail(place, terms=self.terms([message] if message else [])))
                self.mark(holds)
            case syntax.Continue() | syntax.Break():
                assert self.loop
                self.emit(ins.Jump(place, self.loop[isinstance(statement, syntax.Break)]))

    def assign(self, target: syntax.Target, term: Term) -> None:
        if isinstance(target, syntax.Name):
            self.store(self.slot(target.name), term, target.place)
            return
        count = len(target.targets)
        if isinstance(term, Apply) and term.operator == "list" and len(term.operands) == count:
            values: list[Term] = [self.hold(operand, target.place) for operand in term.operands]
        else:
            whole = self.hold(Apply((term, count), "unpack", target.place), target.place)
            values = [Apply((whole, position), "index", target.place) for position in range(count)]
        for inner, value in zip(target.targets, values, strict=True):
            self.assign(inner, value)

    def store(self, slot: int, term: Term, place: Place) -> None:
        self.emit(ins.Assign(place, terms=(term,), result=slot))

    def if_statement(self, statement: syntax.If) -> None:
        end = Label()
        for branch in statement.branches:
            otherwise = Label()
            self.emit(ins.Branch(branch.condition.place, otherwise, terms=(self.term(branch.condition),)))
            self.block(branch.body)
            self.emit(ins.Jump(branch.place, end))
            self.mark(otherwise)
        self.block(statement.otherwise)
        self.mark(end)

    @contextmanager
    def looping(self, place: Place, turns: int | None = None) -> Iterator[Label]:
        """Wraps what is emitted inside it in an endless loop, and gives the label that leaves it."""
        start, again, end = Label(), Label(), Label()
        outer = self.loop, self.in_loop
        self.loop, self.in_loop = (again, end), True
        self.mark(start)
        yield end
        self.mark(again)
        self.emit(ins.Repeat(place, start, turns))
        self.mark(end)
        self.loop, self.in_loop = outer

    def for_statement(self, statement: syntax.For) -> None:
        source, place = statement.elements, statement.elements.place
        step: Term = 1
        if isinstance(source, syntax.Call) and source.name == "range":  # Counted, so that it may be of any length.
            roles = ("index", "stop", "step") if len(source.arguments) > 1 else ("stop",)
            terms = self.terms(source.arguments)
            listed: Term = Apply(terms, "range", place)
            bounds = [
                self.hold(Apply((term,), "whole", place), place, Origin(statement, role))
                for term, role in zip(terms, roles, strict=False)
            ]
            counter = bounds[0] if len(bounds) > 1 else self.hold(0, place, Origin(statement, "index"))
            stop = bounds[min(len(bounds) - 1, 1)]
            element: Term = counter
            more: Term = Apply((counter, stop), "<", place)
            if len(bounds) == 3:
                step = bounds[2]
                self.hold(Apply((0, 0, step), "range", place), place)  # Refuses a step of zero.
                more = Lazy((Apply((step, 0), ">", place), more, Apply((counter, stop), ">", place)), "if")
        else:
            listed = self.term(source)
            elements = self.hold(Apply((listed,), "elements", place), place, Origin(statement, "elements"))
            counter = self.hold(0, place, Origin(statement, "index"))
            more = Apply((counter, Apply((elements,), "len", place)), "<", place)
            element = Apply((elements, counter), "index", place)
        with self.looping(statement.place, self.length_of(listed)) as end:
            self.emit(ins.Branch(place, end, terms=(more,)))
            self.assign(statement.target, element)
            self.store(counter.slot, Apply((counter, step), "+", place), place)
            self.block(statement.body)

    def length_of(self, listed: Term) -> int | None:
        match fold(listed, [Unknown()] * len(self.code.slots), None):
            case (tuple() as elements) | Apply(operator="list", operands=elements):
                return len(elements)
        return None

    def until(self, statement: syntax.Until) -> None:
        end, condition = Label(), statement.condition

        def guard() -> None:
            goes_on = Label()
            self.emit(ins.Branch(condition.place, goes_on, terms=(self.term(condition),)))
            self.emit(ins.Abandon(statement.place, end))
            self.mark(goes_on)

        outer = self.guards
        self.guards = (*outer, self.aside(statement.place, guard))
        self.block(statement.body)
        self.guards = outer
        self.mark(end)

    def parallel(self, statement: syntax.Parallel) -> None:
        body, end, place = Label(), Label(), statement.place
        elements = Apply((self.term(statement.elements),), "elements", statement.elements.place)
        self.emit(ins.Fork(place, body, self.slot(statement.target.name), terms=(elements,)), statement)
        fork = len(self.code.instructions) - 1
        self.emit(ins.Jump(place, end))
        # The enclosing `until` blocks are for the waiting thread to watch.
        outer = self.guards, self.forks
        self.guards, self.forks = (), (*self.forks, fork)
        self.mark(body)
        self.block(statement.body)
        self.emit(ins.Exit(place))
        self.guards, self.forks = outer
        self.mark(end)
