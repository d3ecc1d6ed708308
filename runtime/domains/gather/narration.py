"""Which way each worker goes, and who collided, struck ore or delivered."""

from __future__ import annotations

from collections.abc import Iterator

from hamlang.values import Value
from runtime.domains.drawing import Shape
from runtime.domains.gather.yard import OUTSIDE, Yard, beside
from runtime.domains.grid_moves import arrow, moves_in, name_of
from runtime.domains.narration import Actions, Narrator


class GatherNarrator(Narrator):
    def __init__(self, yard: Yard) -> None:
        self.yard = yard

    def explain_call(self, effector: int, name: str, arguments: tuple[Value, ...]) -> str | None:
        return name_of(arguments[0]) if name in ("Move", "Blocked") else None

    def before_step(self, actions: Actions) -> None:
        self.actions, self.cells, self.loaded = actions, self.yard.cell.tolist(), self.yard.loaded.tolist()

    def draw_actions(self, actions: Actions) -> list[Shape]:
        size, moves = self.yard.size, ((self.cells[worker], way) for worker, way in moves_in(actions).items())
        return [arrow(cell // size, cell % size, way) for cell, way in moves if cell != OUTSIDE]

    def explain_step(self) -> str | None:
        return "; ".join(f"worker {worker} {event}" for worker, event in self._events()) or None

    def explain_ending(self) -> str:
        return "every load was delivered"

    def _events(self) -> Iterator[tuple[int, str]]:
        yard, ways = self.yard, moves_in(self.actions)
        for worker, (action, _) in sorted(self.actions.items()):
            cell, was_loaded, is_loaded = self.cells[worker], self.loaded[worker], yard.loaded[worker]
            if worker in ways and yard.cell[worker] == cell and beside(yard, cell, ways[worker]) != OUTSIDE:
                yield worker, "collided and spilled its ore" if was_loaded else "collided"
            elif action == "Dig" and not was_loaded:
                yield worker, "found ore" if is_loaded else "found no ore"
            elif action == "Unload" and was_loaded and not is_loaded:
                yield worker, "delivered and went home" if yard.cell[worker] == OUTSIDE else "delivered"
