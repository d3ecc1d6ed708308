"""A program that has passed its static checks, with what the checks worked out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from hamlang import syntax
from hamlang.errors import HamError, Place
from hamlang.ranges import Range
from hamlang.tiling import Tiling
from hamlang.values import Value
from hamlang.vocabulary import Helper, Vocabulary


@dataclass(frozen=True)
class Checked:
    program: syntax.Program
    vocabulary: Vocabulary
    constants: Mapping[str, Value]  # the domain's, then the program's own
    tilings: Mapping[syntax.Call, Tiling]  # for each `tiles(...)` of a `given` line
    unranged: tuple[HamError, ...]  # for each real term outside of those: the fault that it is without a network
    warnings: tuple[HamError, ...]
    ranges: Mapping[Place, Range] = field(default_factory=dict)  # for each choice of reals
    finer_picks: bool = True  # whether a single real takes a second decision, for precision

    @property
    def observer_sensors(self) -> list[Helper]:
        """Those that the program calls. A file of helpers may well offer more."""
        sensors = [helper for helper in self.vocabulary.helpers if helper.observer]
        called = {call.name for call in self.program.calls} if sensors else ()
        return [sensor for sensor in sensors if sensor.name in called]

    @property
    def is_all_tuned(self) -> bool:
        """Whether it has choices, and leaves them all to the optimiser and none to a learner."""
        nodes = (node for machine in self.program.machines for node in syntax.walk(machine))
        places = {node.place for node in nodes if isinstance(node, syntax.Choose)}
        return bool(places) and all(place in self.ranges and self.ranges[place].tuned for place in places)
