"""A lift that empties a building at closing time. Each step costs 1 for everyone who is not yet in the lobby."""

from typing import Annotated

import hamrun


class Lift(hamrun.Domain):
    max_steps = 200

    def __init__(self, floors: int = 6, capacity: int = 4, people: int = 10) -> None:
        self.floors, self.capacity, self.people = floors, capacity, people

    def reset(self, rng) -> None:
        self.floor, self.riders, self.waiting = 0, 0, [0] * self.floors
        for floor in rng.integers(1, self.floors, self.people):
            self.waiting[floor] += 1

    @hamrun.sensor
    def Floor(self) -> int:
        return self.floor

    @hamrun.sensor
    def Room(self) -> int:
        return self.capacity - self.riders

    @hamrun.sensor
    def Upstairs(self) -> int:
        return sum(self.waiting)

    @hamrun.sensor
    def Calls(self) -> list[int]:
        """The floors where someone is waiting."""
        return [floor for floor, people in enumerate(self.waiting) if people]

    @hamrun.action
    def Move(self, way: Annotated[int, range(-1, 2)]) -> tuple[float, bool]:
        self.floor = min(max(self.floor + way, 0), self.floors - 1)
        return self.outcome()

    @hamrun.action
    def Open(self) -> tuple[float, bool]:
        boarding = min(self.waiting[self.floor], self.Room())
        self.waiting[self.floor] -= boarding
        self.riders = self.riders + boarding if self.floor else 0
        return self.outcome()

    def outcome(self) -> tuple[float, bool]:
        inside = self.Upstairs() + self.riders
        return -inside, inside == 0

    def draw(self) -> str:
        car = f"[{'o' * self.riders:{self.capacity}}]"
        rows = [f"{car * (floor == self.floor):{len(car)}} {'o' * people}" for floor, people in enumerate(self.waiting)]
        return "\n".join(reversed(rows))
