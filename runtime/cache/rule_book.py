"""The rules that users see, read off the graph's paths from choice to choice."""

from __future__ import annotations

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from hamlang import syntax
from hamlang.machine import instructions as ins
from hamlang.machine.interpreter import Event, Passage
from hamlang.machine.spelling import Placeholder, spell_term, spell_test
from hamlang.machine.stacks import Stack, calls, identity, mapped, suspended, without_recipes
from hamlang.machine.terms import Apply, Compound, Register, Sense, Term, Unknown, parts, rewrite
from hamlang.spelling import spell
from hamlang.values import Value, show
from runtime.cache import graph as g
from runtime.cache.builder import Builder, tested
from runtime.cache.machine_states import describe
from runtime.cache.positions import Position
from runtime.cache.rules import Case, Condition, Point, Rule

_LONGEST_TERM = 60
"""A variable whose expression has more parts than this is shown as `x#1`, or a loop could double it at every turn."""


@dataclass(frozen=True)
class InternalTransition:
    """An internal transition as the engine counted it."""

    start_node: int
    start: Stack
    alternative: Value  # its position, or the element
    edge: int
    outcomes: Sequence[int]
    end: Stack
    hits: int


def rules_of(builder: Builder, transitions: Iterable[InternalTransition], earlier: Iterable[Rule]) -> list[Rule]:
    """One rule for each path, most hits first, with the hits of `earlier` rules added in."""
    hits: defaultdict[Case, Counter[Case]] = defaultdict(Counter)
    for rule in earlier:
        hits[replace(rule.general, hits=0)].update({replace(case, hits=0): case.hits for case in rule.cases})
    for transition in transitions:
        general, case = _Path(builder, transition).cases()
        hits[general][case] += transition.hits

    def order(case: Case) -> tuple[int, str]:
        return -case.hits, repr(case)

    rules = [
        Rule(
            replace(general, hits=cases.total()),
            tuple(sorted((replace(case, hits=n) for case, n in cases.items()), key=order)),
        )
        for general, cases in hits.items()
    ]
    return sorted(rules, key=lambda rule: order(rule.general))


def spell_alternative(choice: Event, alternative: Value) -> str:
    """As the program has it. The engine knows only a position, or an element without the names of its constants."""
    assert isinstance(choice.instruction, ins.Choose)
    if choice.instruction.pick:
        return choice.instruction.pick.spell(cast("int", alternative))
    if choice.instruction.texts:
        return choice.instruction.texts[cast("int", alternative)]
    if isinstance(alternative, Position):
        frame = choice.stack[-1]
        (listed,) = cast("syntax.Choose", frame.code.points[frame.pc]).alternatives
        if isinstance(listed, syntax.Operation) and listed.operator == "list":
            return spell(listed.operands[alternative])
        text = spell(listed)
        return f"{text if isinstance(listed, syntax.Name | syntax.Call) else f'({text})'}[{int(alternative)}]"
    elements, wanted = choice.terms[0] if isinstance(choice.terms[0], tuple) else (), identity(alternative)
    return show(next((element for element in elements if identity(element) == wanted), alternative))


