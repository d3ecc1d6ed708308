"""Python functions in a form that compiled code can call."""

from __future__ import annotations

import ctypes
from collections.abc import Callable

from runtime.engine.state import FAULT, Engine
from runtime.native import Entry, Struct


class Callbacks:
    """An exception cannot pass through compiled code. It waits here while that unwinds on FAULT."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.exception: BaseException | None = None

    def wrap(self, function: Callable[..., int], *structs: Struct, numbers: int = 0) -> Callable[..., int]:
        """For a struct's field, which keeps it alive. A Python function takes these structs and so many integers."""
        if isinstance(function, Entry):
            return function
        skipped = len(structs)

        def guarded(*arguments: int) -> int:
            try:
                return function(*structs, *arguments[skipped:])
            except BaseException as exception:
                return self.keep(exception)

        def guarded_pair() -> int:
            """The form of every step in Python. C lets it ignore its arguments, which it knows already."""
            try:
                return function(structs[0], structs[1])
            except BaseException as exception:
                return self.keep(exception)

        if skipped == 2 and not numbers:
            return ctypes.PYFUNCTYPE(ctypes.c_int64)(guarded_pair)
        return ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * (skipped + numbers))(guarded)

    def keep(self, exception: BaseException) -> int:
        """For one that looking ahead must not pass by."""
        self.exception, self._engine.fatal = exception, True
        return FAULT
