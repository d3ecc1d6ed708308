"""Holds our players and physics to play recorded on rcssserver.

    python benchmarks/keepaway_traces.py TRACE.jsonl.gz ...

A trace has one JSON row a cycle: `cycle`, `new_episode`, `ball` (x, y, vx, vy), and `keepers` and `takers`, each with a
`state` (x, y, vx, vy, body angle) and the `command` that it sent on seeing that state. The exit status is 1 if the
takers or the physics match in under 99% of cases.
"""

from __future__ import annotations

import gzip
import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args

import click

from keepaway import Keepaway, names
from keepaway.game import physics
from keepaway.game.geometry import angle_of, direction, seen_along
from keepaway.game.world import BALL, DASH, KICK, NOTHING, TURN, Body, Command, World, body_of
from keepaway.players import command_for, has_ball, survey, takers_action

Row = dict[str, Any]
Skills = Literal["hamq-int", "benchmark"]
Check = tuple[str, bool]

_TOLERANCE = 2  # units of power, or degrees
_ROUNDING = 3e-4  # States are recorded to four decimals, and body angles to three.
_NEARLY = 0.01
_REQUIRED = ("takers", "players' moves", "ball's moves")


def read(path: Path) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def agreement(rows: list[Row], skills: Skills, size: float = 20) -> dict[str, tuple[int, int]]:
    """For each kind of check, how many cases agree with the record, and how many there are."""
    world = World(Keepaway(len(rows[0]["keepers"]), len(rows[0]["takers"]), size, skills=skills))
    outcomes, chasing = defaultdict(list), set[int]()
    for row, following in itertools.zip_longest(rows, rows[1:]):
        was_held = world.team_has_ball
        load(world, row)
        # The benchmark's keepers ask who is fastest in every cycle; Bai and Russell's when the ball changes hands.
        if world.benchmark_skills or row["new_episode"] or world.team_has_ball != was_held:
            chasing = {keeper for keeper in range(world.keepers) if world.fastest[keeper]}
        checks = list(_command_checks(world, commands_of(row), chasing))
        if following and continues(row, following):
            checks += _move_checks(world, commands_of(row), bodies_of(following))
        for name, agrees in checks:
            outcomes[name].append(agrees)
    return {name: (sum(cases), len(cases)) for name, cases in sorted(outcomes.items())}


def continues(row: Row, following: Row) -> bool:
    return following["cycle"] == row["cycle"] + 1 and not following["new_episode"]


def bodies_of(row: Row) -> list[Body]:
    states = [player["state"] for player in row["keepers"] + row["takers"]] + [[*row["ball"], 0]]
    return [Body(complex(x, y), complex(vx, vy), direction(angle)) for x, y, vx, vy, angle in states]


def commands_of(row: Row) -> list[Command]:
    return [_command(player["command"]) for player in row["keepers"] + row["takers"]]


def load(world: World, row: Row) -> None:
    world.position[:], world.velocity[:], world.heading[:] = zip(*bodies_of(row), strict=True)
    survey(world)


def _command(words: list[Any] | None) -> Command:
    match words:
        case ["dash", power]:
            return Command(DASH, power, 0)
        case ["turn", angle]:
            return Command(TURN, 0, angle)
        case ["kick", power, angle]:
            return Command(KICK, power, angle)
    return Command(NOTHING, 0, 0)


def _command_checks(world: World, sent: list[Command], chasing: set[int]) -> Iterator[Check]:
    """A trace does not name a keeper's choice, so its command must be that of one of the alternatives that it had."""
    speeds = [names.FAST] if world.benchmark_skills else [names.SLOW, names.FAST]
    passes = [(names.KICK_TO, teammate, speed) for teammate in range(1, world.keepers) for speed in speeds]
    moves = [(names.MOVE, bearing, names.FAST) for bearing in (0, 90, 180, 270)]
    for player, command in enumerate(sent):
        if player >= world.keepers:
            skill, actions = "takers", [(takers_action(world, player), 0, 0)]
        elif has_ball(world, player):
            skill, actions = "Hold or KickTo", [(names.HOLD, 0, 0), *passes]
        elif player in chasing:
            skill, actions = "Intercept", [(names.INTERCEPT, 0, 0)]
        elif world.benchmark_skills:
            skill, actions = "GetOpen", [(names.GET_OPEN, 0, 0)]
        else:
            skill, actions = "Stay or Move", [(names.STAY, 0, 0), *moves]
        yield skill, any(alike(command_for(world, player, *action), command) for action in actions)


def alike(ours: Command, recorded: Command) -> bool:
    angle_error = abs((int(ours.angle) - recorded.angle + 180) % 360 - 180)
    return ours.kind == recorded.kind and max(abs(int(ours.power) - recorded.power), angle_error) <= _TOLERANCE


def _move_checks(world: World, sent: list[Command], moved: list[Body]) -> Iterator[Check]:
    ball, kicks, kick_noise = body_of(world, BALL), 0j, 0.0
    for number, command in enumerate(sent):
        player = body_of(world, number)
        if command.kind == KICK and has_ball(world, number):
            kicks += player.heading * direction(command.angle) * command.power * physics.kick_rate(player, ball)
            kick_noise += physics.kick_noise(player, ball, command.power)
        if not _touching(moved, number):
            velocity = physics.dashed(player, command.power) if command.kind == DASH else player.velocity
            noise = physics.PLAYER_NOISE * abs(velocity)
            ran = _within(player, moved[number], velocity, noise, physics.PLAYER_DECAY)
            yield "players' moves", ran and _turned_within(player, moved[number], command)
    if not _touching(moved, world.players):
        velocity = physics.kicked(ball, kicks)
        noise = kick_noise + physics.BALL_NOISE * (abs(velocity) + kick_noise)
        yield "ball's moves", _within(ball, moved[BALL], velocity, noise, physics.BALL_DECAY)


def _touching(bodies: list[Body], number: int) -> bool:
    """Whether this object has just collided: that leaves it touching another, or nearly so if there were several."""
    radii = [physics.PLAYER_RADIUS] * (len(bodies) - 1) + [physics.BALL_RADIUS]
    return any(
        abs(body.position - bodies[number].position) < radii[other] + radii[number] + _NEARLY
        for other, body in enumerate(bodies)
        if other != number
    )


def _within(before: Body, after: Body, velocity: complex, noise: float, decay: float) -> bool:
    step = after.position - before.position
    return abs(step - velocity) <= noise + _ROUNDING and abs(after.velocity - step * decay) <= _ROUNDING


def _turned_within(before: Body, after: Body, command: Command) -> bool:
    moment = command.angle if command.kind == TURN else 0
    error = abs(angle_of(seen_along(after.heading, physics.turned(before, moment))))
    return error <= abs(moment) / physics.inertia(before) * (physics.PLAYER_NOISE + _ROUNDING) + 0.01


@click.command(help=__doc__)
@click.argument("traces", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--skills", type=click.Choice(get_args(Skills)), default="hamq-int", help="Whose keepers played.")
@click.option("--size", default=20.0, help="The side of the region, in metres.")
def main(traces: tuple[Path, ...], skills: Skills, size: float) -> None:
    passed = True
    for trace in traces:
        click.echo(trace.name)
        for name, (agreeing, cases) in agreement(read(trace), skills, size).items():
            click.echo(f"  {name:22} {agreeing / cases:8.2%} of {cases:,}")
            passed &= name not in _REQUIRED or agreeing >= 0.99 * cases
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
