"""State that Python owns and compiled code reaches through one pointer.

Numba counts references on every array that a function takes, which costs more than a whole step of a small domain.
A `Struct` is a row of 64-bit words instead: scalars, and the addresses and shapes of arrays that Python keeps alive.
Both sides write `taxi.x` and `table.values[i]`.
"""

from __future__ import annotations

import copy
import ctypes
import operator
import os
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self, get_origin, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.typing.templates import AttributeTemplate
from numpy.typing import NDArray

from runtime.native.arrays import Array, array_of
from runtime.native.audit import Audit
from runtime.native.functions import FunctionSignature, FunctionType, qualified

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_WORD = ir.IntType(64)
_SMALL_BYTES = 4096  # Below this, the call into Python that makes an array grow costs more than any room it wastes.
_GROW_WORD = 0  # Every struct starts with the address of `_grow`, since cached machine code cannot hold one.


class StructType(types.Type):  # type: ignore[misc]
    """A struct as numba sees it: the word and the type of each field, and the classes that it can stand in for."""

    def __init__(self, lineage: tuple[str, ...], fields: Mapping[str, tuple[int, Any]]) -> None:
        self.lineage, self.fields = lineage, dict(fields)
        super().__init__(lineage[0])


class ForwardArray(types.Array):  # type: ignore[misc]
    """Its index never counts from the end. Testing for that is slow."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(dtype, ndim, "C", name=f"forward({dtype}, {ndim}d)")


class _Scalar:
    def __init__(self, word: int, kind: type) -> None:
        self.word, self.kind = word, kind

    def __get__(self, struct: Struct, owner: type) -> Any:
        return struct._reals[self.word] if self.kind is float else self.kind(struct._words[self.word])

    def __set__(self, struct: Struct, value: Any) -> None:
        (struct._reals if self.kind is float else struct._words)[self.word] = self.kind(value)


class _Reference:
    """An array or another struct. Reading needs no method: it finds the instance's own dictionary."""

    def __init__(self, name: str, word: int, array: Array | None) -> None:
        self.name, self.word, self.array = name, word, array

    def __set__(self, struct: Struct, value: Any) -> None:
        if self.array:
            value = np.asarray(value, self.array.dtype, order="C")
            value = value if value.flags.behaved else value.copy()
            if value.ndim != self.array.ndim:
                raise ValueError(f"'{self.name}' takes an array of {self.array.ndim} dimensions, not {value.ndim}")
            value = value.view(np.recarray) if value.dtype.names else value
        for offset, word in enumerate((value.ctypes.data, *value.shape) if self.array else (value.address,)):
            struct._words[self.word + offset] = word
        vars(struct)[self.name] = value


class _Function:
    """An `Entry`, or a `ctypes` callback, whose arguments cannot be checked."""

    def __init__(self, name: str, word: int, signature: FunctionSignature) -> None:
        self.name, self.word, self.signature = name, word, signature

    def __set__(self, struct: Struct, function: Any) -> None:
        if hasattr(function, "signature"):
            if not self.signature.admits(function.signature):
                raise TypeError(f"'{self.name}' takes a function {self.signature}, not {function.signature}")
            struct._words[self.word] = function.address
        else:
            struct._words[self.word] = ctypes.cast(function, ctypes.c_void_p).value
        vars(struct)[self.name] = function


