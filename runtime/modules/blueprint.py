"""The user's torch module, as set-up found it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hamlang.errors import Place
from runtime.domains.contract import ArrayForm


@dataclass(frozen=True)
class Blueprint:
    name: str
    build: Callable[[Any], Any]  # It takes the observation's shape.
    forms: tuple[ArrayForm, ...]
    device_place: Place | None = None  # where the program names the device
