"""The engine's calls of helpers. One may add only two microseconds, so numbers go straight from and to its memory."""

from __future__ import annotations

import ctypes
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

import numpy as np

from hamlang.limits import LIST_LENGTH
from hamlang.machine.terms import Compound, Sense
from hamlang.nesting import NestedCall
from hamlang.values import Value
from runtime.cache import graph as g
from runtime.cache.cells import BOOLEAN, INTEGER, LIST, REAL, SYMBOL, Codec
from runtime.domains.foreign import RAISED, blame
from runtime.engine.callbacks import Callbacks
from runtime.engine.operators import new_list, put
from runtime.engine.state import FAULT, Engine
from runtime.helpers.calling import Function, Helpers, as_result
from runtime.native import inlined

_Unpack: TypeAlias = Callable[[memoryview, int], Sequence[Any]]
_Packer: TypeAlias = tuple[Callable[..., None], int]
"""What writes a number's cell, and its tag."""
_Plan: TypeAlias = tuple[Function, bool, int, _Unpack | None, dict[type, _Packer]]
"""The function, whether a step has passed, the operands' offset, what reads their tags, and the result's packers."""

_STACK_CELLS = 1 << 20  # No program is long enough to need as many.
_SHORT_LIST = 64
_CELL = struct.Struct("qq")
_BITS = {REAL: "d", BOOLEAN: "?7x", INTEGER: "q"}
_KINDS: dict[int, frozenset[type]] = {
    BOOLEAN: frozenset({bool, np.bool_}),
    INTEGER: frozenset({int, np.int64, np.int32, np.uint8}),
    REAL: frozenset({float, np.float64, np.float32}),
}
_NUMBERS = {kind: (struct.Struct(f"q{_BITS[tag]}").pack_into, tag) for tag in _KINDS for kind in _KINDS[tag]}
_PACKERS: dict[type, dict[type, _Packer]] = {
    returns: {kind: packer for kind, packer in _NUMBERS.items() if returns is object or returns in _KINDS[packer[1]]}
    for returns in (bool, int, float, object)
}
"""By what a helper is annotated to return, and then by the type of its result."""
_LISTS = {
    kind: (tag, kinds, [struct.Struct(_BITS[tag] * length).pack_into for length in range(_SHORT_LIST)])
    for tag, kinds in _KINDS.items()
    for kind in kinds
}
"""By the type of a list's first element: the tag and the types of all, and by its length what writes their bits."""


