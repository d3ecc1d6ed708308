"""What the taxi's moves came to."""

from __future__ import annotations

from hamlang.values import Value
from runtime.domains.drawing import Shape
from runtime.domains.grid_moves import WAY_NAMES, arrow, moves_in, name_of
from runtime.domains.kernel import Port
from runtime.domains.narration import Actions, Narrator
from runtime.domains.taxi.dynamics import STRAIGHT, City, draw_veer
from runtime.domains.taxi.names import RIDING
from runtime.native import entry
from runtime.native.random import Stream


@entry
def _next_veer(city: City, random: Stream) -> int:
    return draw_veer(city, random)


class TaxiNarrator(Narrator):
    def __init__(self, city: City, port: Port) -> None:
        self.city, self.port = city, port

    def explain_call(self, effector: int, name: str, arguments: tuple[Value, ...]) -> str | None:
        return name_of(arguments[0]) if name == "Move" else None

    def before_step(self, actions: Actions) -> None:
        city = self.city
        self.action, self.way = actions[0][0] if actions else None, moves_in(actions).get(0)
        self.cell, self.passenger = (city.x, city.y), city.passenger
        # A slip into a wall leaves no trace on the map, so the step's own draw is made here first, on a copy.
        self.veer = _next_veer(city, Stream(state=self.port.random.state))

    def draw_actions(self, actions: Actions) -> list[Shape]:
        return [arrow(*self.cell, way) for way in moves_in(actions).values()]

    def explain_step(self) -> str | None:
        city = self.city
        if self.way is not None:
            stopped = (city.x, city.y) == self.cell
            if self.veer == STRAIGHT:
                return "the taxi hit a wall" if stopped else None
            return f"the taxi slipped {WAY_NAMES[(self.way + self.veer) % 4]}{' and hit a wall' * stopped}"
        if city.passenger != self.passenger:
            return "the passenger got in" if city.passenger == RIDING else "the passenger got out"
        if self.action == "Pickup":
            return "nobody is waiting here"
        if self.action == "Putdown":
            return "this is not the destination" if self.passenger == RIDING else "nobody is riding"
        return None

    def explain_ending(self) -> str:
        return "the passenger was delivered"
