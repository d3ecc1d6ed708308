"""A set-up's view of its domain's files. Enter it around anything that may call the domain's code."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hamlang.errors import HamError
from hamlang.values import Value
from runtime.domains.episode_seeds import run_seeds

if TYPE_CHECKING:
    from runtime.files.inventory import Inventory
    from runtime.files.workspace import Workspace


@dataclass(frozen=True)
class Folder:
    workspace: Workspace | None = None  # A built-in domain needs none, nor does one that the caller made.
    trained: Inventory | None = None  # what the run that is being played has read before
    seed: int = 0  # that run's

    def __enter__(self) -> None:
        if self.workspace:
            self.workspace.enter()
        run_seeds.append(self.seed)

    def __exit__(self, kind: object, exception: BaseException | None, traceback: object) -> None:
        run_seeds.pop()
        if self.workspace:
            self.workspace.leave()
            self.workspace.spoilt |= exception is not None
            if isinstance(exception, HamError) and not hasattr(exception, "__notes__"):
                for note in self._missing():
                    exception.add_note(f"Note: {note}.")

    def inventory(self) -> Inventory | None:
        """All that the domain has read so far."""
        if not self.workspace:
            return None
        read = self.workspace.reads.inventory()
        return self.trained.extended(read) if self.trained else read

    def relocated(self, option: Value) -> Value:
        """An option that is the full path of a kept file, as the path of the copy that is in use."""
        if self.trained and self.workspace and isinstance(option, str) and os.path.isabs(option):
            name = Path(os.path.relpath(option, self.trained.folder)).as_posix()
            if any(f"{kept}/".startswith(f"{name}/") for kept in self.trained.kept):
                return str(self.workspace.path / name)
        return option

    def conflicts(self) -> list[str]:
        """The files that the domain has read, and that are not what they were in training."""
        return self.trained.conflicts(self.workspace.reads.inventory()) if self.trained and self.workspace else []

    def notes(self) -> list[str]:
        edited = sorted(self.workspace.reads.changed) if self.workspace else ()
        return [
            *(f"unlike in training: {change}" for change in self.conflicts()),
            *self._missing(),
            *(f"{name} changed while the domain was using it" for name in edited),
        ]

    def _missing(self) -> list[str]:
        if not (self.trained and self.workspace):
            return []
        origin, unkept = self.workspace.origin, self.trained.unkept
        gone = (name for name in unkept if not (origin / name).exists())
        return [f"training read {name}, which the run does not keep, and it is not in {origin}" for name in gone]
