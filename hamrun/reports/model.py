"""The errors of a run's model, as a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hamrun.formatting.wording import aligned

ROWS_SHOWN = 20

LEGEND = """\
Each transition was predicted before the model had seen it. A dash: there was no such case.
terminal, non-terminal: the share of each that was taken for the other. discrete: the share of wrong next keys or menus.
The other errors are root mean squares, in the domain's own units."""


def as_text(rows: Sequence[Mapping[str, Any]], everything: bool) -> str:
    if not rows:
        return "The run has recorded no transition yet."
    shown = rows if everything else rows[:ROWS_SHOWN]
    lines = aligned([list(rows[0]), *([_cell(value) for value in row.values()] for row in shown)], str.rjust)
    if len(shown) < len(rows):
        lines.append(f"... and {len(rows) - len(shown):,} more, which --all lists")
    return "\n".join([*lines, "", LEGEND])


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
