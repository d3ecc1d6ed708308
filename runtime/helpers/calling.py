"""Calling helpers. Each call as it is written becomes one Python function of its operands."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from types import MethodType, NoneType
from typing import Any, TypeAlias

from hamlang.nesting import NestedCall
from hamlang.operators import checked
from hamlang.values import Named, Value
from hamlang.vocabulary import Helper, Sensor
from runtime.domains.foreign import RAISED, blame, blaming
from runtime.domains.readings import as_answer
from runtime.helpers import Observer

Function: TypeAlias = Callable[..., Any]
Readers: TypeAlias = Callable[[Sensor, int, tuple[Value, ...]], Callable[[], object]]
"""From a domain's sensor, an effector and the arguments, a function that gives the present reading as it is."""

_HASHABLE = frozenset({bool, int, float, str, NoneType})


class Helpers:
    """They remember their answers until they are told to `forget`, which is due whenever the state changes."""

    def __init__(self, readers: Readers, observers: Mapping[type, Sequence[Observer]]) -> None:
        self._readers, self._observers = readers, observers
        self._clears: list[Callable[[], None]] = []
        self._function, self._remembering = cache(self._new_function), cache(self._new_remembering)

    def forget(self) -> None:
        for clear in self._clears:
            clear()

    def function(self, call: NestedCall, effector: int) -> Function:
        """From the operands to the result, as Python gives it."""
        return self._function(call, effector if call.personal else 0)

    def value(self, call: NestedCall, effector: int, operands: Sequence[Value]) -> Value:
        plain = (int(operand) if isinstance(operand, Named) else operand for operand in operands)
        with blaming(call.name):
            return as_result(call, self.function(call, effector)(*plain))

    def _new_function(self, call: NestedCall, effector: int) -> Function:
        helper = call.callee
        if not isinstance(helper, Helper):
            return self._reading(call, effector)
        function = helper.function
        if helper.observer:
            function = MethodType(function, self._observers[helper.observer][effector])
        if not any(call.arguments):
            return self._remembering(function)
        return self._remembering(self._nesting(call, effector, function))

    def _new_remembering(self, function: Function) -> Function:
        remembering = lru_cache(maxsize=None, typed=True)(function)
        self._clears.append(remembering.cache_clear)
        return remembering

    def _nesting(self, call: NestedCall, effector: int, function: Function) -> Function:
        """The inner calls are made first. An array is no key, so its call is remembered by the operands alone."""
        remembering, parts, start = self._remembering(function), list[tuple[str, Function | None, Any]](), 0
        for inner in call.arguments:
            if isinstance(inner, NestedCall):
                end = start + inner.operand_count
                parts.append((inner.name, self.function(inner, effector), slice(start, end) if end > start else None))
                start = end
            else:
                parts.append((call.name, None, start))
                start += 1

        def nesting(*operands: Value) -> object:
            arguments = []
            for name, read, at in parts:
                try:
                    arguments.append(operands[at] if read is None else read() if at is None else read(*operands[at]))
                except RAISED as exception:
                    fault = blame(exception, name)
                    raise fault from fault.__cause__
            for argument in arguments:
                if type(argument) not in _HASHABLE:
                    return function(*arguments)
            return remembering(*arguments)

        return nesting

    def _reading(self, call: NestedCall, effector: int) -> Function:
        def reader(operands: Sequence[Value]) -> Callable[[], object]:
            given = iter(operands)
            arguments = tuple(each if isinstance(each, str) else next(given) for each in call.arguments)
            call.callee.check(arguments)
            return self._readers(call.callee, effector, arguments)

        return (lambda *operands: reader(operands)()) if call.operand_count else reader(())


def as_result(call: NestedCall, result: object) -> Value:
    """What a helper has returned to the program, as a value of the language."""
    return checked(as_answer(call, result))
