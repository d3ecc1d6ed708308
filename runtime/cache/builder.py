"""Grows the graph, one edge at each cache miss, by running the interpreter on symbols."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cache, partial
from typing import get_type_hints

from hamlang.machine import faults, interpreter
from hamlang.machine import instructions as ins
from hamlang.machine.abstraction import abstraction
from hamlang.machine.instructions import Code
from hamlang.machine.interpreter import Event, Passage
from hamlang.machine.stacks import Stack, exact_key, guards, registers, start
from hamlang.machine.terms import Apply, Register, Sense, Term, Variable, parts
from hamlang.naming import Names
from hamlang.tiling import Tiling
from hamlang.vocabulary import EFFECTORS, Vocabulary
from runtime import limits
from runtime.cache import graph as g
from runtime.cache.assembler import Assembler, register_of
from runtime.cache.cells import Codec
from runtime.cache.census import Census
from runtime.cache.graph import Graph
from runtime.decisions.decision import TOP_LEVEL

_NODE_FIELDS = tuple(get_type_hints(g.Node))
_Onward = Stack | Callable[[], Stack]  # Asides are laid out only if their edge is ever taken.
_Plan = tuple[dict[str, int], list[_Onward]]


def tested(event: Event) -> tuple[Term, bool]:
    """A test's term without its leading `not`s, and whether they turn it round."""
    term, negated = event.terms[0], False
    while isinstance(term, Apply) and term.operator == "not":
        term, negated = term.operands[0], not negated
    return term, negated


