"""The reports in a study's folder. Their names are fixed: nothing that the user wrote becomes a path."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hamrun.analysis import figure
from hamrun.studies.findings import Findings
from hamrun.studies.report import curve_rows, failures_text, summary_rows, table_text

FIGURE, CURVES, SUMMARY, TABLE = "figure.png", "curves.csv", "summary.csv", "table.txt"


def write_reports(study: Findings) -> None:
    folder = study.path
    _write_csv(folder / CURVES, curve_rows(study))
    _write_csv(folder / SUMMARY, summary_rows(study))
    (folder / TABLE).write_text(f"{table_text(study)}\n{failures_text(study)}".strip() + "\n", encoding="utf-8")
    figure.save(study.plot(), folder / FIGURE)


def _write_csv(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        for number, row in enumerate(rows):
            if not number:
                writer.writerow(row)
            writer.writerow(map(_inert, row.values()))


def _inert(cell: object) -> object:
    """A spreadsheet takes text that starts with one of these signs for a formula, even in quotes."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
