"""An environment's entry in Gymnasium's or PettingZoo's registry. A worker has not run the script that made it."""

from __future__ import annotations

import hashlib
import pickle
import re
import uuid
from copy import copy
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from hamlang.errors import HamError
from runtime.setup import Settings

_REGISTRIES = {"gymnasium": ("domain.id", "registry"), "pettingzoo": ("domain.env", "parallel_registry")}
_THIS_PROCESS = uuid.uuid4().hex
_CLASS_ID = re.compile(rb"\x8c\x20[0-9a-f]{32}")  # cloudpickle draws one at random for each class that it copies


@dataclass(frozen=True)
class Registration:
    library: str
    id: str
    module: str  # of its entry point
    pickled: bytes | str  # or why it cannot be
    process: str = _THIS_PROCESS

    @property
    def fingerprint(self) -> str:
        """It covers the options, and the code and the globals of whatever the script itself defines."""
        content = _CLASS_ID.sub(b"", self.pickled) if isinstance(self.pickled, bytes) else self.process.encode()
        return hashlib.sha256(content).hexdigest()

    def install(self) -> None:
        if self.process == _THIS_PROCESS:
            return
        if isinstance(self.pickled, str):
            raise HamError(f"{self.id} cannot be sent to another process ({self.pickled}); use one job")
        _registry(self.library)[self.id] = pickle.loads(self.pickled)


def registration_of(settings: Settings) -> Registration | None:
    """None if the program names a module, which does its own registering."""
    if settings.domain not in _REGISTRIES:
        return None
    name = str(settings.options[_REGISTRIES[settings.domain][0]])
    # An id with no version stands for the latest.
    specs = [spec for key, spec in _registry(settings.domain).items() if name in (key, key.rpartition("-v")[0])]
    if not specs:
        return None
    import cloudpickle  # It comes with Gymnasium.

    spec = max(specs, key=lambda spec: spec.version or 0)
    entry = spec.entry_point
    module = entry.partition(":")[0] if isinstance(entry, str) else getattr(entry, "func", entry).__module__
    if module == "__main__" and isinstance(entry, str):  # A worker has another __main__.
        spec = copy(spec)
        object.__setattr__(spec, "entry_point", getattr(import_module(module), entry.partition(":")[2]))
    try:
        return Registration(settings.domain, spec.id, module, cloudpickle.dumps(spec))
    except (pickle.PicklingError, TypeError) as error:
        return Registration(settings.domain, spec.id, module, str(error))


def _registry(library: str) -> dict[str, Any]:
    return getattr(import_module(library), _REGISTRIES[library][1], {})