@inlined
def call_helper(engine: Engine, thread: int, step: g.Step, first: int) -> tuple[int, int]:
    """The result for the operands from `first` on the stack. Each argument of a callback costs, so there is one."""
    is_new_step, engine.helped_at, engine.sensed = engine.helped_at != engine.instants, engine.instants, True
    caller = step.site * len(engine.owners) + (engine.threads[thread].effector if step.operand else 0)
    answer = FAULT if engine.fatal else engine.call_helper(2 * (caller * _STACK_CELLS + first) + is_new_step)
    if answer <= 0:
        return (engine.stack[first].tag if answer == 0 else FAULT), engine.stack[first].bits
    offset = new_list(engine.heap, answer % _SHORT_LIST)
    for at in range(answer % _SHORT_LIST):
        put(engine.heap.cells[offset + 1 + at], answer // _SHORT_LIST, engine.helper_elements[at])
    return LIST, offset


class HelperCalls:
    """Python's side of `call_helper`."""

    def __init__(
        self, engine: Engine, sites: Sequence[Compound], codec: Codec, callbacks: Callbacks, helpers: Helpers
    ) -> None:
        self._engine, self._sites, self._codec, self._callbacks = engine, sites, codec, callbacks
        self._helpers, self._instant = helpers, 0
        self._plans: dict[int, _Plan] = {}  # by request
        self._unpackers: dict[Sequence[int], _Unpack] = {}  # by the operands' tags
        engine.helper_elements = np.zeros(_SHORT_LIST, np.int64)
        self._elements = engine.helper_elements.data
        self.find_stack()
        engine.call_helper = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(self._serve)

    def find_stack(self) -> None:
        """After it has grown."""
        self._stack = np.asarray(vars(self._engine)["stack"]).view(np.uint8).data

    def value(self, call: NestedCall, effector: int, operands: tuple[Value, ...]) -> Value:
        """For the plain interpreter, which shares the engine's answers."""
        self._forget_past_steps()
        return self._helpers.value(call, effector, operands)

    def _forget_past_steps(self) -> None:
        if (instant := self._engine.instants) != self._instant:
            self._instant = instant
            self._helpers.forget()

    def _serve(self, request: int) -> int:
        """Leaves the result in the operands' place and returns 0, or returns the tag and the length of a short list."""
        try:
            function, is_new_step, at, read_tags, packers = self._plans.get(request) or self._plan(request)
            if is_new_step:
                self._forget_past_steps()
            stack = self._stack
            if read_tags:
                tags = read_tags(stack, at)
                result = function(*(self._unpackers.get(tags) or self._unpacker(tags))(stack, at))
            else:
                result = function()
            try:
                if (packer := packers.get(kind := type(result))) and result == result:
                    packer[0](stack, at, packer[1], result)
                    return 0
                if packers is _PACKERS[object]:
                    if (kind is tuple or kind is list) and 0 < len(result) < _SHORT_LIST:
                        if answer := self._leave_numbers(result):
                            return answer
                    elif result is None or (kind is str and len(result) <= LIST_LENGTH):
                        _CELL.pack_into(stack, at, SYMBOL, self._codec.symbol(result))
                        return 0
            except struct.error:  # An integer is too large, which `as_result` will say.
                pass
            _CELL.pack_into(stack, at, *self._codec.encode(as_result(self._call(request), result)))
            return 0
        except RAISED as exception:  # Not fatal: it may lie down an alternative that is never chosen.
            self._callbacks.exception = blame(exception, self._call(request).name).at(self._site(request).place)
            return FAULT
        except BaseException as exception:
            return self._callbacks.keep(exception)

    def _leave_numbers(self, numbers: Sequence[Any]) -> int:
        """0 unless they are all of one kind."""
        if (form := _LISTS.get(type(numbers[0]))) and form[1].issuperset(map(type, numbers)):
            tag, _, packers = form
            if tag != REAL or not any(map(math.isnan, numbers)):
                packers[len(numbers)](self._elements, 0, *numbers)
                return tag * _SHORT_LIST + len(numbers)
        return 0

    def _site(self, request: int) -> Sense:
        return cast("Sense", self._sites[request // (2 * _STACK_CELLS) // len(self._engine.owners)])

    def _call(self, request: int) -> NestedCall:
        return cast("NestedCall", self._site(request).sensor)

    def _plan(self, request: int) -> _Plan:
        self._forget_past_steps()  # If planning fails, the news of a step must not be lost with it.
        (caller, first), call = divmod(request // 2, _STACK_CELLS), self._call(request)
        function = self._helpers.function(call, caller % len(self._engine.owners))
        read_tags = struct.Struct("q8x" * call.operand_count).unpack_from if call.operand_count else None
        plan = function, bool(request % 2), first * _CELL.size, read_tags, _PACKERS[call.returns]
        return self._plans.setdefault(request, plan)

    def _unpacker(self, tags: Sequence[int]) -> _Unpack:
        """A named constant's tag lies past INTEGER, and it arrives as the integer that it is."""
        plain = [min(tag, INTEGER) for tag in tags]
        unpack = struct.Struct("".join(f"8x{_BITS.get(tag, 'q')}" for tag in plain)).unpack_from
        others, decode = [(at, tag) for at, tag in enumerate(plain) if tag not in _BITS], self._codec.decode

        def decoding(stack: memoryview, offset: int) -> list[Any]:
            operands = [*unpack(stack, offset)]
            for at, tag in others:
                operands[at] = decode(tag, operands[at])
            return operands

        return self._unpackers.setdefault(tags, decoding if others else unpack)
