"""The city: its walls and four places, the taxi, the passenger (P), and a ring round the destination."""

from __future__ import annotations

from runtime.domains.drawing import Artist, Box, Disc, Line, Ring, Shape, colour_of, grid
from runtime.domains.taxi.dynamics import City, kernel, wall_east_of
from runtime.domains.taxi.names import RIDING

_PLACE, _WALL, _PASSENGER, _DESTINATION = "#dcd3bb", "#3b3b3b", "#c6372d", "#2e9e5b"


def artist(size: int) -> Artist:
    city = kernel(size, 0.0).state
    assert isinstance(city, City)
    places = [Box(x, y, 0.96, 0.96, _PLACE, str(number)) for number, (x, y) in enumerate(city.places.tolist())]
    walls = [
        Line(x + 0.5, y - 0.5, x + 0.5, y + 0.5, 0.09, _WALL)
        for x in sorted({0, 1, size - 3})
        for y in range(size)
        if wall_east_of(city, x, y)
    ]
    legend: dict[str, Shape] = {
        "taxi": _taxi(0, 0),
        "passenger": Disc(0, 0, 1, _PASSENGER),
        "destination": Ring(0, 0, 1, 0.3, _DESTINATION),
    }
    return Artist(_draw, [*grid(size, size), *places, *walls], legend)


def _taxi(x: int, y: int) -> Box:
    return Box(x, y, 0.66, 0.46, colour_of(0))


def _draw(city: City) -> list[Shape]:
    places = city.places.tolist()
    goal_x, goal_y = places[city.destination]
    x, y = (city.x, city.y) if city.passenger == RIDING else places[city.passenger]
    shift = 0.0 if city.passenger == RIDING else 0.27
    return [
        Ring(goal_x, goal_y, 0.42, 0.08, _DESTINATION),
        _taxi(city.x, city.y),
        Disc(x + shift, y + shift, 0.18, _PASSENGER, "P"),
    ]
