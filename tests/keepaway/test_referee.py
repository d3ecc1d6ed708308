from itertools import pairwise

import numpy as np
import pytest

from benchmarks.keepaway_traces import load
from keepaway import Keepaway
from keepaway.game.referee import OUT, PLAY_ON, TAKEN, judge
from keepaway.game.world import BALL, World
from tests.keepaway.scenes import TRACES, Driver, recorded, world_of

KEEPER, TAKER, BOTH, NOBODY = -0.9, 0.9, 0, 5j  # places for the ball


def verdicts(*places):
    world, found = world_of([-1, 8], [1], 0), []
    for world.position[BALL] in places:
        found.append(judge(world))
    return found


def test_the_ball_is_taken_in_the_cycle_after_the_fourth_in_a_takers_reach():
    assert verdicts(TAKER, BOTH, NOBODY, TAKER, BOTH, KEEPER) == [PLAY_ON] * 5 + [TAKEN]


def test_a_keeper_alone_with_the_ball_resets_the_count():
    assert set(verdicts(*[TAKER] * 3, KEEPER, *[TAKER] * 3, NOBODY)) == {PLAY_ON}


def test_a_ball_on_the_line_is_out_even_if_taken():
    assert verdicts(9.999j, -10j, *[TAKER] * 4, 10) == [PLAY_ON, OUT, *[PLAY_ON] * 4, OUT]


@pytest.mark.parametrize("name", TRACES)
def test_recorded_episodes_end_when_we_would_end_them(name):
    """The move that ends an episode is not recorded, so a ball that goes out is one that a kick could send out."""
    world = World(Keepaway())
    for row, following in pairwise(recorded(name)):
        load(world, row)
        world.take_count *= not row["new_episode"]
        assert judge(world) == PLAY_ON
        near_line = max(map(abs, row["ball"][:2])) > 10 - 3
        assert following["new_episode"] == (world.take_count == 4) or (following["new_episode"] and near_line)


def test_the_line_up_rotates_through_the_corners_and_the_centre():
    driver, starts = Driver(Keepaway(4, 3, size=30)), []
    for _ in range(400):
        driver.reset()
        starts.append(driver.world.position.copy())
    starts = np.array(starts)
    middles = np.array([-13.5 - 13.5j, 13.5 - 13.5j, 13.5 + 13.5j, 0])
    places = abs(starts[:, :4, None] - middles).argmin(axis=2)
    assert {tuple(row) for row in places} == {(0, 1, 2, 3), (1, 2, 3, 0), (2, 3, 0, 1), (3, 0, 1, 2)}
    offsets = starts[:, :4] - middles[places]
    for spread, half_width in (
        (offsets[places < 3], 1.5),
        (offsets[places == 3], 1),
        (starts[:, 4:7] + 13.5 - 13.5j, 1.5),
    ):
        assert 0.95 * half_width < max(abs(spread.real).max(), abs(spread.imag).max()) <= half_width
    assert set(starts[:, BALL]) == {-11 - 11j}
