"""Where m forgets choices that may matter, which is in the recipes that a long loop cuts short."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hamlang.errors import HamError
from hamlang.machine import instructions as ins
from hamlang.machine.flow import slots_in


def forgotten_choices(codes: Iterable[ins.Code]) -> Iterator[HamError]:
    for code in codes:
        # Whoever sees a real in tiles has no need of its history.
        calls = [each for each in code.body if isinstance(each, ins.Call)]
        terms = [term for call in calls for at, term in enumerate(call.terms) if at in call.callee.tiled]
        seen = {slot for term in terms for slot in slots_in(term)}
        for repeat in (each for each in code.body if isinstance(each, ins.Repeat)):
            for name in filter(None, (code.slots[slot] for slot in sorted(repeat.recipes.keys() - seen))):
                message = f"earlier choices are forgotten: '{name}' is a sensed real, and only the last turn's are kept"
                yield HamError(f"{message}; pass it to a machine that has it in tiles", repeat.place)
