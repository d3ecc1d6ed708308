"""Taxi's rules, compiled. What chance decides is worked out by arithmetic, since a branch would be mispredicted."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from runtime.domains.compass import EASTWARD, NORTHWARD
from runtime.domains.kernel import GOES_ON, TERMINATED, Kernel, Port
from runtime.domains.taxi import names
from runtime.domains.taxi.names import RIDING
from runtime.native import IntMatrix, Struct, compiled, entry, inlined
from runtime.native.random import Stream, below, uniform

if TYPE_CHECKING:
    from runtime.native.audit import Audit

STRAIGHT, RIGHT, LEFT = 0, 1, 3
"""How a move may veer, in quarter turns clockwise."""
_WAYS = np.column_stack((EASTWARD, NORTHWARD))  # Numba indexes a tuple with a jump.


class City(Struct):
    size: int
    slip: float
    places: IntMatrix  # [place, x or y]
    x: int
    y: int
    passenger: int
    destination: int

    def audit(self, audit: Audit) -> None:
        audit.unchanged("size", "slip", "places")
        for name, end in (("x", self.size), ("y", self.size), ("passenger", RIDING + 1), ("destination", RIDING)):
            audit.within(name, end)


def kernel(size: int, slip: float) -> Kernel:
    places = [(0, 0), (0, size - 1), (size - 2, 0), (size - 1, size - 1)]
    return Kernel(City(size=size, slip=slip, places=places), reset, step, observe, sense)


@entry
def reset(city: City, port: Port) -> int:
    city.x = below(port.random, city.size)
    city.y = below(port.random, city.size)
    city.passenger = below(port.random, 4)
    city.destination = (city.passenger + 1 + below(port.random, 3)) % 4
    return 0


@entry
def step(city: City, port: Port) -> int:
    return advance(city, port, draw_veer(city, port.random) if port.actions[0] == names.MOVE else STRAIGHT)


@inlined
def draw_veer(city: City, random: Stream) -> int:
    chance = uniform(random)
    return LEFT * (chance < city.slip) + (RIGHT - LEFT) * (chance < city.slip / 2)


@inlined
def advance(city: City, port: Port, veer: int) -> int:
    """One step, once chance has had its say."""
    action = port.actions[0]
    port.reward = -1.0
    if action == names.MOVE:
        _drive(city, (int(port.action_arguments[0, 0]) + veer) % 4)
    elif action == names.PICKUP and city.passenger != RIDING and _at(city, city.passenger):
        city.passenger = RIDING
    elif action == names.PUTDOWN and city.passenger == RIDING and _at(city, city.destination):
        city.passenger = city.destination
        port.reward = 20.0
        return TERMINATED
    elif action == names.PICKUP or action == names.PUTDOWN:
        port.reward = -10.0
    return GOES_ON


@entry
def observe(city: City, port: Port) -> int:
    # The same at every size, so that values learned on one map mean the same cells on another.
    port.key[0] = ((city.x << 16 | city.y) * 5 + city.passenger) * 4 + city.destination
    return 0


@entry
def sense(city: City, port: Port, sensor: int) -> int:
    if sensor == names.AT:
        port.reading = _at(city, int(port.arguments[0]))
    elif sensor == names.LOADED:
        port.reading = city.passenger == RIDING
    else:
        port.reading = (city.x, city.y, city.passenger, city.destination)[sensor]
    return 0


@compiled
def _at(city: City, place: int) -> bool:
    return place == RIDING or (city.x == city.places[place, 0]) & (city.y == city.places[place, 1])


@compiled
def _drive(city: City, way: int) -> None:
    x, y = city.x + _WAYS[way, 0], city.y + _WAYS[way, 1]
    inside = (min(x, y) >= 0) & (max(x, y) < city.size)
    free = inside & ((x == city.x) | (not wall_east_of(city, min(x, city.x), y)))
    city.x += free * (x - city.x)
    city.y += free * (y - city.y)


@compiled
def wall_east_of(city: City, column: int, y: int) -> bool:
    length = (city.size - 1) // 2
    from_bottom = ((column == 0) | (column == city.size - 3)) & (y < length)
    return from_bottom | ((column == 1) & (y >= city.size - length))
