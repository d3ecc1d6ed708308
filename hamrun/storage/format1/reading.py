"""What can be had of a run of format 1 before its program is set up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import hamlang
from hamlang.checked import Checked
from runtime.saving.snapshot import Saved, Snapshot
from runtime.setup import Settings

VALUES, TABLES, RULES = "values.npz", "tables.json", "rules.json"
"""In the folder checkpoint-N."""
_METHOD = "learner.method"


def settings_of(old: Settings, sources: Mapping[str, str]) -> Settings:
    """`decomposed` then had no method "sweeping": it swept wherever it could, even if "q" was asked for.

    Nor were there networks. "tiles" stands for a table too, where no choice sees a real.
    """
    if old.learner in ("decomposed", "hamq", "hamq-int"):
        old = replace(old, options={**old.options, "learner.values": "tiles"})
    if "learner.backups" not in old.options or old.options.get(_METHOD) != "q":
        return old
    line = hamlang.parse(sources).learner
    was_asked = _METHOD in old.overrides or (line and any(option.name == "method" for option in line.options))
    overrides = {**old.overrides, _METHOD: None} if was_asked else old.overrides
    return replace(old, overrides=overrides, options={**old.options, _METHOD: None})


def snapshot_of(old: Saved, settings: Settings) -> Snapshot:
    tallies = {name: old.arrays.get(f"domain.{name}") for name in ("masked_actions", "masks_in_info")}
    index = {
        "tallies": {name: count.item() for name, count in tallies.items() if count is not None},
        "rule_use": old.index.get("rule_use"),
        "model_report": old.index.get("model_report"),
    }
    known = replace(old, index=index, arrays={})
    return Snapshot(known, migration=Migration(old, known, settings))


@dataclass
class Migration:
    old: Saved
    known: Saved
    settings: Settings
    result: Saved | None = None

    def __call__(self, checked: Checked) -> Saved:
        """Once is enough: no setting that a run can be played with changes its machines."""
        if not self.result:
            from hamrun.storage.format1.migration import migrate  # loads numba

            index, arrays = migrate(self.old, self.settings, checked)
            self.result = replace(self.known, index=index | self.known.index, arrays=arrays)
        return self.result
