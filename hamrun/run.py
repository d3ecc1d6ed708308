"""A run as the Python API hands it out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hamlang.errors import HamError
from hamrun.analysis.curves import POINTS
from hamrun.analysis.plotting import plot
from hamrun.formatting.notebook import Rules, episodes_frame, run_html
from hamrun.playing.evaluation import EPISODES, Evaluation, evaluate
from hamrun.playing.policies import SELECTED
from hamrun.playing.selection import policy_name
from hamrun.storage.reader import read_run
from hamrun.storage.record import Record
from hamrun.storage.tuned import tuned
from hamrun.storage.writer import RunWriter

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from hamrun.diagnosis import Finding
    from hamrun.playing.controller import Controller


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(Record):
    """A program with what was learned for it. `path` is its folder, if it has one."""

    path: Path | None = None
    rules: Rules = field(default=Rules(), repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", Rules(self.rules))

    @property
    def selected(self) -> str:
        """The policy that it ships. A run that was interrupted plays some episodes to find out."""
        return policy_name(self)

    @property
    def tuned(self) -> dict[str, float | list[float]]:
        """What training ended on for the reals that are chosen once an episode, by label."""
        return tuned(self)

    def evaluate(
        self,
        episodes: int = EPISODES,
        *,
        seed: int = 0,
        overrides: Mapping[str, object] | None = None,
        policy: str = SELECTED,
    ) -> Evaluation:
        """Plays one of its policies, frozen."""
        return evaluate(self, episodes, seed=seed, overrides=overrides, policy=policy)

    def controller(self, seed: int = 0, *, policy: str = SELECTED) -> Controller:
        """The program with its learned choices, for the user's own Gymnasium or PettingZoo loop."""
        from hamrun.playing.controller import Controller  # loads numba

        return Controller(self, seed, policy)

    def diagnose(self) -> Finding | None:
        """The likeliest cause, if one shows, of learning that did not help. It plays a few more steps."""
        from hamrun.diagnosis import diagnose

        return diagnose(self)

    def model_report(self) -> list[dict[str, Any]]:
        """For each choice, its model's errors on transitions that the model had not yet seen."""
        rows = self.snapshot.learned.index.get("model_report") if self.snapshot else []
        if rows is None:
            raise HamError(f"the learner {self.settings.learner} has no model to report on; train with --learner mbpi")
        return rows

    def plot(self, *, x: str = "episodes", points: int = POINTS, frozen: bool = False) -> Figure:
        return plot(self, x=x, points=points, frozen=frozen)

    def to_frame(self) -> DataFrame:
        """The rows of episodes.csv."""
        return episodes_frame(self)

    def _repr_html_(self) -> str:
        return run_html(self, self.plot)

    def save(self, path: str | Path) -> Run:
        """Writes a run folder, which must be new or empty, and returns the run that lives there."""
        run = self
        if self.snapshot and self.snapshot.migration:
            run = replace(self, snapshot=self.snapshot.migrated(self.set_up().checked))
        with RunWriter.create(Path(path), run) as writer:
            writer.save(run)
        return replace(run, path=Path(path))


def load(path: str | Path, env: object = None) -> Run:
    """Opens a run folder. One that is damaged or edited raises a `HamError` that names the file.

    A run that was trained with `env` needs it again to be played.
    """
    return Run(**vars(replace(read_run(Path(path)), env=env)), path=Path(path))
