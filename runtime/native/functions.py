"""Functions as fields of a struct. Compiled code calls them by address, and numba checks each call's arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args, get_type_hints

from llvmlite import ir
from numba import extending, types
from numba.core.typing import signature


class FunctionSignature(NamedTuple):
    """Each kind is `int`, `float` or a class of struct. A result may also be None."""

    parameters: tuple[type, ...]
    result: type | None

    @classmethod
    def of_field(cls, hint: Any) -> FunctionSignature:
        parameters, result = get_args(hint)
        return cls(tuple(map(_kind, parameters)), _result(result))

    @classmethod
    def of_function(cls, function: Callable[..., Any]) -> FunctionSignature:
        hints = get_type_hints(function)
        result = _result(hints.pop("return", int))
        return cls(tuple(map(_kind, hints.values())), result)

    def admits(self, function: FunctionSignature) -> bool:
        """The function may ask for a subclass, as a method does for its `self`."""
        return (len(function.parameters), function.result) == (len(self.parameters), self.result) and all(
            map(issubclass, function.parameters, self.parameters)
        )

    def __str__(self) -> str:
        names = ", ".join(kind.__name__ for kind in self.parameters)
        return f"({names}) -> {self.result and self.result.__name__}"


def _kind(hint: type) -> type:
    return int if issubclass(hint, int) else hint


def _result(hint: type | None) -> type | None:
    return None if hint in (None, type(None)) else _kind(hint)


NUMBA_TYPES: dict[type | None, Any] = {int: types.int64, float: types.float64, None: types.void}


def qualified(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


class FunctionType(types.Callable):  # type: ignore[misc]
    """It knows a struct only by name, since a type that holds itself cannot be cached."""

    def __init__(self, kinds: FunctionSignature) -> None:
        self.parameters = tuple(NUMBA_TYPES.get(kind) or qualified(kind) for kind in kinds.parameters)
        self.result = NUMBA_TYPES[kinds.result]
        super().__init__(f"function({', '.join(map(str, self.parameters))}) -> {self.result}")

    def get_call_type(self, context: Any, arguments: Sequence[Any], keywords: Any) -> Any:
        if keywords or len(arguments) != len(self.parameters):
            return None
        passed = []
        for argument, parameter in zip(arguments, self.parameters, strict=True):
            if isinstance(parameter, str):
                fits = parameter in getattr(argument, "lineage", ())
            else:
                fits = isinstance(argument, (types.Integer, types.Boolean, types.IntEnumMember, type(parameter)))
            if not fits:
                return None
            passed.append(argument if isinstance(parameter, str) else parameter)
        return signature(self.result, *passed, recvr=self)

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, signature: Any) -> Any:
        return FunctionType


extending.register_model(FunctionType)(extending.models.OpaqueModel)


@extending.lower_builtin(FunctionType, FunctionType, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """An entry that returns None has numba's own stand-in for it as its result, which is never read."""
    address, *arguments = values
    function = ir.FunctionType(context.get_value_type(signature.return_type), [each.type for each in arguments])
    return builder.call(builder.bitcast(address, function.as_pointer()), arguments)
