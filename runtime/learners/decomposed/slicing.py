"""How the decomposed learner cuts an option's value."""

from __future__ import annotations

from hamlang.machine.abstraction import abstraction, can_end, own_frames
from hamlang.machine.stacks import Stack, calls, identity, state_key
from hamlang.values import Value
from runtime.values.slices import EVERY_PART, Slice, Slices


def cut(slices: Slices, stack: Stack, alternative: Value) -> None:
    """Qc and Qr, then Qe in a slice for each caller. The lowest reaches down to level 0."""
    pieces = slices.of_alternative(stack, own_frames(stack), alternative)
    lines, starts = abstraction(stack), calls(stack)
    first_part, lowest = int(lines.during not in lines.after), 0
    for callers in reversed(range(1, len(starts))):
        if not can_end(stack, starts[callers]):
            break
        key, lowest = slices.key("Qe", callers, state_key(stack), identity(alternative)), len(pieces)
        pieces.append(Slice(key, 2 * callers, 2 * callers + 2, first_part, EVERY_PART, None in lines.after))
    pieces[lowest] = pieces[lowest]._replace(level=0)
    slices.add(pieces)
