"""From a choice of reals to instructions: picks from a grid over its range, or else readings of what is tuned."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from hamlang import syntax
from hamlang.errors import Place
from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Label
from hamlang.machine.lowering_expressions import ExpressionLowering
from hamlang.machine.terms import Apply, Lazy, Sense, Term, Variable
from hamlang.naming import Origin
from hamlang.ranges import DEFAULT_PICK, FINER_PICKS, Pick, Range
from hamlang.vocabulary import TUNED

_MOST_REFINED = 2
"""Choices of reals in one machine. With more, finer picks could multiply into too many machine states."""


class RealLowering(ExpressionLowering):
    def choose(self, choose: syntax.Choose) -> Term:
        if not (chosen := self.checked.ranges.get(choose.place)):
            return super().choose(choose)
        reals = self._tuned(choose) if chosen.tuned else self._from_grid(choose, chosen)
        value = Apply(tuple(reals), "list", choose.place) if chosen.length else reals[0]
        return self.hold(value, choose.place, Origin(choose))

    def _tuned(self, choose: syntax.Choose) -> list[Term]:
        places = (place for place, each in self.checked.ranges.items() if each.tuned for _ in each.spans)
        return [Sense((number,), TUNED, place) for number, place in enumerate(places) if place == choose.place]

    def _from_grid(self, choose: syntax.Choose, chosen: Range) -> list[Term]:
        """The bounds are read after the picks, which take no time. So m holds integers, and no real that they gave."""
        place, has_default = choose.place, choose.default is not None
        elements = (*range(chosen.points), *[DEFAULT_PICK] * has_default)
        picks = [self._pick(choose, Pick(chosen, at), elements, DEFAULT_PICK) for at in range(chosen.count)]
        shift: Term = 0
        if chosen.count == 1 and self._refines():
            finer = self._pick(choose, Pick(chosen, 0, finer=True), FINER_PICKS, 0)
            shift = Apply((finer, len(FINER_PICKS)), "/", place)
        parts = [chosen.low, chosen.high, *([choose.default] if choose.default else [])]
        held = [self._once(term, place) for term in self.terms(parts)]

        def apply(operator: str, *operands: Term) -> Term:
            return Apply(operands, operator, place)

        reals = []
        for at, pick in enumerate(picks):
            low, high, *default = (
                apply("component", each, at, chosen.length) if chosen.length else each for each in held
            )
            real = apply("between", low, high, apply("/", apply("+", pick, shift), chosen.points - 1))
            if default:
                shifted = apply("near", low, high, *default, apply("/", shift, chosen.points - 1))
                real = Lazy((apply("==", pick, DEFAULT_PICK), shifted, real), "if")
            reals.append(real)
        return reals

    def _once(self, term: Term, place: Place) -> Term:
        return self.hold(term, place) if isinstance(term, Apply | Lazy | Sense) else term

    def _refines(self) -> bool:
        ranges, places = self.checked.ranges, {node.place for node in syntax.walk(self.code.source)}
        on_grids = sum(not ranges[place].tuned for place in places & ranges.keys())
        return self.checked.finer_picks and on_grids <= _MOST_REFINED

    def _pick(self, choose: syntax.Choose, pick: Pick, elements: tuple[int, ...], default: int) -> Variable:
        place, result = choose.place, self.temporary(Origin(choose, pick.role))
        report: Callable[[], None] = partial(self.emit, ins.ReportDefault(place, terms=(default,)))
        aside = self.aside(place, report) if choose.default else None
        label = choose.label_in(self.code.name)
        self.emit(ins.Choose(place, label, (), (), aside, pick=pick, terms=(elements,), result=result.slot), choose)
        self.emit(ins.Chosen(place, Label(len(self.code.instructions) + 1)))
        return result
