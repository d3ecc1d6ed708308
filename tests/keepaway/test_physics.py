from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from benchmarks.keepaway_traces import bodies_of, commands_of, continues, load
from keepaway import Keepaway
from keepaway.game import physics
from keepaway.game.world import BALL, KICK, World
from runtime.native import exported
from runtime.native.random import Stream
from tests.keepaway.scenes import TRACES, recorded, world_of

FAR = [9 + 9j, -9 + 9j]


@exported
def advance(world: World, random: Stream) -> None:
    physics.advance(world, random)


def test_overlapping_players_part_around_their_midpoint_and_rebound():
    world = world_of([0, 0.4], FAR, 5j)
    world.velocity[:3] = 0.3, -0.2j, 0.1
    physics.collide(world)
    assert world.position[:2] == approx([-0.1, 0.5])
    assert world.velocity[:3] == approx([-0.03, 0.02j, 0.1])


def test_the_ball_and_a_player_part_by_their_summed_radii():
    world = world_of([0, 5], FAR, 0.2j)
    world.velocity[BALL] = -1j
    physics.collide(world)
    assert (world.position[0], world.position[BALL], world.velocity[BALL]) == approx((-0.0925j, 0.2925j, 0.1j))


def test_a_ball_between_two_players_takes_the_mean_and_rebounds_once():
    world = world_of([-0.35, 0.35], FAR, 0)
    world.velocity[BALL] = 1
    physics.collide(world)
    assert (world.position[BALL], world.velocity[BALL]) == approx((0, -0.1))
    assert world.position[:2] == approx([-0.385, 0.385], abs=1e-3)


def test_objects_on_one_spot_are_parted():
    world = world_of([1j, 1j], FAR, 5)
    physics.collide(world)
    assert abs(world.position[0] - world.position[1]) == approx(0.6)


def test_kicks_add_up_and_need_the_ball_in_reach():
    world = world_of([-0.385, -0.385j, 1.1], FAR, 0)
    world.heading[:3] = 1, 1j, -1
    world.commands[:3] = KICK, 50, 0
    world.position[:2] *= 1.5  # apart from each other
    advance(world, Stream.seeded(0))
    assert world.position[BALL] == approx(50 * 0.027 * (1 - 0.275 / 4) * (1 + 1j), abs=0.2)


@pytest.fixture(scope="module")
def moves():
    """For each recorded move: where the objects went, and where our physics sends them in 20 tries."""
    world, random, found = World(Keepaway()), Stream.seeded(0), []
    for row, following in (pair for name in TRACES for pair in pairwise(recorded(name)) if continues(*pair)):
        load(world, row)
        start, tries = (world.position.copy(), world.velocity.copy(), world.heading.copy()), []
        world.commands[:] = commands_of(row)
        for _ in range(20):
            world.position[:], world.velocity[:], world.heading[:] = start
            advance(world, random)
            tries.append([world.position.copy(), world.velocity.copy()])
        found.append((np.array(bodies_of(following)).T[:2], tries))
    return np.array([went for went, _ in found]), np.array([tries for _, tries in found])


@pytest.mark.parametrize("objects", [slice(BALL), slice(BALL, None)], ids=["players", "ball"])
def test_our_noise_is_as_wide_as_the_servers(moves, objects):
    went, tries = moves[0][:, 0, objects], moves[1][:, :, 0, objects]
    centre = tries[:, 1:].mean(axis=1)
    assert abs(went - centre).mean() == approx(abs(tries[:, 0] - centre).mean(), rel=0.1)


def test_recorded_collisions_with_the_ball_end_as_ours_do(moves):
    went, tries = moves
    hit = np.isclose(abs(went[:, 0, :BALL] - went[:, 0, BALL:]), 0.385, atol=3e-4).any(axis=1)
    misses = abs(tries[hit, :, :, BALL] - went[hit, None, :, BALL]).min(axis=1)
    assert hit.sum() > 20
    assert np.mean((misses < [0.05, 0.005]).all(axis=1)) > 0.9
