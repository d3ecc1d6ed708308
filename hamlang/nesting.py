"""A helper's call together with the calls that are written as its arguments.

Python makes them all as one, so an array passes from a sensor to a helper without being a value of the language.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hamlang import syntax
from hamlang.values import Value
from hamlang.vocabulary import Helper, Sensor, Signature

Resolver = Callable[[syntax.Call], Signature | None]


@dataclass(frozen=True, kw_only=True)
class NestedCall(Sensor):
    """Its operands are the arguments that the program computes, at any depth, from left to right."""

    callee: Sensor
    arguments: tuple[NestedCall | str | None, ...]  # a call, the name of a part of an observation, or an operand

    @property
    def operand_count(self) -> int:
        return sum(each.operand_count if isinstance(each, NestedCall) else each is None for each in self.arguments)

    def check(self, arguments: Sequence[Value]) -> None:
        """A helper takes any value, and a sensor inside checks its own when it is read."""


def is_passed_as_is(argument: syntax.Expression, resolve: Resolver) -> bool:
    """Whether it is a call that may give more than a number."""
    signature = resolve(argument) if isinstance(argument, syntax.Call) else None
    return isinstance(signature, Sensor) and signature.returns is object


def nest(call: syntax.Call, resolve: Resolver) -> tuple[NestedCall, list[syntax.Expression]]:
    """The call with those inside it, and its operands."""
    callee = resolve(call)
    assert isinstance(callee, Sensor)
    arguments: list[NestedCall | str | None] = []
    operands: list[syntax.Expression] = []
    for argument in call.arguments:
        match argument:
            case syntax.Call() if isinstance(callee, Helper) and is_passed_as_is(argument, resolve):
                inner, more = nest(argument, resolve)
                arguments.append(inner)
                operands += more
            case syntax.Literal(value=str(name)) if not isinstance(callee, Helper):
                arguments.append(name)
            case _:
                arguments.append(None)
                operands.append(argument)
    personal = callee.personal or any(isinstance(each, NestedCall) and each.personal for each in arguments)
    return NestedCall(callee.name, (), callee.returns, personal, callee=callee, arguments=tuple(arguments)), operands
