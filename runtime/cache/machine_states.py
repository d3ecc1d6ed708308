"""m: machine states under numbers that are saved with a run, and so do not depend on what the cache holds."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

from hamlang.machine.abstraction import abstraction
from hamlang.machine.instructions import Code
from hamlang.machine.recipes import Recipe, spell_recipe
from hamlang.machine.spelling import Placeholder, spell_term
from hamlang.machine.stacks import Frame, Stack, calls, mapped, state_key
from hamlang.machine.terms import Register, Term
from hamlang.values import Named

SENSED_REAL = Placeholder("<real>")
"""Stands for a real that came from a sensor: such a value is no part of m."""


class MachineStates:
    def __init__(self, stacks: Iterable[Stack] = (), narrowed: Callable[[Stack], Stack] = lambda stack: stack) -> None:
        self.stacks, self._narrowed = list(stacks), narrowed
        self._numbers = {state_key(stack): number for number, stack in reversed(list(enumerate(self.stacks)))}

    def number(self, stack: Stack) -> int:
        stack = self._narrowed(stack)
        number = self._numbers.setdefault(state_key(stack), len(self.stacks))
        if number == len(self.stacks):
            self.stacks.append(stack)
        return number


def without_reals(value: Any) -> Term:
    if isinstance(value, tuple):
        return tuple(map(without_reals, value))  # type: ignore[arg-type]
    return SENSED_REAL if isinstance(value, float) else value


def with_needed_recipes(stack: Stack) -> Stack:
    """Keeps a recipe only where its variable does hold a sensed real, and no `given` line in force has tiles for it."""
    frames, starts = list(stack), calls(stack)
    lines = abstraction(stack).lines if any(frame.code.tiled for frame in stack) else []
    for depth, frame in enumerate(stack):
        start = starts[bisect(starts, depth) - 1]
        tiled = frame.code.tiled if (start, frame.code.given) in lines else ()
        for slot, recipe in frame.code.recipes.items():
            if slot in tiled or not _has_sensed_real(frame.values[slot]):
                frames[depth] = frames[depth].setting(recipe, None)
    return tuple(frames)


def _has_sensed_real(value: Term) -> bool:
    return any(map(_has_sensed_real, value)) if isinstance(value, tuple) else value is SENSED_REAL


def describe(stack: Stack) -> str:
    """As in "Top > Get > Navigate(target=2, way=North)". A value with no name, such as a count, is `$3`."""
    starts = calls(stack)
    return " > ".join(_describe(stack[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True))


def _describe(frames: Stack) -> str:
    """One call: its frame, and those of the threads that were forked in it."""
    code = frames[0].code
    values = {slot: value for frame in frames for slot, value in frame.held()}
    recipes = {slot: cast("Recipe", values.pop(recipe)) for slot, recipe in code.recipes.items() if recipe in values}
    notes = {slot: f" from ({spell_recipe(recipe)})" for slot, recipe in recipes.items() if slot in values}
    variables = [
        f"{code.slots[slot] or f'${slot}'}={spell_term(value)}{notes.get(slot, '')}" for slot, value in values.items()
    ]
    return f"{code.name}({', '.join(variables)})" if variables else code.name


def to_json(stack: Stack) -> list[Any]:
    return [[frame.code.name, frame.pc, frame.base, *frame.values] for frame in mapped(stack, value_to_json)]


def from_json(frames: list[Any], codes: Mapping[str, Code]) -> Stack:
    return tuple(
        Frame(codes[name], pc, tuple(map(value_from_json, values)), base) for name, pc, base, *values in frames
    )


def value_to_json(value: Term) -> Any:
    match value:
        case tuple():
            return [*map(value_to_json, value)]
        case Named():
            return {"named": [int(value), value.name]}
        case float():
            return {"real": repr(value)}  # JSON has no infinity.
        case Register():
            return {"register": value.index}
    return {"sensed": None} if value is SENSED_REAL else value


def value_from_json(value: Any) -> Any:
    match value:
        case list():
            return tuple(map(value_from_json, value))
        case {"named": [number, name]}:
            return Named(number, name)
        case {"real": text}:
            return float(text)
        case {"register": index}:
            return Register(index)
    return SENSED_REAL if isinstance(value, dict) else value
