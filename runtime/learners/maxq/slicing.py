"""How MAXQ cuts an option's value, and which options share a slice."""

from __future__ import annotations

from collections.abc import Hashable

from hamlang.machine import instructions as ins
from hamlang.machine.abstraction import abstraction, own_frames
from hamlang.machine.stacks import Stack, calls, identity
from hamlang.machine.terms import Unknown, fold
from hamlang.values import Value
from runtime.values.slices import Slices, deed_of


def cut(slices: Slices, stack: Stack, alternative: Value) -> None:
    """A machine that is greedy for itself does the same for every caller, unless an `until` of theirs can stop it."""
    callers, sees_state = calls(stack)[-1], abstraction(stack).during is None
    independent = sees_state and not any(frame.instruction.guards for frame in stack[:callers])
    frames = stack[callers:] if independent else own_frames(stack)
    completion, *rewards = slices.of_alternative(stack, frames, alternative)
    if sees_state and (action := _sole_action(stack, deed_of(stack, alternative))):
        rewards = [reward._replace(key=slices.key(action)) for reward in rewards]
    slices.add([completion, completion._replace(key=slices.key("inner", completion.key)), *rewards])


def _sole_action(stack: Stack, deed: list[ins.Instruction]) -> Hashable:
    """Qr of an action is its mean reward, whoever takes it."""
    match deed:
        case [ins.Act(action=action, terms=terms), ins.Assign()]:
            arguments = [fold(term, stack[-1].values, None) for term in terms]
            if not any(isinstance(argument, Unknown) for argument in arguments):
                return action, *map(identity, arguments)
    return None
