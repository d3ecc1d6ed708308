"""A run as the Python API hands it out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hamlang.errors import HamError
from hamrun.evaluation import EPISODES, Evaluation, evaluate
from hamrun.record import Record
from hamrun.storage.reader import read_run
from hamrun.storage.writer import RunWriter


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(Record):
    """A program with what was learned for it. `path` is its folder, if it has one."""

    path: Path | None = None

    def evaluate(
        self, episodes: int = EPISODES, *, seed: int = 0, overrides: Mapping[str, object] | None = None
    ) -> Evaluation:
        """Plays the learned choices, frozen."""
        return evaluate(self, episodes, seed=seed, overrides=overrides)

    def model_report(self) -> list[dict[str, Any]]:
        """For each choice, its model's errors on transitions that the model had not yet seen."""
        rows = self.snapshot.tables.get("model_report") if self.snapshot else []
        if rows is None:
            raise HamError(f"the learner {self.settings.learner} keeps no model; train with --learner mbpi")
        return rows

    def save(self, path: str | Path) -> Run:
        """Writes a run folder, which must be new or empty, and returns the run that lives there."""
        with RunWriter.create(Path(path), self) as writer:
            writer.save(self)
        return replace(self, path=Path(path))


def load(path: str | Path) -> Run:
    """Opens a run folder. One that is damaged or edited raises a `HamError` that names the file."""
    return Run(**vars(read_run(Path(path))), path=Path(path))
