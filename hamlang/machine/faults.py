"""The run-time faults that belong to no operator. The plain interpreter and the engine both raise these."""

from __future__ import annotations

from collections.abc import Sequence

from hamlang import limits
from hamlang.errors import HamError
from hamlang.machine import instructions as ins
from hamlang.machine.interpreter import Event
from hamlang.machine.stacks import traced
from hamlang.values import Value, show
from hamlang.vocabulary import Signature


def text(values: Sequence[Value]) -> str:
    """Values as `print` writes them."""
    return " ".join(value if isinstance(value, str) else show(value) for value in values)


def failure(event: Event, values: Sequence[Value]) -> HamError:
    """A failed `assert`, or a call past the limit of depth."""
    instruction = event.instruction
    if isinstance(instruction, ins.Call):
        message = f"endless recursion: calls of {instruction.callee.name} nest more than {limits.CALL_DEPTH} deep"
    else:
        message = f"assertion failed: {text(values)}" if values else "assertion failed"
    return _at(event, message)


def loop_order(event: Event) -> int:
    """Of the loops that keep turning, the one to name has the least of these: it is the outermost."""
    instruction = event.instruction
    return (len(event.stack) << 32) - (event.stack[-1].pc if isinstance(instruction, ins.Repeat) else 0)


def endless_loop(event: Event) -> HamError:
    kind = "loop" if isinstance(event.instruction, ins.Repeat) else "recursion"
    message = f"this {kind} never acts: it made {limits.LOOP_TURNS:,} turns with no action or choice between"
    return _at(event, message)


def empty_choice(event: Event) -> HamError:
    return _at(event, "nothing to choose from: the list is empty")


def stuck_choice(event: Event) -> HamError:
    return _at(event, "no alternative of this choice can reach an action or the end")


def check_personal(call: Signature, owned: Sequence[int]) -> None:
    if len(owned) != 1:
        advice = "give each its own thread with 'parallel e in Effectors():'"
        raise HamError(f"{call.name} is for one effector, but this thread owns {len(owned)}; {advice}")


def check_action(event: Event, arguments: Sequence[Value], owned: Sequence[int]) -> None:
    act = event.instruction
    assert isinstance(act, ins.Act)
    try:
        act.action.check(arguments)
        check_personal(act.action, owned)
    except HamError as fault:
        raise traced(fault.at(act.place), event.stack) from None


def partition(event: Event, elements: Sequence[Value], owned: Sequence[int]) -> list[tuple[int, ...]]:
    """The effectors that each thread of a fork gets."""
    free, shares = set(owned), []
    for element in elements:
        share = []
        for effector in element if isinstance(element, tuple) and element else (element,):
            if not isinstance(effector, int) or effector not in free:
                problem = "is given to two threads" if isinstance(effector, int) and effector in owned else None
                problem = problem or f"is not one of this thread's effectors, {show(tuple(owned))}"
                raise _at(event, f"{show(effector)} {problem}")
            free.remove(effector)
            share.append(int(effector))
        shares.append(tuple(share))
    return shares


def _at(event: Event, message: str) -> HamError:
    return traced(HamError(message, event.instruction.place), event.stack)
