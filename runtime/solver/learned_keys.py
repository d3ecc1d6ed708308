"""What a learner's key keeps of a choice that the plain interpreter has come to, where every value is known."""

from __future__ import annotations

from typing import cast

from hamlang.machine.instructions import Choose
from hamlang.machine.interpreter import Event
from hamlang.machine.stacks import Frame, Stack, identity
from hamlang.values import Value
from runtime.cache.machine_states import with_needed_recipes, without_reals
from runtime.cache.positions import Position


def learned_stack(event: Event) -> Stack:
    """m. A real counts as sensed if its variable may hold one that is."""
    return with_needed_recipes(tuple(map(_in_m, event.stack)))


def _in_m(frame: Frame) -> Frame:
    frame = frame.keeping(frame.instruction.in_m)
    for slot in frame.code.sensed_reals:
        frame = frame.setting(slot, without_reals(frame.values[slot]))
    return frame


def learned_pick(event: Event, picked: Value) -> Value:
    if not cast("Choose", event.instruction).takes_by_position(picked):
        return picked
    return Position([*map(identity, cast("tuple[Value, ...]", event.terms[0]))].index(identity(picked)))
