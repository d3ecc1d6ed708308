"""How MAXQ cuts an alternative's value, and which alternatives share a slice."""

from __future__ import annotations

from collections.abc import Hashable

from hamlang.machine import instructions as ins
from hamlang.machine.abstraction import abstraction, own_frames
from hamlang.machine.stacks import Stack, calls, identity
from hamlang.machine.terms import Unknown, fold
from hamlang.values import Value
from runtime.values.slices import Cut, Kind, body_of, own_slices

COMPLETION, INNER_COMPLETION, REWARD = SLOTS = range(3)
"""Qc; the Qc that the machine chooses by; and Qr, if the alternative takes time."""


def cut(stack: Stack, alternative: Value) -> Cut:
    """A machine that is greedy for itself does the same for every caller, unless an `until` of theirs can stop it."""
    callers, sees_state = calls(stack)[-1], abstraction(stack).during is None
    independent = sees_state and not any(frame.instruction.guards for frame in stack[:callers])
    (completion, chooser), *rewards = own_slices(
        stack, stack[callers:] if independent else own_frames(stack), alternative
    )
    if sees_state and (action := _sole_action(stack, body_of(stack, alternative))):
        rewards = [(reward, action) for reward, _ in rewards]
    return [(completion, chooser), (completion._replace(kind=Kind.INNER_COMPLETION), chooser), *rewards]


def _sole_action(stack: Stack, body: list[ins.Instruction]) -> Hashable:
    """Qr of an action is its mean reward, whoever takes it."""
    match body:
        case [ins.Act(action=action, terms=terms), ins.Assign()]:
            arguments = [fold(term, stack[-1].values, None) for term in terms]
            if not any(isinstance(argument, Unknown) for argument in arguments):
                return action, *map(identity, arguments)
    return None
