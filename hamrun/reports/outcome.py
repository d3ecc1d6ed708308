"""What a run used and what came of it: the facts that the summary and `train --json` share."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from hamrun.storage.record import Estimate, Record, Selection
from hamrun.storage.tuned import tuned

if TYPE_CHECKING:
    from hamrun.diagnosis import Finding


def used(run: Record) -> dict[str, Any]:
    """The learner, the kind of its values, and its last discount. None is what it has not, or did not record."""
    index, tables = (run.snapshot.learned.index, run.snapshot.learned.arrays) if run.snapshot else ({}, {})
    if is_only_tuned(run):  # The search goes by whole returns.
        return {"learner": run.settings.learner, "values": "tuned", "gamma": None}
    kinds = {"torch": "torch.bias", "network": "network_weights", "tiles": "weights", "table": "values"}
    values = next((kind for kind, table in kinds.items() if table in tables), None)
    return {"learner": run.settings.learner, "values": values, "gamma": index.get("gamma")}


def is_only_tuned(run: Record) -> bool:
    """Whether it has tuned reals, and its learner has met no choice."""
    return bool(run.snapshot and tuned(run) and not run.snapshot.learned.index["machine_states"])


def training_report(run: Record, selection: Selection | None, finding: Finding | None) -> dict[str, Any]:
    """A run that was stopped has no `selection`."""
    return {
        "episodes": run.episodes,
        "steps": run.steps,
        "train_seconds": run.train_seconds,
        **used(run),
        **({"values_reason": run.settings.reason} if run.settings.reason else {}),
        **({"tuned": values} if (values := tuned(run)) else {}),
        "selected": selection and selection.policy,
        "selection_steps": selection.steps if selection else 0,
        "before": selection and _fields(selection.before),
        "after": selection and _fields(selection.after),
        "helped": selection and selection.helped,
        "diagnosis": finding and asdict(finding),
        "rules": len(run.rules),
        "notes": [*run.notes, *(selection.notes if selection else ())],
    }


def _fields(estimate: Estimate | None) -> dict[str, Any] | None:
    keys = ("mean_return", "standard_error", "episodes")
    return {key: getattr(estimate, key) for key in keys} if estimate else None
