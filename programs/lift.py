"""A lift that empties a building at closing time. Each step costs 1 for everyone who is waiting or riding."""

from typing import Annotated

import hamrun


class Lift(hamrun.Domain):
    max_steps = 200

    def __init__(self, floors: int = 6, capacity: int = 4, people: int = 10, arrivals: float = 0.3) -> None:
        self.floors, self.capacity, self.people, self.arrivals = floors, capacity, people, arrivals

    def reset(self, rng) -> None:
        self.rng, self.floor, self.riders, self.waiting = rng, 0, 0, [0] * self.floors
        self.working = self.people

    @hamrun.sensor
    def Floor(self) -> int:
        return self.floor

    @hamrun.sensor
    def Room(self) -> int:
        return self.capacity - self.riders

    @hamrun.sensor
    def Left(self) -> int:
        """How many people are still upstairs."""
        return self.working + sum(self.waiting)

    @hamrun.sensor
    def Calls(self) -> list[int]:
        """The floors where someone is waiting."""
        return [floor for floor, people in enumerate(self.waiting) if people]

    @hamrun.action
    def Move(self, way: Annotated[int, range(-1, 2)]) -> None:
        self.floor = min(max(self.floor + way, 0), self.floors - 1)

    @hamrun.action
    def Open(self) -> None:
        boarding = min(self.waiting[self.floor], self.Room())
        self.waiting[self.floor] -= boarding
        self.riders = self.riders + boarding if self.floor else 0

    def tick(self) -> tuple[float, bool]:
        if self.working and self.rng.random() < self.arrivals:
            self.working -= 1
            self.waiting[self.rng.integers(1, self.floors)] += 1
        return -sum(self.waiting) - self.riders, self.Left() + self.riders == 0

    def draw(self) -> str:
        car = f"[{'o' * self.riders:{self.capacity}}]"
        rows = [f"{car * (floor == self.floor):{len(car)}} {'o' * people}" for floor, people in enumerate(self.waiting)]
        return "\n".join(reversed(rows))
