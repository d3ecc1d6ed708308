"""Dietterich's Taxi, with the map and the slippery moves of Bai and Russell (2017)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from runtime.domains.contract import Environment, StateSpace
from runtime.domains.taxi.names import VOCABULARY
from runtime.options import require_range

if TYPE_CHECKING:
    from runtime.domains.drawing import Artist
    from runtime.domains.kernel import Kernel, Port
    from runtime.domains.narration import Narrator
    from runtime.domains.taxi.dynamics import City
    from runtime.domains.taxi.exact import TaxiTransitions


class Taxi(Environment):
    state_space = StateSpace(keys=1)
    vocabulary = VOCABULARY

    def __init__(self, size: int = 5, slip: float = 0.2, max_steps: int = 128) -> None:
        require_range("size", size, 3, 10_000)
        require_range("slip", slip, 0, 1)
        self.size, self.slip, self.max_steps = size, slip, max_steps

    def open(self) -> Kernel:
        from runtime.domains.taxi.dynamics import kernel

        return kernel(self.size, self.slip)

    def artist(self) -> Artist:
        from runtime.domains.taxi.drawing import artist

        return artist(self.size)

    def narrator(self, city: City, port: Port) -> Narrator:
        from runtime.domains.taxi.narration import TaxiNarrator

        return TaxiNarrator(city, port)

    def transitions(self) -> TaxiTransitions:
        from runtime.domains.taxi.exact import TaxiTransitions

        return TaxiTransitions(self)
