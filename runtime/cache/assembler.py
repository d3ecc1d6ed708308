"""From terms to code for the engine's stack machine."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

from hamlang.machine.terms import Apply, Compound, Derive, Lazy, Register, Sense, Term, Unknown
from hamlang.nesting import NestedCall
from hamlang.values import Value, exact
from hamlang.vocabulary import EFFECTORS, SELF, TUNED, Sensor, Vocabulary
from runtime.cache import cells
from runtime.cache import graph as g
from runtime.cache import opcodes as op
from runtime.cache.cells import Codec
from runtime.cache.graph import Graph
from runtime.domains.driver import in_python
from runtime.limits import EXACT

_Steps = list[tuple[int, int, int, int]]
_TAGS = {bool: cells.BOOLEAN, int: cells.INTEGER, float: cells.REAL, list: cells.LIST}


def register_of(register: Register) -> int:
    return g.OWNED_REGISTER + 1 + register.index


class Assembler:
    def __init__(self, graph: Graph, codec: Codec, vocabulary: Vocabulary) -> None:
        self.graph, self.codec = graph, codec
        self.constants: list[Value] = []
        self.sites: list[Compound] = []
        self.longest = 0  # No code needs a deeper stack than it has steps.
        self._sensors = {sensor: number for number, sensor in enumerate(vocabulary.sensors)}
        self._constants: dict[Hashable, int] = {}
        self._sites: dict[Compound, int] = {}
        self._codes: dict[Hashable, int] = {}
        graph.first_action = len(vocabulary.sensors)
        for call in (*vocabulary.sensors, *vocabulary.actions):
            rows = [  # Python passes on an integer that a port's double would round.
                (cells.BOOLEAN, max(each.low, 1 - EXACT), min(each.high, EXACT - 1))
                if each.kind is int
                else (cells.REAL, each.low, each.high)
                for each in call.parameters
            ]
            returns, personal = (call.returns, call.personal) if isinstance(call, Sensor) else (object, True)
            row = (graph.extend("parameters", rows), _TAGS.get(returns, cells.SYMBOL), personal, in_python(call))
            graph.extend("signatures", [row])

    def assemble(self, terms: Sequence[Term], into: Sequence[Register] = ()) -> int:
        """Code that puts the terms into these registers, all at once, or else leaves them on the stack."""
        steps = [step for term in terms for step in self._steps(term)]
        steps += [(op.STORE, register_of(register), 0, 0) for register in reversed(into)]
        if (key := tuple(steps)) not in self._codes:
            self._codes[key] = self.graph.extend("code", [*steps, (op.STOP, 0, 0, 0)])
            self.longest = max(self.longest, len(steps))
        return self._codes[key]

    def reload_constants(self) -> None:
        """After the heap has been emptied."""
        for number, value in enumerate(self.constants):
            if isinstance(value, tuple):
                self.graph.constants[number] = self.codec.encode(value)

    def _steps(self, term: Term) -> _Steps:
        if isinstance(term, Register):
            return [(op.LOAD, register_of(term), 0, 0)]
        if not isinstance(term, Unknown):
            return [(op.CONSTANT, self._constant(term), 0, 0)]
        assert isinstance(term, Compound)
        operands = [self._steps(operand) for operand in term.operands]
        match term, operands:
            case Lazy(operator="if"), [condition, if_true, if_false]:
                skip_true, skip_false = (op.JUMP_UNLESS, len(if_true) + 1, 0, 0), (op.JUMP, len(if_false), 0, 0)
                return [*condition, skip_true, *if_true, skip_false, *if_false]
            case Lazy(operator=operator), [left, right]:
                return [*left, (op.AND if operator == "and" else op.OR, len(right), 0, 0), *right]
            case Sense(sensor=sensor), _ if sensor is EFFECTORS:
                return [(op.SELF, 0, 0, 0)]
            case Sense(sensor=NestedCall(personal=personal)), _:
                opcode, operand = op.HELP, int(personal)
            case Sense(sensor=sensor), _ if sensor is not TUNED:
                opcode, operand = (op.SELF, 1) if sensor is SELF else (op.SENSE, self._sensors[sensor])
            case Apply(operator=operator), _:
                opcode, operand = op.APPLY, op.OPERATORS.index(operator) if operator in op.OPERATORS else op.OTHER
            case Derive() | Sense(), _:
                opcode, operand = op.APPLY, op.OTHER
        return [*(step for steps in operands for step in steps), (opcode, operand, len(operands), self._site(term))]

    def _constant(self, value: Value) -> int:
        if (key := exact(value)) not in self._constants:
            self._constants[key] = self.graph.extend("constants", [self.codec.encode(value)])
            self.constants.append(value)
        return self._constants[key]

    def _site(self, term: Compound) -> int:
        if (site := replace(term, operands=())) not in self._sites:
            self._sites[site] = len(self.sites)
            self.sites.append(site)
        return self._sites[site]