class Struct:
    """Subclass this and annotate the fields: `int`, `float`, `bool`, an array, another struct, or a `Callable`.

    Scalars start at zero and arrays empty; a struct field must be given, and a function before it is called. Compiled
    code can assign scalars and the elements of arrays. Attributes with no annotation are Python's alone. A subclass
    starts with its parent's fields, so it can stand in for the parent behind a pointer.
    """

    _numba_type_: ClassVar[StructType] = StructType((f"{__name__}.Struct",), {})
    _fields: ClassVar[dict[str, _Scalar | _Reference | _Function]] = {}
    _data_fields: ClassVar[list[str]] = []
    _size: ClassVar[int] = 1
    _forward: ClassVar[bool] = False

    def __init_subclass__(cls, forward: bool = False) -> None:
        """With `forward`, compiled code never indexes any of its arrays from the end, as it never does `Rows`."""
        cls._forward |= forward
        cls._fields, typed = dict(cls._fields), dict(cls._numba_type_.fields)
        # A function field may take the very class that is being defined, which its module does not hold yet.
        for name, hint in get_type_hints(cls, localns={cls.__name__: cls}, include_extras=True).items():
            if name in typed or get_origin(hint) is ClassVar:
                continue
            array = array_of(hint)
            if get_origin(hint) is Callable:
                cls._fields[name] = _Function(name, cls._size, FunctionSignature.of_field(hint))
            else:
                cls._fields[name] = _Scalar(cls._size, hint) if hint in _SCALARS else _Reference(name, cls._size, array)
            typed[name] = cls._size, numba_type(hint, cls._forward)
            setattr(cls, name, cls._fields[name])
            cls._size += 1 + (array.ndim if array else 0)
        cls._data_fields = [name for name, field in cls._fields.items() if not isinstance(field, _Function)]
        cls._numba_type_ = StructType((qualified(cls), *cls._numba_type_.lineage), typed)

    def __init__(self, **fields: Any) -> None:
        self._allocate()
        for name, field in self._fields.items():
            if name in fields:
                setattr(self, name, fields.pop(name))
            elif isinstance(field, _Reference):
                if field.array is None:
                    raise TypeError(f"{type(self).__name__} needs its '{name}'")
                setattr(self, name, np.zeros((0,) * field.array.ndim, field.array.dtype))
        if fields:
            raise TypeError(f"{type(self).__name__} has no field '{next(iter(fields))}'")

    def _allocate(self) -> None:
        memory = np.zeros(self._size, np.int64)
        self.address = memory.ctypes.data
        self._words: Any = memory.data.cast("B").cast("q")
        self._reals: Any = memory.data.cast("B").cast("d")
        self._words[_GROW_WORD] = _GROW_ADDRESS
        _LIVING[self.address] = self

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets words of its own, and assigning its fields puts its own addresses in them."""
        state = {name: value for name, value in vars(self).items() if name not in ("address", "_words", "_reals")}
        for name in self.data_fields():
            state[name] = value = getattr(self, name)
            if type(value) is int and value in _LIVING:
                raise TypeError(f"{type(self).__name__} cannot be copied: its '{name}' is the address of a struct")
        return _blank, (type(self),), state

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    def __copy__(self) -> Self:
        """Deep, since two structs that shared their arrays but not their counts would corrupt each other."""
        return copy.deepcopy(self)

    def grow(self, name: str, length: int) -> None:
        """Make an array at least this long on its first axis, filled up with zeros."""
        old = getattr(self, name)
        if length > len(old):
            factor = 8 if old.nbytes < _SMALL_BYTES else 2
            new = np.zeros((max(length, factor * len(old), 16), *old.shape[1:]), old.dtype)
            new[: len(old)] = old
            setattr(self, name, new)

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Every field, those of nested structs under dotted names. The arrays are the struct's own, not copies."""
        return {path: np.asarray(getattr(owner, name)) for path, owner, name in self._leaves()}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        for path, owner, name in self._leaves():
            setattr(owner, name, snapshot[path].copy())

    def audit(self, audit: Audit) -> None:
        """Checks what was restored from a file. Override it if compiled code indexes, or loops, with a saved field."""

    def data_fields(self) -> list[str]:
        return self._data_fields

    def inner_structs(self) -> dict[str, Struct]:
        return {name: inner for name in self.data_fields() if isinstance(inner := getattr(self, name), Struct)}

    def _leaves(self, prefix: str = "") -> Iterator[tuple[str, Struct, str]]:
        for name in self.data_fields():
            if isinstance(value := getattr(self, name), Struct):
                yield from value._leaves(f"{prefix}{name}.")
            else:
                yield prefix + name, self, name


def _blank(kind: type[Struct]) -> Struct:
    struct = kind.__new__(kind)
    struct._allocate()
    return struct


def numba_type(hint: Any, forward: bool = False) -> Any:
    """The numba type of an annotation that a field may have."""
    if array := array_of(hint):
        element = numba.from_dtype(np.dtype(array.dtype))
        return (
            ForwardArray(element, array.ndim)
            if forward or isinstance(element, types.Record)
            else types.Array(element, array.ndim, "C")
        )
    if get_origin(hint) is Callable:
        return FunctionType(FunctionSignature.of_field(hint))
    return _SCALARS.get(hint) or hint._numba_type_


