"""Who does what in a cycle: the keepers carry out the program's actions, and the takers go for the ball."""

from __future__ import annotations

from keepaway import names
from keepaway.game.geometry import length
from keepaway.game.physics import HALF_PITCH, REACH
from keepaway.game.world import BALL, MEMORY, NEVER, Command, World, body_of, nearest_opponent
from keepaway.skills.charge import charge, is_charging, is_stalled
from keepaway.skills.intercept import intercept, keep_to, plan
from keepaway.skills.kicks import hold, pass_to, stop_ball
from keepaway.skills.motion import face, rest, roll
from keepaway.skills.race import race_time, race_winner
from keepaway.skills.support import get_open, move
from runtime.domains.kernel import Port
from runtime.native import compiled

_PASS_END_SPEED = (0.8, 1.2)  # [Slow or Fast]
_DASH_EFFORT = (0.5, 1.0)
_UNPLANNED = -1


@compiled
def survey(world: World) -> None:
    """Works out what sensors and skills ask about many times in a cycle."""
    nearest = 0
    for player in range(world.players):
        world.ball_distance[player] = length(world.position[player] - world.position[BALL])
        world.plans[player], world.fastest[player] = _UNPLANNED, False
        world.memory[player] = max(world.memory[player] - 1, 0)
        if player < world.keepers and world.ball_distance[player] < world.ball_distance[nearest]:
            nearest = player
    _rank(world, nearest)
    world.team_has_ball = has_ball(world, nearest)
    if world.benchmark_skills:
        _send_race_winner(world)
    else:
        _send_best_planners(world)


@compiled
def has_ball(world: World, player: int) -> bool:
    return world.ball_distance[player] < REACH


@compiled
def decide(world: World, port: Port) -> None:
    """Fills in `world.commands`, cut to integers as the original players send them."""
    for player in range(world.players):
        if player < world.keepers:
            command = command_for(
                world, player, port.actions[player], port.action_arguments[player, 0], port.action_arguments[player, 1]
            )
        else:
            command = command_for(world, player, takers_action(world, player), 0.0, 0.0)
        world.commands[player, 0] = command.kind
        world.commands[player, 1] = int(command.power)
        world.commands[player, 2] = int(command.angle)


@compiled
def takers_action(world: World, taker: int) -> int:
    return names.HOLD if has_ball(world, taker) else names.INTERCEPT


@compiled
def command_for(world: World, number: int, action: int, argument: float, speed: float) -> Command:
    """A player who is idle, or is told to play a ball that it cannot reach, stays."""
    player, ball = body_of(world, number), body_of(world, BALL)
    forward = 1 + 0j if number < world.keepers else -1 + 0j
    if action == names.INTERCEPT:
        if number >= world.keepers and (is_stalled(world, number) or is_charging(world, number)):
            return charge(world, number)
        cycles, bounds = _plan_of(world, number), _bounds(world, number)
        if world.memory[number]:
            cycles = keep_to(player, ball, cycles, world.meeting_point[number], bounds)
        world.meeting_point[number], world.memory[number] = roll(ball, cycles), MEMORY
        pressed = nearest_opponent(world, number, player.position)[1] < 3
        return intercept(player, ball, cycles, bounds, forward, pressed)
    if action == names.GET_OPEN:
        return get_open(world, number)
    if action == names.MOVE:
        return move(world, number, argument, _DASH_EFFORT[int(speed)])
    if has_ball(world, number):
        opponent, distance = nearest_opponent(world, number, ball.position)
        if action == names.KICK_TO:
            receiver = body_of(world, teammate_of(world, number, int(argument)))
            target = receiver.position if world.benchmark_skills else rest(receiver)
            return pass_to(player, ball, target, _PASS_END_SPEED[int(speed)], distance < 2)
        if action == names.HOLD and world.stops_ball and number < world.keepers:
            return stop_ball(player, ball)
        if action == names.HOLD:
            return hold(player, ball, body_of(world, opponent), forward)
    return face(player, roll(ball, 1))


@compiled
def _send_best_planners(world: World) -> None:
    """All keepers who tie for the shortest plan go for a free ball. If none has a plan, the nearest goes."""
    if world.team_has_ball:
        world.arrival = 0
        return
    world.arrival = NEVER
    for keeper in range(world.keepers):
        world.arrival = min(world.arrival, _plan_of(world, keeper))
    for keeper in range(world.keepers):
        world.fastest[keeper] = (
            world.plans[keeper] == world.arrival if world.arrival < NEVER else keeper == world.order[0]
        )


@compiled
def _send_race_winner(world: World) -> None:
    winner = race_winner(world)
    world.fastest[winner] = not world.team_has_ball
    world.arrival = race_time(body_of(world, winner), body_of(world, BALL))


@compiled
def _plan_of(world: World, player: int) -> int:
    if world.plans[player] == _UNPLANNED:
        world.plans[player] = plan(body_of(world, player), body_of(world, BALL), _bounds(world, player))
    return world.plans[player]


@compiled
def _bounds(world: World, player: int) -> float:
    """How far from the centre a player will chase the ball. The benchmark's keepers ignore the region's lines."""
    return HALF_PITCH if world.benchmark_skills and player < world.keepers else world.half_side


@compiled
def teammate_of(world: World, keeper: int, rank: int) -> int:
    """The keeper of that rank. If that is the passer itself, as when two have the ball, it changes places with K1."""
    return world.order[0] if world.order[rank] == keeper else world.order[rank]


@compiled
def _rank(world: World, first: int) -> None:
    """Sorts each team by distance from the first keeper, by insertion."""
    for player in range(world.players):
        world.spacing[player] = length(world.position[player] - world.position[first])
        place, top = player, 0 if player < world.keepers else world.keepers
        while place > top and world.spacing[world.order[place - 1]] > world.spacing[player]:
            world.order[place] = world.order[place - 1]
            place -= 1
        world.order[place] = player
