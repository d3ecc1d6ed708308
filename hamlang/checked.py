"""A program that has passed its static checks, with what the checks worked out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from hamlang import syntax
from hamlang.errors import HamError, Place
from hamlang.ranges import Range
from hamlang.tiling import Tiling
from hamlang.values import Value
from hamlang.vocabulary import Vocabulary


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
