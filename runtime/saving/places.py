"""Machine states as the source spells them: a *place*, which is a path of calls, and the values of its variables."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from hamlang.machine import instructions as ins
from hamlang.machine.abstraction import Line, abstraction, report_of
from hamlang.machine.instructions import Code
from hamlang.machine.stacks import Frame, Stack, path_of
from hamlang.machine.terms import Term
from hamlang.naming import Names
from hamlang.spelling import spell
from runtime.cache.machine_states import value_from_json, value_to_json


class _Place(NamedTuple):
    number: int
    empty: Stack
    slots: list[tuple[int, int | None]]  # of each of its variables: the frame, and the slot unless m has lost it


class Places:
    """A place keeps the variables that it was first saved with.

    If a later version puts another variable into m, the saved place leaves it out, so that what was learned there
    still holds. If one drops a variable, the states that then fall together take the values of the first of them.
    """

    def __init__(self, codes: Mapping[str, Code]) -> None:
        self.spelled: list[dict[str, Any]] = []
        self._codes, self._names = codes, cache(lambda code: Names(code.source))
        self._points = cache(self._points_of)
        self._by_number: list[_Place] = []
        self._by_path: dict[Hashable, _Place] = {}
        self._narrower: dict[ins.Instruction, frozenset[int]] = {}  # the slots that were saved, where m now has more

    def add(self, calls: Sequence[Mapping[str, Any]]) -> None:
        """A saved place, from its `calls`."""
        empty, slots = list[Frame](), list[tuple[int, int | None]]()
        for depth, call in enumerate(calls):
            code, base = self._codes[call["machine"]], sum(len(frame.values) for frame in empty)
            pc = self._points(code)[call["at"]]
            if isinstance(code.instructions[pc], ins.Act | ins.Choose) != (depth + 1 == len(calls)):
                raise ValueError(call["at"])
            empty.append(Frame(code, pc, (None,) * len(code.slots), base))
            known = self._variables(empty[-1])
            slots += [(depth, known.get(name)) for name in call["variables"]]
            if not known.keys() <= set(call["variables"]):
                saved = frozenset(slot for name, slot in known.items() if name in call["variables"])
                self._narrower.setdefault(code.instructions[pc], saved)
        self._by_number.append(_Place(len(self.spelled), tuple(empty), slots))
        self._by_path.setdefault(path_of(empty), self._by_number[-1])
        self.spelled.append({"calls": calls, **_about(tuple(empty))})

    def spell(self, stack: Stack) -> dict[str, Any]:
        if path_of(stack) not in self._by_path:
            self.add([*map(self._call, stack)])
        place = self._by_path[path_of(stack)]
        return {"place": place.number, "values": [*map(value_to_json, _values(place, stack))]}

    def read(self, state: Mapping[str, Any]) -> Stack:
        if state["place"] < 0:
            raise ValueError
        return _filled(self._by_number[state["place"]], [*map(value_from_json, state["values"])])

    def narrowed(self, stack: Stack) -> Stack:
        """Without the variables that its saved place lacks. A new place follows suit, since calls can share values."""
        if not self._narrower:
            return stack
        if place := self._by_path.get(path_of(stack)):
            return _filled(place, _values(place, stack))
        return tuple(frame.keeping(self._slots(frame)) for frame in stack)

    def _slots(self, frame: Frame) -> frozenset[int]:
        return self._narrower.get(frame.instruction, frame.instruction.in_m)

    def _points_of(self, code: Code) -> dict[str, int]:
        """An alternative may be lowered again in its default's aside, which comes later and is never part of m."""
        return {self._point(code, pc): pc for pc in reversed(code.points)}

    def _point(self, code: Code, pc: int) -> str:
        name, instruction = self._names(code).of_point(code.points[pc]), code.instructions[pc]
        return (
            f"{instruction.pick.role} of {name}" if isinstance(instruction, ins.Choose) and instruction.pick else name
        )

    def _call(self, frame: Frame) -> dict[str, Any]:
        at = self._point(frame.code, frame.pc)
        variables = [name for name, slot in self._variables(frame).items() if slot in self._slots(frame)]
        return {"machine": frame.code.name, "at": at, "variables": variables}

    def _variables(self, frame: Frame) -> dict[str, int]:
        """Those that are part of m."""
        code, owners = frame.code, {recipe: slot for slot, recipe in frame.code.recipes.items()}

        def name(slot: int) -> str:
            if slot in owners:
                return f"recipe of {name(owners[slot])}"
            return self._names(code).of_variable(code.slots[slot] or code.origins[slot])

        return {name(slot): slot for slot in sorted(frame.instruction.in_m)}


def _values(place: _Place, stack: Stack) -> list[Term]:
    return [None if slot is None else stack[depth].values[slot] for depth, slot in place.slots]


def _filled(place: _Place, values: Sequence[Term]) -> Stack:
    frames = list(place.empty)
    for (depth, slot), value in zip(place.slots, values, strict=True):
        if slot is not None:
            frames[depth] = frames[depth].setting(slot, value)
    return tuple(frames)


def _about(stack: Stack) -> dict[str, Any]:
    """For those who read a run. It is never read back."""

    def terms(line: Line) -> list[str] | str:
        return [*map(spell, report_of(stack[line[0]].code, line[1]).sources)] if line else "state"

    choice = stack[-1].instruction
    about = {"label": choice.label, "alternatives": list(choice.texts)} if isinstance(choice, ins.Choose) else {}
    return {**about, "given": [*map(terms, abstraction(stack).lines)]}