class _Path:
    """Follows a transition through the graph, putting in place of each register the expression that filled it."""

    def __init__(self, builder: Builder, transition: InternalTransition) -> None:
        self.transition = transition
        self.start = without_recipes(builder.events[transition.start_node].stack)
        self.meanings = _names(self.start)
        self.seen: dict[str, Term] = {}  # the values that are known to have stood behind an expression
        self.abridged = 0
        self.tests: list[tuple[Term, bool, ins.Instruction]] = []
        self._note_values(self._explained(self.start), transition.start)

        choose = self.start[-1].instruction
        assert isinstance(choose, ins.Choose)
        self.choice = spell_alternative(builder.events[transition.start_node], transition.alternative)
        self.general_choice = self.choice
        if builder.graph.nodes[transition.start_node].register:
            assert choose.result is not None
            self.general_choice = (
                f"an element of {spell_term(self._meaning(builder.events[transition.start_node].terms[0]))}"
            )
            self.meanings[Register(self.start[-1].base + choose.result)] = Placeholder("<element>")
            is_position = isinstance(transition.alternative, Position)
            self.seen["<element>"] = Placeholder(f"<{self.choice}>") if is_position else transition.alternative

        edge, outcomes = transition.edge, iter(transition.outcomes)
        while (node := builder.graph.nodes[at := builder.graph.edges[edge]]).kind != g.CHOICE:
            event, edge = builder.events[at], node.edges
            if isinstance(event, Passage):
                self._fill(event)
            elif node.kind == g.TEST:
                edge += (outcome := next(outcomes))
                self.tests.append((self._meaning(tested(event)[0]), bool(outcome), event.instruction))
        self.end = self._explained(without_recipes(builder.events[at].stack))
        self._note_values(self.end, transition.end)

    def cases(self) -> tuple[Case, Case]:
        general = Case(_point(self._start_by_name()), self.general_choice, self._conditions(False), _point(self.end), 0)
        return general, Case(
            _point(self.transition.start), self.choice, self._conditions(True), _point(self.transition.end), 0
        )

    def _start_by_name(self) -> Stack:
        names = _names(self.start)
        return mapped(self.start, lambda value: names[value] if isinstance(value, Register) else value)

    def _fill(self, event: Passage) -> None:
        names = _names(without_recipes(event.then))
        filled = zip(event.registers, event.terms, strict=True)
        for register, term in [(register, self._meaning(term)) for register, term in filled if register in names]:
            if sum(1 for _ in parts(term)) > _LONGEST_TERM:
                self.abridged += 1
                term = Placeholder(f"{spell_term(names[register])}#{self.abridged}")
            self.meanings[register] = term

    def _meaning(self, term: Term) -> Term:
        return rewrite(term, lambda part: self.meanings[part] if isinstance(part, Register) else _unpacked(part))

    def _explained(self, stack: Stack) -> Stack:
        return mapped(stack, self._meaning)

    def _note_values(self, explained: Stack, filled: Stack) -> None:
        for frame, values in zip(explained, filled, strict=True):
            for slot, term in frame.held():
                if isinstance(term, Unknown) and not isinstance(values.values[slot], Unknown):
                    self.seen[spell_term(term)] = values.values[slot]

    def _filled_in(self, part: Term) -> Term:
        """Values stand for variables and for a sensor's arguments, but never for the reading that is tested."""
        if isinstance(part, Placeholder):
            return self.seen.get(part.name, part)
        if isinstance(part, Compound):
            known = self.seen if isinstance(part, Sense) else {}
            operands = (known.get(spell_term(each), self._filled_in(each)) for each in part.operands)
            return replace(part, operands=tuple(operands))
        return part

    def _conditions(self, filled: bool) -> tuple[Condition, ...]:
        conditions = (
            Condition(spell_test(self._filled_in(term) if filled else term), outcome, line_of(instruction))
            for term, outcome, instruction in self.tests
        )
        first: dict[tuple[str, bool], Condition] = {}
        for condition in conditions:
            first.setdefault((condition.predicate, condition.value), condition)
        return tuple(first.values())


def _unpacked(term: Term) -> Term:
    """`[a, b][0]` as `a`: that is how a helper machine's several results arrive."""
    match term:
        case Apply(operator="unpack", operands=(whole, _)):
            return whole
        case Apply(operator="index", operands=(Apply(operator="list", operands=elements), int(position))):
            return elements[position] if -len(elements) <= position < len(elements) else term
    return term


def _names(stack: Stack) -> dict[Register, Term]:
    """A name that several calls use is `Go.x` and, if they are calls of one machine, `Go2.x` at depth 2."""
    starts = calls(stack)
    held = [
        (value, frame.code.slots[slot] or f"${slot}", frame.code.name, bisect(starts, depth))
        for depth, frame in enumerate(stack)
        for slot, value in frame.held()
        if isinstance(value, Register)
    ]
    users: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for _, name, machine, call in held:
        users[name][call] = machine

    def qualified(name: str, machine: str, call: int) -> str:
        machines = [*users[name].values()]
        return name if len(machines) == 1 else f"{machine}{call if machines.count(machine) > 1 else ''}.{name}"

    return {register: Placeholder(qualified(name, machine, call)) for register, name, machine, call in held}


def _point(stack: Stack) -> Point:
    choose = stack[-1].instruction
    assert isinstance(choose, ins.Choose)
    return Point(choose.label, stack[-1].code.name, line_of(choose), describe(suspended(stack)))


def line_of(instruction: ins.Instruction) -> str:
    return f"{instruction.place.source.name}:{instruction.place.line}"
