"""The decorators that mark compiled code, and calls through a function's address."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints

import numba
from llvmlite import ir
from numba import extending, types

from runtime.native.code_cache import cached_for
from runtime.native.structs import Struct, numba_type

P = ParamSpec("P")
R = TypeVar("R")

# Without Python's check for a zero divisor, division is one instruction. Callers test where it matters.
_OPTIONS = {"error_model": "numpy"}


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Lets compiled code call this function. Called from Python, it stays the plain function."""
    return extending.register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """`compiled`, for a hot function that LLVM would judge too long to inline."""
    return extending.register_jitable(no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function)


def exported(function: Callable[P, R]) -> Callable[P, R]:
    """Machine code for Python to call, compiled at the first call and cached. Its exceptions reach the caller."""

    @cache
    def machine_code() -> Any:
        with cached_for(function):
            dispatcher = numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
            dispatcher.compile(_argument_types(function))
        dispatcher.disable_compile()
        return dispatcher

    return update_wrapper(lambda *arguments: machine_code()(*arguments), function)  # type: ignore[return-value]


class Entry(Generic[P]):
    """A function that the engine reaches by its address, so that neither is compiled into the other.

    It takes structs and integers, returns an integer, and cannot raise.
    """

    def __init__(self, function: Callable[P, int]) -> None:
        self.function = function

    @cached_property
    def _machine_code(self) -> Any:
        with cached_for(self.function):
            return numba.cfunc(types.int64(*_argument_types(self.function)), cache=True, **_OPTIONS)(self.function)

    @cached_property
    def address(self) -> int:
        """Where the machine code is. Asking compiles it, or loads it from the cache."""
        return self._machine_code.address

    @cached_property
    def _foreign(self) -> Any:
        return ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * self.function.__code__.co_argcount)(self.address)

    def __call__(self, *arguments: P.args, **_: P.kwargs) -> int:
        return self._foreign(
            *[argument.address if isinstance(argument, Struct) else argument for argument in arguments]
        )


entry = Entry


def _argument_types(function: Callable[..., Any]) -> tuple[Any, ...]:
    hints = get_type_hints(function, include_extras=True)
    return tuple(numba_type(hint) for name, hint in hints.items() if name != "return")


def _call(typing_context: Any, address: Any, *arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        function_type = ir.FunctionType(ir.IntType(64), [operand.type for operand in operands])
        return builder.call(builder.inttoptr(values[0], function_type.as_pointer()), operands)

    return types.int64(types.int64, types.StarArgTuple.from_types([types.unliteral(a) for a in arguments])), generate


call: Callable[..., int] = extending.intrinsic(_call)
"""`call(address, *arguments)`, in compiled code: runs an `Entry`, or a Python callback, on structs and integers."""
