"""The values that a program computes with."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeAlias

Value: TypeAlias = "int | float | str | tuple[Value, ...] | None"
"""Booleans and named constants are integers, a list is a tuple, and None is what a bare `return` gives."""


class Named(int):
    """One of a domain's constants: an integer that shows its name."""

    name: str

    def __new__(cls, value: int, name: str = "") -> Named:
        constant = super().__new__(cls, value)
        constant.name = name
        return constant

    def __repr__(self) -> str:
        return self.name


def show(value: Value) -> str:
    """The value as a program would spell it."""
    return f"[{', '.join(map(show, value))}]" if isinstance(value, tuple) else repr(value)


def kind_of(value: Value) -> str:
    """The value's type, as messages name it."""
    kinds = {bool: "a boolean", float: "a real number", str: "a string", tuple: "a list", type(None): "None"}
    return kinds.get(type(value), "an integer")


def has_real(value: object) -> bool:
    """Whether it is a real, or a list with one inside."""
    return any(map(has_real, value)) if isinstance(value, tuple) else isinstance(value, float)


def exact(value: Value) -> Hashable:
    """A key that tells apart what `==` merges: 1, 1.0, True and a constant that stands for 1."""
    if isinstance(value, tuple):
        return tuple(map(exact, value))
    return value if type(value) is int else repr(value)
