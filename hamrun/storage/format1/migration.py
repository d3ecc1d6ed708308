"""From format 1 to format 2. What belonged to the episode under way is left behind, as a checkpoint would be."""

from __future__ import annotations

from typing import Any

import numpy as np

from hamlang.checked import Checked
from hamlang.machine.lowering import lower
from hamlang.machine.stacks import Stack
from hamlang.naming import Names
from hamlang.values import Named, Value
from hamrun.storage.format1.experience import experience_tables
from hamrun.storage.format1.fields import Fields, Keys
from hamrun.storage.format1.numbering import OldLowering
from hamrun.storage.format1.values import model_tables, value_tables
from runtime.native.tables import Tables, owners, table_of
from runtime.saving.decoding import decoding, require
from runtime.saving.places import Places
from runtime.saving.snapshot import Saved
from runtime.setup import Settings

_REAL = 2  # A cell's tag is its kind's place in "ltrbi".


def migrate(old: Saved, settings: Settings, checked: Checked) -> tuple[dict[str, Any], Tables]:
    places, fields = Places(lower(checked)), Fields(old.arrays)
    with decoding(old.index_file, "machine_states"):
        states = _machine_states(old.index["machine_states"], checked, places)
        stacks = [*map(places.read, states)]
    with decoding(old.index_file, "tables"):
        index = {
            "places": places.spelled,
            "machine_states": states,
            "texts": old.index["symbols"],
            "tilings": old.index["tilings"],
        }
        index["constants"] = {
            each.name: int(each) for each in checked.vocabulary.constants.values() if isinstance(each, Named)
        }
    with decoding(old.arrays_file, "numbering"):
        index["totals"] = {name: int(fields[f"progress.{name}"]) for name in ("episodes", "steps", "truncations")}
        tables = _key_tables(fields.inside("numbering"), len(fields["port.key"]))
    with decoding(old.arrays_file, "learner"):
        learner = fields.inside("learner")
        if "table.widths" not in learner:  # A plug-in's memory is still saved field by field.
            return index, tables | {name: array for name, array in old.arrays.items() if name.startswith("learner.")}
        alternatives: list[tuple[Stack, Value]] = [
            (stacks[m], words[0] if len(words) == 1 else tuple(words))
            for m, *words in fields.keys("numbering.options").lists()
        ]
        tables |= value_tables(learner, alternatives, len(fields["port.actions"]))
        if "model.in_use" in learner:
            tables |= model_tables(learner.inside("model"), tables["values"])
        if "experience.count" in learner:
            tables |= experience_tables(learner, tables, settings.options["learner.gamma"])
    return index, tables


def _machine_states(old: list[Any], checked: Checked, places: Places) -> list[dict[str, Any]]:
    """A frame was its machine, its instruction's number, its first register, and the value in each slot."""
    machines = {machine.name: (OldLowering(checked, machine), Names(machine)) for machine in checked.program.machines}

    def call(machine: str, pc: int) -> dict[str, Any]:
        numbering, names = machines[machine]
        point = numbering.instructions[pc].stop
        variables = [numbering.slots[slot] for slot in sorted(numbering.in_m(pc))]
        assert point
        return {
            "machine": machine,
            "at": names.of_point(point),
            "variables": [names.of_variable(each or "") for each in variables],
        }

    numbers, states = dict[Any, int](), []
    for frames in old:
        path = tuple((machine, pc) for machine, pc, *_ in frames)
        require(path and min(pc for _, pc in path) >= 0)
        if path not in numbers:
            numbers[path] = len(numbers)
            places.add([call(*frame) for frame in path])
        values = [slots[slot] for machine, pc, _, *slots in frames for slot in sorted(machines[machine][0].in_m(pc))]
        states.append({"place": numbers[path], "values": values})
    return states


def _key_tables(numbering: Fields, state_size: int) -> Tables:
    options, given, states, seen = map(numbering.keys, ("options", "keys", "states", "discovered"))
    sizes, words = options.after(1)
    elements = Keys(sizes * (sizes > 1), words[np.repeat(sizes > 1, sizes)])
    return {
        "alternatives": table_of(machine_state=options.column(0), position=np.where(sizes > 1, -1, options.column(1))),
        "elements": _cells("alternative", elements),
        "given_values": _cells("key", given),
        "given_sizes": given.sizes // 2,
        "states": states.words.reshape(len(states.sizes), state_size),
        "seen_rules": table_of(alternative=seen.column(0), machine_state=seen.column(1)),
    }


def _cells(owner: str, keys: Keys) -> np.ndarray:
    """The runtime has its like, which is free to follow the engine's words when those change."""
    tags, bits = keys.words[::2], keys.words[1::2].copy()
    integers, reals = np.where(tags == _REAL, 0, bits), np.where(tags == _REAL, bits.view(np.float64), 0.0)
    return table_of(**{owner: owners(keys.sizes // 2)}, kind=np.array([*"ltrbi"])[tags], integer=integers, real=reals)
