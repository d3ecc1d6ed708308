"""Which game is played, and where: what the rules and the back ends read of the domain."""

from __future__ import annotations

from typing import Literal, Protocol

from keepaway.features import Feature
from runtime.domains.kernel import Dimensions


class Game(Dimensions, Protocol):
    keepers: int
    takers: int
    size: float
    hold: Literal["kick", "stop"]
    skills: Literal["hamq-int", "benchmark"]
    features: list[Feature]
    host: str
    port: int