_LIVING: weakref.WeakValueDictionary[int, Struct] = weakref.WeakValueDictionary()


@ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)  # type: ignore[untyped-decorator]
def _grow(address: int, word: int, length: int) -> None:
    struct = _LIVING[address]
    try:
        struct.grow(next(name for name, field in struct._fields.items() if field.word == word), length)
    except MemoryError:
        # No exception can pass through an entry, and compiled code that went on would write past the array's end.
        print("out of memory; a run folder goes on from its last save", file=sys.stderr, flush=True)
        os._exit(1)


_GROW_ADDRESS = ctypes.cast(_grow, ctypes.c_void_p).value or 0

extending.register_model(StructType)(extending.models.OpaqueModel)
extending.register_model(ForwardArray)(extending.models.ArrayModel)


def _unsigned(function: Any) -> Any:
    def lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, index, *value = signature.args
        unsigned = types.uintp if isinstance(index, types.Integer) else types.UniTuple(types.uintp, len(index))
        position = context.cast(builder, arguments[1], index, unsigned)
        plain = signature.return_type(array.copy(), unsigned, *value)
        return context.get_function(function, plain)(builder, [arguments[0], position, *arguments[2:]])

    return lowered


for _index in (types.Integer, types.UniTuple):
    extending.lower_builtin(operator.getitem, ForwardArray, _index)(_unsigned(operator.getitem))
    extending.lower_builtin(operator.setitem, ForwardArray, _index, types.Any)(_unsigned(operator.setitem))


def _slot(builder: Any, struct: Any, word: int, kind: Any = _WORD) -> Any:
    words = builder.bitcast(struct, _WORD.as_pointer())
    return builder.bitcast(builder.gep(words, [_WORD(word)], inbounds=True), kind.as_pointer())


@extending.infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.fields[name][1] if name in struct.fields else None


@extending.lower_getattr_generic(StructType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, struct_type: StructType, struct: Any, name: str) -> Any:
    word, kind = struct_type.fields[name]
    if kind == types.boolean:
        return builder.trunc(builder.load(_slot(builder, struct, word)), ir.IntType(1))
    if not isinstance(kind, types.Array):
        value = builder.load(_slot(builder, struct, word, context.get_value_type(kind)))
        if isinstance(kind, StructType):  # It never changes, so LLVM need not read it again after each store.
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value
    array = context.make_array(kind)(context, builder)
    shape = [builder.load(_slot(builder, struct, word + 1 + axis)) for axis in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.load(_slot(builder, struct, word, array.data.type))
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@extending.lower_setattr_generic(StructType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (struct, value), (word, kind) = arguments, signature.args[0].fields[name]
    if kind not in _SCALARS.values():
        raise TypeError(f"compiled code can assign only scalar fields, and '{name}' is not one")
    value = context.cast(builder, value, signature.args[1], kind)
    value = builder.zext(value, _WORD) if kind == types.boolean else value
    builder.store(value, _slot(builder, struct, word, value.type))


@extending.unbox(StructType)  # type: ignore[untyped-decorator]
def _unbox(struct_type: StructType, instance: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(instance, "address")
    pointer = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return extending.NativeValue(pointer)


def _reserve(typing_context: Any, struct_type: Any, name: Any, length_type: Any) -> Any:
    if not isinstance(name, types.StringLiteral):
        return None
    word = struct_type.fields[name.literal_value][0]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        struct, _, length = arguments
        with builder.if_then(builder.icmp_signed(">", length, builder.load(_slot(builder, struct, word + 1))), False):
            grow_type = ir.FunctionType(ir.VoidType(), [struct.type, _WORD, _WORD]).as_pointer()
            builder.call(builder.load(_slot(builder, struct, _GROW_WORD, grow_type)), [struct, _WORD(word), length])
        return context.get_dummy_value()

    return types.void(struct_type, name, types.int64), generate


reserve: Callable[[Struct, str, int], None] = extending.intrinsic(prefer_literal=True)(_reserve)
"""`Struct.grow` for compiled code. The array may move, so read the field again afterwards."""
