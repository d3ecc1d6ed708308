"""The state of a game, and the commands that change it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from keepaway.game.geometry import length
from runtime.native import Array, IntMatrix, Ints, Reals, Struct, compiled

if TYPE_CHECKING:
    from keepaway.options import Game
    from runtime.native.audit import Audit

Vectors = Annotated[NDArray[np.complex128], Array(np.complex128)]

BALL = -1
"""Objects are numbered keepers first, then takers, and the ball last."""

NEVER = 100
"""A number of cycles that is longer than any plan."""

MEMORY = 3
"""A meeting point is forgotten in the third cycle after it was planned."""

NOTHING, DASH, TURN, KICK = range(4)


class Command(NamedTuple):
    kind: int
    power: float
    angle: float


class Body(NamedTuple):
    """One object, as it is or as a skill foresees it."""

    position: complex
    velocity: complex
    heading: complex


class World(Struct):
    keepers: int
    players: int
    half_side: float
    stops_ball: bool  # whether the keepers' Hold is the MBPI paper's
    benchmark_skills: bool  # whether the keepers play as the benchmark's do, and not as Bai and Russell's
    features: IntMatrix  # [feature, sensor or argument]

    position: Vectors  # [object]
    velocity: Vectors
    heading: Vectors
    take_count: int
    commands: IntMatrix  # [player, kind or power or angle]
    meeting_point: Vectors  # [player], where it last planned to meet the ball
    memory: Ints  # [player], for how many more cycles it remembers that point

    # What `survey` works out once a cycle:
    ball_distance: Reals  # [player]
    order: Ints  # K1, K2, ..., then T1, T2, ...
    spacing: Reals  # [player], from K1
    team_has_ball: bool
    plans: Ints  # [player], the cycles to the ball
    fastest: Ints  # [keeper], whether it is the one to fetch the ball
    arrival: int  # the cycles until a keeper has the ball

    # Room for the collision rounds:
    pushed_to: Vectors  # [object]
    pushes: Ints
    collided: Ints

    def __init__(self, game: Game) -> None:
        players = game.keepers + game.takers
        per_object = ("position", "velocity", "pushed_to", "pushes", "collided")
        per_player = ("meeting_point", "memory", "ball_distance", "order", "spacing", "plans", "fastest")
        super().__init__(
            keepers=game.keepers,
            players=players,
            half_side=game.size / 2,
            stops_ball=game.hold == "stop",
            benchmark_skills=game.skills == "benchmark",
            features=[(feature.sensor, feature.argument) for feature in game.features],
            heading=[1] * game.keepers + [-1] * game.takers + [1],
            commands=np.zeros((players, 3)),
            **{name: np.zeros(players + 1) for name in per_object},
            **{name: np.zeros(players) for name in per_player},
        )

    def audit(self, audit: Audit) -> None:
        audit.unchanged("keepers", "players", "half_side", "stops_ball", "benchmark_skills", "features")
        audit.same_lengths()
        audit.finite("position", "velocity", "heading", "meeting_point")
        audit.within("plans", NEVER + 1, -1)
        audit.within("arrival", NEVER + 1)
        audit.within("order", self.players)
        audit.require("order", not audit.in_episode or sorted(self.order[: self.keepers]) == [*range(self.keepers)])


@compiled
def body_of(world: World, number: int) -> Body:
    return Body(world.position[number], world.velocity[number], world.heading[number])


@compiled
def nearest_opponent(world: World, player: int, point: complex) -> tuple[int, float]:
    """Which of the player's opponents is nearest to the point, and how far from it."""
    first, last = (world.keepers, world.players) if player < world.keepers else (0, world.keepers)
    nearest, least = first, np.inf
    for opponent in range(first, last):
        distance = length(world.position[opponent] - point)
        if distance < least:
            nearest, least = opponent, distance
    return nearest, least
