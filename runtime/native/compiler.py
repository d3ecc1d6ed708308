"""The decorators that mark compiled code."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints

import numba
from numba import extending

from runtime.native.code_cache import cached_for
from runtime.native.functions import NUMBA_TYPES, FunctionSignature
from runtime.native.structs import Struct, numba_type

P = ParamSpec("P")
R = TypeVar("R")

# Without Python's check for a zero divisor, division is one instruction. Callers test where it matters.
_OPTIONS = {"error_model": "numpy"}
_C_TYPES: dict[type | None, Any] = {float: ctypes.c_double, None: None}


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Lets compiled code call this function. Called from Python, it stays the plain function."""
    return extending.register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """`compiled`, for a hot function that LLVM would judge too long to inline."""
    return extending.register_jitable(no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function)


def vectorised(function: Callable[P, R]) -> Callable[P, R]:
    """`inlined`, for arithmetic that may be reordered and fused. The same machine still gives the same bits."""
    freedoms = {"reassoc", "contract", "nsz", "arcp"}
    return extending.register_jitable(no_cfunc_wrapper=True, forceinline=True, fastmath=freedoms, **_OPTIONS)(function)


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


class Entry(Generic[P, R]):
    """A function that is called by address, through a struct's field, and so is not compiled into its callers.

    It takes structs and numbers, returns a number or None, and cannot raise.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function

    @cached_property
    def signature(self) -> FunctionSignature:
        return FunctionSignature.of_function(self.function)

    @cached_property
    def _machine_code(self) -> Any:
        with cached_for(self.function):
            result = NUMBA_TYPES[self.signature.result]
            return numba.cfunc(result(*_argument_types(self.function)), cache=True, **_OPTIONS)(self.function)

    @cached_property
    def address(self) -> int:
        """Where the machine code is. Asking compiles it, or loads it from the cache."""
        return self._machine_code.address

    @cached_property
    def _foreign(self) -> Any:
        kinds = (self.signature.result, *self.signature.parameters)
        return ctypes.PYFUNCTYPE(*[_C_TYPES.get(kind, ctypes.c_int64) for kind in kinds])(self.address)

    def __call__(self, *arguments: P.args, **_: P.kwargs) -> R:
        return self._foreign(
            *[argument.address if isinstance(argument, Struct) else argument for argument in arguments]
        )


entry = Entry


def _argument_types(function: Callable[..., Any]) -> tuple[Any, ...]:
    hints = get_type_hints(function, include_extras=True)
    return tuple(numba_type(hint) for name, hint in hints.items() if name != "return")
