"""A quicker way for Python to write one field of a struct, for code that does so at every step."""

from __future__ import annotations

import ctypes

from runtime.native.structs import Struct


def real_field(struct: Struct, name: str) -> ctypes.c_double:
    """Assigning its `value` assigns the field. It is valid for as long as the struct lives."""
    return ctypes.c_double.from_address(struct.address + ctypes.sizeof(ctypes.c_double) * struct._fields[name].word)
