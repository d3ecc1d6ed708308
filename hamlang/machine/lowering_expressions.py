"""From expressions to terms. Whatever acts, chooses or calls a machine is taken out into instructions of its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce

from hamlang import syntax
from hamlang.checked import Checked
from hamlang.checks.variables import assigned_in
from hamlang.errors import Place
from hamlang.folding import hidden_functions
from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Code, Label
from hamlang.machine.terms import Apply, Compound, Lazy, Sense, Term, Variable
from hamlang.naming import Origin
from hamlang.nesting import nest
from hamlang.operators import CONSTANTS, FUNCTIONS
from hamlang.spelling import spell
from hamlang.vocabulary import THREAD_SENSORS, Helper, Sensor


class ExpressionLowering:
    def __init__(self, checked: Checked, codes: Mapping[str, Code], code: Code) -> None:
        self.checked, self.codes, self.code = checked, codes, code
        vocabulary = checked.vocabulary
        sensors = (*vocabulary.sensors, *vocabulary.helpers, *THREAD_SENSORS)
        self.sensors = {(call.name, len(call.parameters)): call for call in sensors}
        self.actions = {(call.name, len(call.parameters)): call for call in vocabulary.actions}
        self.functions = FUNCTIONS.keys() - hidden_functions(checked.program, vocabulary)
        variables = assigned_in(code.source)
        self.constants = {name: CONSTANTS[name] for name in CONSTANTS.keys() - variables} | dict(checked.constants)
        self.named_slots = {name: slot for slot, name in enumerate(code.slots)}
        self.guards: tuple[Label, ...] = ()
        self.forks: tuple[int, ...] = ()
        self.in_loop = False
        self.asides: list[tuple[Label, Place, Callable[[], None]]] = []

    def emit(self, instruction: ins.Instruction, point: syntax.Node | None = None) -> None:
        """An instruction at which a frame can stand needs its `point` in the source, by which a saved run knows it."""
        if point:
            self.code.points[len(self.code.instructions)] = point
        instruction.guards, instruction.forks, instruction.in_loop = self.guards, self.forks, self.in_loop
        self.code.instructions.append(instruction)

    def mark(self, label: Label) -> None:
        label.pc = len(self.code.instructions)

    def slot(self, name: str) -> int:
        if name not in self.named_slots:
            self.named_slots[name] = len(self.code.slots)
            self.code.slots.append(name)
        return self.named_slots[name]

    def temporary(self, origin: Origin | None) -> Variable:
        """One that may be live at a choice, an action or a call needs its `origin`, by which a saved run knows it."""
        if origin:
            self.code.origins[len(self.code.slots)] = origin
        self.code.slots.append("")
        return Variable(len(self.code.slots) - 1)

    def hold(self, term: Term, place: Place, origin: Origin | None = None, into: Variable | None = None) -> Variable:
        """Evaluates the term now, into a temporary."""
        into = into or self.temporary(origin)
        self.emit(ins.Assign(place, terms=(term,), result=into.slot))
        return into

    def aside(self, place: Place, body: Callable[[], None]) -> Label:
        """The entry of an aside, which is emitted after the machine's own code."""
        self.asides.append((Label(), place, body))
        return self.asides[-1][0]

    def emit_asides(self) -> None:
        for entry, place, body in self.asides:
            self.mark(entry)
            self.emit(ins.Enter(place))
            body()
            self.emit(ins.Leave(place))

    def has_effect(self, expression: syntax.Expression) -> bool:
        return any(
            isinstance(node, syntax.Choose)
            or (isinstance(node, syntax.Call) and node.name not in self.functions and not self.sensor_of(node))
            for node in syntax.walk(expression)
        )

    def sensor_of(self, call: syntax.Call) -> Sensor | None:
        return self.sensors.get((call.name, len(call.arguments)))

    def terms(self, expressions: Sequence[syntax.Expression]) -> tuple[Term, ...]:
        """Terms that keep the order from left to right: one that an effect follows is evaluated before that."""
        last_effect = max((index for index, each in enumerate(expressions) if self.has_effect(each)), default=0)
        terms = []
        for index, expression in enumerate(expressions):
            term = self.term(expression)
            is_held = index < last_effect and isinstance(term, Compound)
            terms.append(self.hold(term, expression.place, Origin(expression)) if is_held else term)
        return tuple(terms)

    def term(self, expression: syntax.Expression) -> Term:
        place = expression.place
        match expression:
            case syntax.Literal(value=value):
                return value
            case syntax.Name(name=name):
                return self.constants[name] if name in self.constants else Variable(self.slot(name))
            case syntax.Operation(operator=operator, operands=operands):
                return Apply(self.terms(operands), operator, place)
            case syntax.Chain():
                return self.chain(expression)
            case syntax.Logical(operator=operator, left=left, right=right):
                if not self.has_effect(right):
                    return Lazy((self.term(left), self.term(right)), operator)
                first = self.hold(self.term(left), place, Origin(left))
                arms: list[Callable[[], Term]] = [partial(self.term, right), lambda: first]
                return self.either(expression, first, arms if operator == "and" else arms[::-1], left.place)
            case syntax.Conditional(condition=condition, if_true=if_true, if_false=if_false):
                if not (self.has_effect(if_true) or self.has_effect(if_false)):
                    return Lazy((self.term(condition), self.term(if_true), self.term(if_false)), "if")
                arms = [partial(self.term, if_true), partial(self.term, if_false)]
                return self.either(expression, self.term(condition), arms, condition.place)
            case syntax.Call():
                return self.call(expression)
            case syntax.Choose():
                return self.choose(expression)

    def either(self, node: syntax.Node, condition: Term, arms: Sequence[Callable[[], Term]], place: Place) -> Variable:
        """The first arm's value if the condition holds, else the second's. Only that arm runs."""
        starts = (Label(), Label())
        self.emit(ins.Branch(place, starts[1], terms=(condition,)))
        return self.arms(node, starts, arms, place, ins.Jump)

    def arms(
        self,
        node: syntax.Node,
        starts: Sequence[Label],
        arms: Sequence[Callable[[], Term]],
        place: Place,
        jump: type[ins.Jump],
    ) -> Variable:
        result, end = self.temporary(Origin(node)), Label()
        for start, arm in zip(starts, arms, strict=True):
            self.mark(start)
            self.hold(arm(), place, into=result)
            self.emit(jump(place, end))
        self.mark(end)
        return result

    def chain(self, chain: syntax.Chain) -> Term:
        place = chain.place
        if not self.has_effect(chain):
            terms = self.terms(chain.operands)
            pairs: list[Term] = [Apply(terms[at : at + 2], name, place) for at, name in enumerate(chain.operators)]
            return reduce(lambda left, right: Lazy((left, right), "and"), pairs)
        result, end = self.temporary(Origin(chain)), Label()
        left = self.hold(self.term(chain.operands[0]), place, Origin(chain.operands[0]))
        for operator, operand in zip(chain.operators, chain.operands[1:], strict=True):
            right = self.hold(self.term(operand), place, Origin(operand))
            self.hold(Apply((left, right), operator, place), place, into=result)
            self.emit(ins.Branch(place, end, terms=(result,)))
            left = right
        self.mark(end)
        return result

    def call(self, call: syntax.Call) -> Term:
        if isinstance(self.sensor_of(call), Helper):
            nested, operands = nest(call, self.sensor_of)
            return Sense(self.terms(operands), nested, call.place)
        place, terms = call.place, self.terms([*call.arguments, *(keyword.value for keyword in call.keywords)])
        if callee := self.codes.get(call.name):
            if call.keywords:
                by_name = {
                    keyword.name: term
                    for keyword, term in zip(call.keywords, terms[len(call.arguments) :], strict=True)
                }
                terms = (
                    *terms[: len(call.arguments)],
                    *map(by_name.get, callee.slots[len(call.arguments) : len(terms)]),
                )
            result = self.temporary(Origin(call))
            self.emit(ins.Call(place, callee, terms=terms, result=result.slot), call)
            return result
        if sensor := self.sensor_of(call):
            return Sense(terms, sensor, place)
        if call.name in self.functions:
            return Apply(terms, call.name, place)
        action = self.actions.get((call.name, len(terms)))
        self.emit(
            ins.Act(place, action, terms=terms) if action else ins.Print(place, terms=terms), call if action else None
        )
        return None

    def choose(self, choose: syntax.Choose) -> Term:
        place, alternatives, label = choose.place, choose.alternatives, choose.label_in(self.code.name)
        default = None
        if choose.default:
            default = self.aside(choose.default.place, partial(self.report_default, choose.default, alternatives))
        if len(alternatives) == 1:
            elements, result = Apply((self.term(alternatives[0]),), "elements", place), self.temporary(Origin(choose))
            self.emit(ins.Choose(place, label, (), (), default, terms=(elements,), result=result.slot), choose)
            self.emit(ins.Chosen(place, Label(len(self.code.instructions) + 1)))
            return result
        targets = tuple(Label() for _ in alternatives)
        self.emit(ins.Choose(place, label, targets, tuple(map(spell, alternatives)), default), choose)
        return self.arms(
            choose, targets, [partial(self.term, alternative) for alternative in alternatives], place, ins.Rejoin
        )

    def report_default(self, default: syntax.Expression, alternatives: Sequence[syntax.Expression]) -> None:
        term = self.term(default) if len(alternatives) == 1 else self.position(default, alternatives)
        self.emit(ins.ReportDefault(default.place, terms=(term,)))

    def position(self, default: syntax.Expression, alternatives: Sequence[syntax.Expression]) -> Term:
        """Which alternative the default is: by its spelling where that tells, and otherwise by its value."""
        if default in alternatives:
            return alternatives.index(default)
        if isinstance(default, syntax.Conditional):
            arms = [partial(self.position, arm, alternatives) for arm in (default.if_true, default.if_false)]
            return self.either(default, self.term(default.condition), arms, default.place)
        value, *values = self.terms([default, *alternatives])
        return Apply((value, Apply(tuple(values), "list", default.place)), "position", default.place)
