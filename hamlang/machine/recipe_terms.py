"""Finds the variables that need a recipe, and gives the instructions that assign them the terms that work it out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import cast

from hamlang import limits, syntax
from hamlang.machine import instructions as ins
from hamlang.machine import recipes
from hamlang.machine.abstraction import report_of
from hamlang.machine.dependence import Dependence, Slot, Trait, Transfer, callees, closure, counts, hides_reals
from hamlang.machine.flow import slots_in
from hamlang.machine.instructions import RESULT, Code
from hamlang.machine.spelling import Placeholder, spell_term
from hamlang.machine.terms import Apply, Derive, Lazy, Term, Variable, rewrite
from hamlang.naming import Names
from hamlang.spelling import spell


def add_recipes(codes: Sequence[Code]) -> None:
    """Follows liveness. It adds slots, but no instruction."""
    dependence = Dependence(codes)
    for code in codes:
        sensed, slots = Trait.SENSED | Trait.REAL, range(len(code.slots))
        code.sensed_reals = frozenset(slot for slot in slots if sensed in dependence.traits[code, slot])
        code.hidden_reals = frozenset(slot for slot in slots if hides_reals(dependence.traits[code, slot]))
        for each in code.body:
            if isinstance(each, ins.Choose) and not each.targets:
                traits = dependence.traits_of(each.terms[0], code)
                each.may_list_reals, each.is_written_out = hides_reals(traits), Trait.COMPUTED not in traits
                if each.is_written_out and Trait.VARIED in traits:
                    each.kept = each.live  # `Choose([a, b])` then sees the variables that `Choose(a, b)` does.
    if hidden := [slot for slot in _in_m(dependence) if hides_reals(dependence.traits[slot])]:
        dependence.follow_choices()
        _Writer(dependence, hidden).write()


def _in_m(dependence: Dependence) -> set[Slot]:
    has_threads = any(isinstance(each, ins.Fork) for code in dependence.codes for each in code.body)

    def slots(instruction: ins.Instruction) -> frozenset[int]:
        if isinstance(instruction, ins.Act) and not has_threads:  # Only a sibling's choice is keyed on an action.
            return frozenset()
        if isinstance(instruction, ins.Call) and instruction.callee not in dependence.stopping:
            return frozenset()
        return instruction.in_m if isinstance(instruction, ins.Act | ins.Choose | ins.Call | ins.Fork) else frozenset()

    return {(code, slot) for code in dependence.codes for each in code.body for slot in slots(each)}


class _Writer:
    def __init__(self, dependence: Dependence, hidden: Iterable[Slot]) -> None:
        self.dependence, self.names = dependence, cache(lambda code: Names(code.source))
        self.texts: dict[Code, dict[int, set[str]]] = {code: {} for code in dependence.codes}  # of steps, by pc

        def sources(slot: Slot) -> Iterator[Slot]:
            return (source for each in dependence.into[slot] for source in each.sources if self.has_recipe(source))

        self.tracked = closure(filter(self.has_recipe, hidden), sources)
        self.switched = {slot for slot in self.tracked if any(map(dependence.is_switch, dependence.into[slot]))}

    def has_recipe(self, slot: Slot) -> bool:
        return Trait.CHOSEN in self.dependence.traits[slot] and self.dependence.is_opaque(slot)

    def write(self) -> None:
        for code in self.dependence.codes:
            self._add_slots(code)
        for transfer in self.dependence.transfers:
            if transfer.target not in self.tracked:
                continue
            self._text(transfer, "{0}")  # as `of_known` has it
            if transfer.scope is not transfer.code:
                continue  # What a call returns comes with its recipe.
            if isinstance(transfer.instruction, ins.Choose):
                self._write_element(transfer, transfer.instruction)
            elif not isinstance(transfer.instruction, ins.Fork):
                transfer.instruction.recipes[transfer.target[1]] = self._recipe(transfer)
        for code in self.dependence.codes:
            for pc, each in enumerate(code.body):
                if isinstance(each, ins.Repeat):
                    self._age_in_loop(code, range(each.target.pc, pc + 1), each)
                elif isinstance(each, ins.Call) and each.recipes:
                    self._age_in_recursion(code, each)

    def _add_slots(self, code: Code) -> None:
        """A recipe is live wherever its variable is."""
        for slot in range(len(code.slots)):
            if (code, slot) in self.tracked:
                code.recipes[slot] = len(code.slots)
                code.slots.append("")
        for each in code.instructions if code.recipes else ():
            each.live |= {code.recipes[slot] for slot in each.live & code.recipes.keys()}
            each.kept |= {code.recipes[slot] for slot in each.kept & code.recipes.keys()}
        if code.given and (code, RESULT) not in self.tracked:
            report = report_of(code, code.given)
            tiled = report.terms[report.keys : len(report.terms) - report.neighbours]
            code.tiled = frozenset(slot for term in tiled for slot in slots_in(term))

    def _recipe(self, transfer: Transfer, position: Variable | None = None) -> Term:
        """The recipes of what it reads, and then a step of its own if it reads a chosen value or is one of several."""
        code, traits = transfer.code, self.dependence.traits
        read = [slot for slot in slots_in(transfer.term) if Trait.CHOSEN in traits[code, slot]]
        values = [slot for slot in read if slot not in code.recipes]
        parts: list[Term] = [Variable(code.recipes[slot]) for slot in read if slot in code.recipes]
        is_update = transfer.target in transfer.sources and not self.dependence.is_switch(transfer)
        if values or position or (transfer.target in self.switched and not is_update):
            has_reals = any(Trait.REAL in traits[code, slot] for slot in values)
            term = transfer.term
            if position:
                term, values = Apply((term, position), "index", transfer.instruction.place), [*values, position.slot]
            text = self._spell_picks(transfer, values) or self._spell(code, term, values)
            parts.append(self._step(transfer, text, [*map(Variable, values)], has_reals))
        return Derive(tuple(parts), recipes.joined) if len(parts) > 1 else parts[0] if parts else None

    def _text(self, transfer: Transfer, expression: str) -> str:
        """That of a step which this transfer can make."""
        code, slot = transfer.target
        text = recipes.step_text("" if slot == RESULT else code.slots[slot], expression)
        self.texts[transfer.code].setdefault(transfer.pc, set()).add(text)
        return text

    def _step(self, transfer: Transfer, expression: str, values: Sequence[Term], has_reals: bool) -> Term:
        text = self._text(transfer, expression)
        if has_reals:
            return Derive((text, *values), recipes.single)
        place = transfer.instruction.place  # The engine makes a plain list without Python's help.
        return Apply((Apply((text, *values), "list", place),), "list", place)

    def _spell_picks(self, transfer: Transfer, values: list[int]) -> str | None:
        """If it makes reals out of their picks, by arithmetic that the user did not write."""
        code, slot = transfer.target
        origins = [code.origins.get(each) for each in (slot, *values)] if code is transfer.code else [None]
        chosen = origins[0] and origins[0].node
        if isinstance(chosen, syntax.Choose) and any(each and each.node is chosen for each in origins[1:]):
            picks = ", ".join(f"{{{at}}}" for at in range(len(values)))
            return f"{self.names(code).of_point(chosen)} at {picks}"
        return None

    def _spell(self, code: Code, term: Term, values: list[int]) -> str:
        def name(slot: int) -> str:
            if slot in values:
                return f"{{{values.index(slot)}}}"
            if slot not in code.origins:
                return code.slots[slot] or "_"
            if isinstance(node := code.origins[slot].node, syntax.Choose | syntax.For):
                return self.names(code).of_point(node)
            text = spell(cast("syntax.Expression", node))
            return text if isinstance(node, syntax.Call) else f"({text})"

        def named(part: Term) -> Term:
            return Placeholder(name(part.slot)) if isinstance(part, Variable) else part

        return spell_term(rewrite(term, named))

    def _write_element(self, transfer: Transfer, choose: ins.Choose) -> None:
        """An element is in its recipe as it is in its alternative: by value, or by its position in that list."""
        code, slot = transfer.target
        chosen, text = code.body[transfer.pc + 1], f"{self.names(code).of_point(code.points[transfer.pc])} = {{0}}"
        recipe = self._step(transfer, text, [Variable(slot)], has_reals=False)
        if choose.may_list_reals:
            choose.position = len(code.slots)
            code.slots.append("")
            position, real = Variable(choose.position), self._step(transfer, text, [Variable(slot)], has_reals=True)
            for known_by, then in (recipes.REAL_BY_VALUE, real), (0, self._recipe(transfer, position)):
                recipe = Lazy((Apply((position, known_by), ">=", choose.place), then, recipe), "if")
        chosen.recipes[slot] = recipe
        chosen.live = chosen.live - {code.recipes[slot]} | {slot, *slots_in(recipe)}

    def _age_in_loop(self, code: Code, loop: range, repeat: ins.Repeat) -> None:
        """A value that a long loop builds up between its actions would otherwise bring all its past into m."""
        body = code.body[loop.start : loop.stop]
        turns = math.prod(each.turns or math.inf for each in body if isinstance(each, ins.Repeat))
        acts = any(isinstance(each, ins.Act) for each in body) or self.dependence.acting.intersection(callees(body))
        if turns <= limits.REMEMBERED_TURNS or not acts:
            return
        for slot in repeat.live & code.recipes.keys():
            if any(counts(each) and each.pc in loop for each in self.dependence.into[code, slot]):
                own = {text for pc in loop for text in self.texts[code].get(pc, ())}
                own.discard(recipes.step_text(code.slots[slot], "{0}"))  # What it started from does not pile up.
                repeat.recipes[slot] = Derive((Variable(code.recipes[slot]),), self._ageing(body, own))

    def _age_in_recursion(self, code: Code, call: ins.Call) -> None:
        if call.callee in self.dependence.acting and code in _called([call]):
            age = self._ageing([call], ())
            call.recipes = {slot: Derive((recipe,), age) for slot, recipe in call.recipes.items()}

    def _ageing(self, body: Sequence[ins.Instruction], own: Iterable[str]) -> Callable[..., recipes.Recipe]:
        called = (text for code in _called(body) for texts in self.texts[code].values() for text in texts)
        return partial(recipes.aged, frozenset([*own, *called]))


def _called(instructions: Iterable[ins.Instruction]) -> set[Code]:
    return closure(callees(instructions), lambda code: callees(code.body))
