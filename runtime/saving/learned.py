"""What a session has learned and recorded, out of its structs and back in. This part of a run outlives the code."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from hamlang.machine.instructions import Choose, Code
from hamlang.tiling import Tiling
from runtime.cache.cells import FALSE_SYMBOLS
from runtime.cache.machine_states import MachineStates
from runtime.domains.contract import Environment
from runtime.engine.host import Host
from runtime.native import Struct
from runtime.native.audit import LARGEST, Audit
from runtime.native.tables import SavedTables, Tabulated
from runtime.saving.decoding import decoding, fields_of, naming, require, restore_fields
from runtime.saving.keys import export_keys, load_keys
from runtime.saving.places import Places
from runtime.saving.snapshot import Saved

_TOTALS = ("episodes", "steps", "truncations")


class Learned:
    """Before the engine is built, it gives the tilings, texts and machine states that the saved values are under."""

    def __init__(self, codes: Mapping[str, Code], environment: Environment, saved: Saved | None) -> None:
        self._environment, self._saved, self._places = environment, saved, Places(codes)
        self._spelled: list[dict[str, Any]] = []
        self.tilings, self.texts, stacks = tuple(environment.state_space.tilings), list(FALSE_SYMBOLS), []
        if saved:
            with decoding(saved.index_file, "tilings"):
                # Learned values belong to the tiles that they were learned in, whatever the domain's are now.
                shapes, self.tilings = [{len(each.bins)} for each in self.tilings], _tilings(saved.index["tilings"])
                require([{len(each.low), len(each.bins)} for each in self.tilings] == shapes)
            with decoding(saved.index_file, "texts"):
                self.texts = saved.index["texts"]
                require(
                    tuple(self.texts[:2]) == FALSE_SYMBOLS and all(isinstance(each, str) for each in self.texts[2:])
                )
            with decoding(saved.index_file, "places"):
                for place in saved.index["places"]:
                    self._places.add(place["calls"])
            with decoding(saved.index_file, "machine_states"):
                stacks = [*map(self._places.read, saved.index["machine_states"])]
        self.machine_states = MachineStates(stacks, self._places.narrowed)

    def export(self, host: Host, memory: Struct | None, reports: Mapping[str, Any]) -> Saved:
        engine = host.engine
        self._spelled += map(self._places.spell, self.machine_states.stacks[len(self._spelled) :])
        own = memory.export() if isinstance(memory, Tabulated) else fields_of({"learner": memory} if memory else {})
        index = {
            "places": list(self._places.spelled),
            "machine_states": list(self._spelled),
            "texts": list(host.codec.symbols),
            "constants": {constant.name: int(constant) for constant in host.codec.named},
            "tilings": [astuple(tiling) for tiling in self.tilings],
            "totals": {name: getattr(engine.progress, name) for name in _TOTALS},
            "gamma": engine.decision.gamma * float(own.get("kept_discount", [1])[0]),
            "tallies": {name: getattr(engine.domain, name) for name in host.driver.kernel.tallies},
            **reports,
        }
        return Saved(index, export_keys(engine.numbering, len(engine.port.key)) | own)

    def load(self, host: Host, memory: Struct | None, frozen: bool) -> None:
        saved, engine = self._saved, host.engine
        assert saved
        with naming(saved.arrays_file):
            tables, counts = SavedTables(saved.arrays), (len(self.machine_states.stacks), len(self.texts))
            load_keys(engine.numbering, tables, *counts, len(engine.port.key))
            count = engine.numbering.alternatives.count
            engine.grow("stamps", count)
            if isinstance(memory, Tabulated):
                memory.load(tables)
            elif memory:
                audit = Audit(memory, "learner", {}, memory, self._environment.effectors, count, in_episode=False)
                restore_fields("learner", memory, saved.arrays, audit if saved.arrays_file else None)
        with decoding(saved.arrays_file, "alternatives"):
            for stack, alternative in map(host.alternative, range(count if saved.arrays_file else 0)):
                choice = stack[-1].instruction
                require(
                    not (isinstance(choice, Choose) and choice.targets) or alternative in range(len(choice.targets))
                )
        with decoding(saved.index_file, "totals"):
            for name in _TOTALS if not frozen else ():
                require(0 <= saved.index["totals"][name] < LARGEST)
                setattr(engine.progress, name, saved.index["totals"][name])
            engine.discount.recall(*(getattr(engine.progress, name) for name in _TOTALS))
        with decoding(saved.index_file, "tallies"):
            for name in host.driver.kernel.tallies if not frozen else ():
                setattr(engine.domain, name, saved.index["tallies"].get(name, 0))


def _tilings(saved: list[Any]) -> tuple[Tiling, ...]:
    return tuple(Tiling(tuple(low), tuple(high), tuple(bins), tilings) for low, high, bins, tilings in saved)
