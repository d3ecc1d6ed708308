"""What may differ from the way a run was trained: nothing when it resumes, and what is harmless when it is played."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from hamlang import syntax
from hamlang.errors import CheckError, HamError, Place, Source
from hamlang.values import Value, show
from hamrun.formatting.wording import listed
from hamrun.storage.record import Record
from runtime.files.inventory import Inventory
from runtime.setup import Setup, as_value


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


def same_setup(record: Record, learner: str | None, overrides: Mapping[str, object] | None, seed: int) -> Setup:
    """The run's own, unless what is given to resume it with would change that."""
    trained = record.set_up()
    old = {"the seed": record.seed, **_settings(trained)}
    try:
        _refuse_settings(_changes(old, {"the seed": seed, **_settings(record.set_up(overrides, learner))}))
    except CheckError:  # A change may not even suit the options that the learner settled on.
        given = {key: as_value(key, value) for key, value in (overrides or {}).items() if key in old}
        _refuse_settings(_changes(old, {"the learner": learner or old["the learner"], **given}))
        raise
    return trained


def _refuse_settings(changes: Mapping[str, str]) -> None:
    if changes:
        raise HamError(f"cannot resume with other settings: {'; '.join(changes.values())}")


def require_transferable(trained: Setup, played: Setup) -> list[str]:
    """Refuses to play learned values where they would mean nothing. Returns a note on each change that it allows."""
    changes = _changes(_settings(trained), _settings(played))
    read_by_machines = {name for machine in trained.checked.program.machines for name in syntax.names_in(machine)}
    free = {f"learner.{option}" for option in trained.learner.free_in_play}
    obstacles = [
        change
        for key, change in changes.items()
        if key in read_by_machines or (key.startswith("learner.") and key not in free)
    ]
    obstacles += _changes(_shape(trained), _shape(played)).values()
    if obstacles:
        raise HamError(f"the learned values do not carry over: {'; '.join(obstacles)}. Train a new run that way")
    notes = [f"unlike in training: {change}" for change in changes.values()]
    if played.environment.state_space.keys and any(key.startswith("domain.") for key in changes):
        notes.append("values are looked up by the domain's state key: they hold only if it still means the same states")
    return notes


def _settings(setup: Setup) -> dict[str, Value]:
    return {"the learner": setup.settings.learner, **setup.settings.options, **setup.checked.constants}


def _shape(setup: Setup) -> dict[str, Value]:
    space, blueprint = setup.environment.state_space, getattr(setup.learner, "blueprint", None)
    return {
        "the number of effectors": setup.environment.effectors,
        "the number of state keys": space.keys,
        "the number of tilings": len(space.tilings),
        "the number of features": space.features,
        "the observation's shapes": tuple(form.shape for form in blueprint.forms) if blueprint else None,
    }


def _changes(old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, str]:
    return {
        key: f"{key} was {show(old[key]) if key in old else 'not set'} and is now {show(value)}"
        for key, value in new.items()
        if key not in old or old[key] != value
    }
