"""The tuned reals of a saved run, as users see them."""

from __future__ import annotations

from collections import Counter
from typing import Any

from hamrun.storage.record import Record


def tuned(run: Record) -> dict[str, float | list[float]]:
    """The last value of each tuned choice, by its label. The second with the same label is `kp#2`."""
    choices: dict[tuple[str, str], list[Any]] = {}
    for row in run.snapshot.learned.index.get("tuned_reals", ()) if run.snapshot else ():
        choices.setdefault((row["machine"], row["at"]), []).append(row)
    found, seen = dict[str, float | list[float]](), Counter[str]()
    for rows in choices.values():
        seen[label := rows[0]["label"]] += 1
        values = [row["value"] for row in rows]
        found[label if seen[label] == 1 else f"{label}#{seen[label]}"] = (
            values[0] if rows[0]["component"] is None else values
        )
    return found
