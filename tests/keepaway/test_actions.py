"""What the traces cannot show: the actions that are ours or the MBPI paper's, and games of other shapes."""

import numpy as np
import pytest
from pytest import approx

from keepaway import Keepaway, names
from keepaway.game.world import BALL, DASH, NOTHING, TURN
from keepaway.players import command_for
from runtime.domains.kernel import IDLE
from tests.keepaway.scenes import Driver, world_of

FAR = [29 + 29j, 29 - 29j]


@pytest.mark.parametrize("action", [names.HOLD, names.KICK_TO, names.STAY, IDLE])
def test_a_keeper_without_the_ball_turns_to_it(action):
    assert command_for(world_of([0, 5, -5], FAR, 4j), 0, action, 1, names.FAST) == approx((TURN, 0, 90))


def test_a_slow_move_has_half_the_power():
    world = world_of([0, 5, -5], FAR, -4j)
    assert [command_for(world, 0, names.MOVE, 90, speed) for speed in (names.SLOW, names.FAST)] == [
        (DASH, 50, 0),
        (DASH, 100, 0),
    ]


def test_the_stop_ball_hold_stops_the_ball_and_then_does_nothing():
    driver = Driver(Keepaway(size=60, hold="stop"))
    driver.world.velocity[BALL] = 1j
    driver.place([0, 5, -5], FAR, 0.7)
    for _ in range(5):
        driver.step(("Hold",))
    assert abs(driver.world.velocity[BALL]) < 0.027
    assert driver.world.position[BALL] == approx(0.7, abs=0.2)
    assert driver.world.commands[0, 0] == NOTHING


@pytest.mark.parametrize(("speed", "end_speed"), [(names.SLOW, 0.8), (names.FAST, 1.2)])
def test_a_pass_reaches_the_chosen_teammate_at_its_speed(speed, end_speed):
    driver = Driver(Keepaway(size=60))
    driver.place([0, 12, -5j], FAR, 0.5)
    for _ in range(20):
        driver.step(("KickTo", 2, speed))
        if driver.world.position[BALL].real > 10:
            break
    assert driver.world.position[BALL] == approx(11, abs=1.5)
    assert abs(driver.world.velocity[BALL]) == approx(end_speed, rel=0.2)


@pytest.mark.parametrize("skills", ["hamq-int", "benchmark"])
@pytest.mark.parametrize(("keepers", "takers", "size"), [(2, 1, 10), (5, 4, 30), (30, 30, 10), (3, 2, 60)])
def test_any_actions_in_any_game_keep_the_world_finite_and_end(skills, keepers, takers, size):
    driver, random = Driver(Keepaway(keepers, takers, size, skills=skills)), np.random.default_rng(0)
    driver.reset()
    endings = 0
    for _ in range(1000):
        driver.port.actions[:] = random.integers(IDLE, names.MOVE + 1, keepers)
        driver.port.action_arguments[:] = random.integers([1, 0], [keepers, 2], (keepers, 2))
        if driver.step():
            endings += 1
            driver.reset()
        driver.kernel.observe(driver.world, driver.port)
        assert np.isfinite(driver.port.features).all()
        assert sorted(driver.port.ranking) == list(range(keepers))
    assert endings >= 3


def test_a_restored_world_plays_on_as_the_original():
    first, second = Driver(Keepaway(), seed=1), Driver(Keepaway(), seed=2)
    first.play_episode()
    second.world.restore(first.world.snapshot())
    second.port.restore(first.port.snapshot())
    assert [first.play_episode() for _ in range(20)] == [second.play_episode() for _ in range(20)]
