"""A study as the Python API hands it out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from hamrun.formatting.notebook import frame, study_html
from hamrun.studies import report
from hamrun.studies.findings import Findings

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Study(Findings):
    """Its findings, also as data frames and in a notebook."""

    def to_frame(self) -> DataFrame:
        """The rows of curves.csv."""
        return frame(report.curve_rows(self))

    def summary_frame(self) -> DataFrame:
        """The rows of summary.csv."""
        return frame(report.summary_rows(self))

    def _repr_html_(self) -> str:
        return study_html(report.table(self), [*report.notes(self), report.failures_text(self)], self.plot)
