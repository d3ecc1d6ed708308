"""How the decomposed learner cuts an alternative's value."""

from __future__ import annotations

from hamlang.machine.abstraction import abstraction, can_end, own_frames
from hamlang.machine.stacks import Stack, calls, identity, state_key
from hamlang.values import Value
from runtime.values.slices import EVERY_PART, Cut, Kind, Slice, own_slices


def cut(stack: Stack, alternative: Value) -> Cut:
    """Qc and Qr, then Qe in a slice for each caller. The lowest reaches down to level 0."""
    pieces, lines, starts = own_slices(stack, own_frames(stack), alternative), abstraction(stack), calls(stack)
    first_part, lowest = int(lines.during not in lines.after), 0
    for callers in reversed(range(1, len(starts))):
        if not can_end(stack, starts[callers]):
            break
        kind, level, lowest = Kind.EXTERNAL + callers - 1, 2 * callers, len(pieces)
        piece = Slice(kind, level, level + 2, first_part, EVERY_PART, None in lines.after)
        pieces.append((piece, (state_key(stack), identity(alternative))))
    pieces[lowest] = pieces[lowest][0]._replace(level=0), pieces[lowest][1]
    return pieces
