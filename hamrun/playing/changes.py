"""What may differ from the way a run was trained: nothing when it resumes, and what is harmless when it is played."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from hamlang import syntax
from hamlang.errors import HamError, Place, Source
from hamlang.values import Value, show
from hamrun.formatting.wording import listed
from hamrun.storage.record import Record
from runtime.files.inventory import Inventory
from runtime.setup import Setup

LEARNING_ONLY = {
    f"learner.{option}"
    for option in (
        *("alpha", "epsilon", "lambda", "alpha_halflife", "epsilon_halflife", "method", "truncation"),
        "clear_traces",
        *("backups", "curiosity"),
        *("batch", "updates", "depth", "depth_decay", "enough"),
    )
}
"""The options that a frozen learner never reads."""


def require_same_sources(record: Record, program: syntax.Program) -> None:
    """Files are paired by position, since a file that imports others in a new way has itself changed."""
    for old, source in zip(record.sources.values(), program.sources.values(), strict=False):
        if source.text.rstrip() != old.rstrip():
            raise _first_edit(old.split("\n"), source)


def _first_edit(old: list[str], source: Source) -> HamError:
    edits = SequenceMatcher(None, old, source.lines, autojunk=False).get_opcodes()
    kind, old_line, _, new_line, _ = next(edit for edit in edits if edit[0] != "equal")
    detail = "this line is new" if kind == "insert" else f"here it had `{old[old_line].strip()}`"
    place = Place(source, min(new_line + 1, len(source.lines)), 1)
    return HamError(f"cannot resume: the program has changed since the run began; {detail}", place)


def with_same_files(record: Record, folder: Path | None) -> Record:
    """To resume from a program in `folder`, all that the domain read must be the same there.

    To resume from the run alone, only what it did not keep must.
    """
    known = record.inventory
    if folder is None:
        refuse_changes(known.changes(known.origin(), known.unkept) if known else [])
        return record
    here = folder.resolve()
    moved = known or Inventory(str(here))
    if moved.folder != str(here):
        moved = replace(moved, folder=str(here), since=None)
    if changes := moved.changes(here):
        advice = ". To go on with the run's own copies, name its folder in place of the program"
        refuse_changes(changes, "" if moved.changes(here, moved.unkept) else advice)
    return replace(record, inventory=replace(moved, absent=[]))  # One that has appeared is refused if it is read.


def refuse_changes(changes: list[str], advice: str = "") -> None:
    if changes:
        raise HamError(f"cannot resume: the domain's files are not as the run read them: {listed(changes)}{advice}")


def require_same_settings(record: Record, setup: Setup, seed: int) -> None:
    trained = record.set_up()
    changes = _changes(
        {"the seed": record.seed, **_settings(trained)},
        {"the seed": seed, **_settings(setup)},
    )
    if changes:
        raise HamError(f"cannot resume with other settings: {'; '.join(changes.values())}")


def require_transferable(trained: Setup, played: Setup) -> list[str]:
    """Refuses to play learned values where they would mean nothing. Returns a note on each change that it allows."""
    changes = _changes(_settings(trained), _settings(played))
    read_by_machines = {name for machine in trained.checked.program.machines for name in syntax.names_in(machine)}
    free = set(LEARNING_ONLY)
    if trained.settings.options.get("learner.averaging"):  # Such a run has its last weights as well as their mean.
        free.add("learner.averaging")
    obstacles = [
        change
        for key, change in changes.items()
        if key in read_by_machines or (key.startswith("learner.") and key not in free)
    ]
    obstacles += _changes(_shape(trained), _shape(played)).values()
    if obstacles:
        raise HamError(f"the learned values do not carry over: {'; '.join(obstacles)}. Train a new run that way")
    notes = [
        f"{key} has no effect on frozen play" if key in LEARNING_ONLY else f"unlike in training: {change}"
        for key, change in changes.items()
    ]
    if played.environment.state_space.keys and any(key.startswith("domain.") for key in changes):
        notes.append("values are looked up by the domain's state key: they hold only if it still means the same states")
    return notes


def _settings(setup: Setup) -> dict[str, Value]:
    return {"the learner": setup.settings.learner, **setup.settings.options, **setup.checked.constants}


def _shape(setup: Setup) -> dict[str, Value]:
    space = setup.environment.state_space
    return {
        "the number of effectors": setup.environment.effectors,
        "the number of state keys": space.keys,
        "the number of tilings": len(space.tilings),
        "the number of features": space.features,
    }


def _changes(old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, str]:
    return {
        key: f"{key} was {show(old[key]) if key in old else 'not set'} and is now {show(value)}"
        for key, value in new.items()
        if key not in old or old[key] != value
    }