class Builder:
    def __init__(
        self,
        codes: Mapping[str, Code],
        vocabulary: Vocabulary,
        codec: Codec,
        add_tilings: Callable[[tuple[Tiling, ...]], int] | None,
    ) -> None:
        """With no `add_tilings`, nobody looks at the state, and `given` lines are not read."""
        self.graph = Graph()
        self.assembler = Assembler(self.graph, codec, vocabulary)
        self.events: list[Event] = []  # by node
        self.registers = 1
        self.memos: dict[Hashable, int] = {}
        self._actions = {action: number for number, action in enumerate(vocabulary.actions)}
        self._add_tilings = add_tilings
        self._nodes: dict[Hashable, int] = {}
        self._census = Census()
        self._names = cache(lambda code: Names(code.source))
        self._onward: list[_Onward] = []  # by edge
        self._add_edges([start(codes["Top"])])

    def explore(self, edge: int) -> int:
        onward = self._onward[edge]
        falls = [TOP_LEVEL]
        node = self.node(onward() if callable(onward) else onward, falls)
        self.graph.edges[edge], self.graph.floors[edge] = node, min(falls)
        return node

    def node(self, stack: Stack, falls: list[int] | None = None) -> int:
        """The node at which the interpreter next needs something, from this stack."""
        event = interpreter.run(stack, None, falls)
        if (key := exact_key(event.stack)) not in self._nodes:
            if len(self.events) >= limits.NODES:
                raise self._census.refusal(f"{limits.NODES:,} cached nodes")
            if self._census.many_reals and len(self.events) >= limits.NODES_WITH_REALS:
                raise self._census.refusal(f"{limits.NODES_WITH_REALS:,} cached nodes with a real-valued counter")
            self._census.add(event.stack)
            self._nodes[key] = self._add_node(event)
        return self._nodes[key]

    def _add_node(self, event: Event) -> int:
        fields, onward = self._plan(event)
        if "code" not in fields:
            fields["code"] = self.assembler.assemble(event.terms)
        live = sorted(set(map(register_of, registers(event.stack))))
        first_live = self.graph.extend("live", live)
        fields |= {"edges": self._add_edges(onward), "live": first_live, "live_end": first_live + len(live)}
        fields.setdefault("values", len(event.terms))
        top = (event.then if isinstance(event, Passage) else event.stack)[-1]
        # Twice the top frame, for the copy that a fork's thread starts in.
        self.registers = max(self.registers, register_of(Register(top.base + 2 * len(top.values))))
        self.events.append(event)
        return self.graph.extend("nodes", [tuple(fields.get(name, 0) for name in _NODE_FIELDS)])

    def _add_edges(self, onward: list[_Onward]) -> int:
        self._onward += onward
        self.graph.extend("floors", [TOP_LEVEL] * len(onward))
        return self.graph.extend("edges", [g.UNEXPLORED] * len(onward))

    def _plan(self, event: Event) -> _Plan:
        if isinstance(event, Passage):
            code = self.assembler.assemble(event.terms, into=event.registers)
            kind = g.TURN if event.is_turn else g.FILL
            return {"kind": kind, "code": code, "values": 0, "number": faults.loop_order(event)}, [event.then]
        match instruction := event.instruction:
            case ins.Branch():
                (term, negated), outcomes = tested(event), list[_Onward](interpreter.outcomes(event))
                return {"kind": g.TEST, "code": self.assembler.assemble([term])}, outcomes[:: -1 if negated else 1]
            case ins.Print():
                return {"kind": g.PRINT}, [event.onward]
            case ins.Report():
                return self._report(event, instruction), [event.onward]
            case ins.ReportDefault():
                return {"kind": g.REPORT, "tilings": -1, "memo": -1}, [event.onward]
            case ins.Choose():
                return self._choice(event, instruction)
            case ins.Act():
                fields, view = self._view(event, None)
                fields |= {"kind": g.ACT, "number": self._actions[instruction.action]}
                return fields, [view, partial(interpreter.after_action, event)]
            case ins.Fork():
                (child, register), watched = interpreter.child(event), guards(event.stack)
                fields = {"kind": g.FORK, "register": register_of(register), "has_guards": bool(watched)}
                fields["may_spin"] = interpreter.may_spin(event.stack)
                return fields, [partial(interpreter.looking, event, watched), child, event.onward]
            case ins.Exit():
                return {"kind": g.EXIT, "may_spin": interpreter.may_spin(event.stack)}, []
        kinds: dict[type, int] = {ins.Return: g.END, ins.Halt: g.HALT, ins.Fail: g.FAIL, ins.Call: g.FAIL}
        return {"kind": kinds[type(instruction)]}, []

    def _choice(self, event: Event, choose: ins.Choose) -> _Plan:
        fields, view = self._view(event, choose.default)
        options = interpreter.alternatives(event, on_symbols=True)
        fields |= {"kind": g.CHOICE, "alternatives": len(choose.targets), "ends_menu": bool(choose.pick)}
        variables = list(self._real_variables(event.stack))
        first = self.graph.extend("variables", variables)
        fields |= {"variables": first, "variables_end": first + len(variables)}
        if options and isinstance(element := options[0][0], Register):
            fields |= {"register": register_of(element), "may_list_reals": choose.may_list_reals}
            if choose.position is not None:
                fields["position_register"] = register_of(Register(event.stack[-1].base + choose.position))
        return fields, [view, *(onward for _, onward in options)]

    def _real_variables(self, stack: Stack) -> Iterator[tuple[int, int]]:
        """Each one's register, and a name that follows from the source, since a network is saved under it."""
        for frame in stack:
            code = frame.code
            for slot, value in frame.held():
                variable = slot in code.hidden_reals and (code.slots[slot] or code.origins.get(slot))
                if variable and isinstance(value, Register):
                    name = f"{code.name} {self._names(code).of_variable(variable)}"
                    yield register_of(value), ~zlib.crc32(ascii(name).encode())

    def _view(self, event: Event, default: ins.Label | None) -> tuple[dict[str, int], _Onward]:
        lines = abstraction(event.stack).lines if self._add_tilings else []
        asides = [line for line in lines if line] + ([(len(event.stack) - 1, default)] if default else [])
        fields = {"has_view": bool(asides), "state_first": None in lines[:1], "state_last": None in lines[1:]}
        return dict[str, int](fields), partial(interpreter.looking, event, asides)

    def _report(self, event: Event, report: ins.Report) -> dict[str, int]:
        assert self._add_tilings
        keys = report.keys
        # A real that the program itself spelled out is as good a key as its text.
        terms = [repr(term) if at < keys and _is_known_fraction(term) else term for at, term in enumerate(event.terms)]
        code = self.assembler.assemble(terms)
        read = [part for term in terms for part in parts(term)]
        own = any(isinstance(part, Sense) and (part.sensor.personal or part.sensor is EFFECTORS) for part in read)
        reads_variables = any(isinstance(part, Variable) for term in report.terms for part in parts(term))
        memo = (
            -1
            if any(isinstance(part, Register) for part in read)
            else self.memos.setdefault((report, code), len(self.memos))
        )
        return {
            "kind": g.REPORT,
            "code": code,
            "number": self._add_tilings(report.tilings),
            "tilings": len(report.tilings),
            "keys": keys,
            "neighbours": report.neighbours,
            "line": report.place.line,
            "memo": memo,
            "shared": not own and not reads_variables,
        }


def _is_known_fraction(term: Term) -> bool:
    return any(map(_is_known_fraction, term)) if isinstance(term, tuple) else isinstance(term, float) and term % 1 != 0
