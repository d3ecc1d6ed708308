"""What programs and learners read of a surveyed world. Both back ends use these entries."""

from __future__ import annotations

from keepaway import names
from keepaway.game.geometry import angle_of, length, seen_along
from keepaway.game.world import BALL, World, nearest_opponent
from keepaway.players import has_ball
from runtime.domains.kernel import Port
from runtime.native import compiled, entry


@entry
def observe(world: World, port: Port) -> int:
    for index in range(len(world.features)):
        port.features[index] = _benchmark_measure(world, world.features[index, 0], world.features[index, 1])
    for rank in range(world.keepers):
        port.ranking[rank] = world.order[rank]
    return 0


@entry
def sense(world: World, port: Port, sensor: int) -> int:
    if sensor == names.BALL_KICKABLE:
        port.reading = has_ball(world, port.effector)
    elif sensor == names.TEAM_HAS_BALL:
        port.reading = world.team_has_ball
    elif sensor == names.FASTEST_TO_BALL:
        port.reading = world.fastest[port.effector]
    elif sensor == names.TEAMMATES:
        for rank in range(1, world.keepers):
            port.elements[rank - 1] = rank
        return world.keepers - 1
    elif sensor < names.MY_RANK:
        port.reading = _benchmark_measure(world, sensor, int(port.arguments[0]))
    else:
        port.reading = _own_measure(world, sensor, port.effector)
    return 0


@compiled
def _benchmark_measure(world: World, sensor: int, rank: int) -> float:
    if sensor == names.DISTANCE_TO_BALL:
        return world.ball_distance[world.order[0]]
    if sensor == names.BALL_TO_CENTRE:
        return length(world.position[BALL])
    of_taker = sensor == names.DISTANCE_TO_TAKER or sensor == names.TAKER_TO_CENTRE
    player = world.order[world.keepers + rank - 1 if of_taker else rank]
    if sensor == names.DISTANCE_TO_TEAMMATE or sensor == names.DISTANCE_TO_TAKER:
        return world.spacing[player]
    if sensor == names.CLEARANCE:
        return nearest_opponent(world, player, world.position[player])[1]
    if sensor == names.PASS_ANGLE:
        return _pass_angle(world, world.position[world.order[0]], world.position[player])
    return length(world.position[player])


@compiled
def _own_measure(world: World, sensor: int, keeper: int) -> float:
    position = world.position[keeper]
    if sensor == names.MY_BALL_DISTANCE:
        return world.ball_distance[keeper]
    if sensor == names.MY_CENTRE_DISTANCE:
        return length(position)
    if sensor == names.MY_LINE_DISTANCE:
        return world.half_side - max(abs(position.real), abs(position.imag))
    if sensor == names.MY_CLEARANCE:
        return nearest_opponent(world, keeper, position)[1]
    if sensor == names.MY_PASS_ANGLE:
        return _pass_angle(world, world.position[BALL], position)
    rank = 0
    while world.order[rank] != keeper:
        rank += 1
    return float(rank)


@compiled
def _pass_angle(world: World, origin: complex, receiver: complex) -> float:
    """The least angle at the origin between the receiver and any taker."""
    least = 180.0
    for taker in range(world.keepers, world.players):
        least = min(least, abs(angle_of(seen_along(world.position[taker] - origin, receiver - origin))))
    return least
