import math
import subprocess
import sys

import pytest
from pytest import approx

from keepaway import Keepaway
from runtime.options import OptionError
from tests.keepaway.scenes import Driver


def staged(**options):
    """K1 is keeper 1, K2 keeper 2 and K3 keeper 0; T1 is the second taker."""
    driver = Driver(Keepaway(**options))
    driver.place([-3 + 8j, -3, 3], [-3 - 5j, 3j], -3.5)
    return driver


BENCHMARK_FEATURES = [3, 6, 8, math.hypot(3, 3), 5, 3, math.hypot(3, 8), 3, math.hypot(3, 5)]
BENCHMARK_FEATURES += [math.hypot(3, 3), math.hypot(3, 5), 45, 45]


@pytest.mark.parametrize(
    ("paper", "values", "widths"),
    [
        ("hamq-int", [*BENCHMARK_FEATURES, 0.5, 3.5], [2, 2, 2, 2, 3, 2, 2, 3, 3, 4, 4, 10, 10, 1, 2]),
        ("mbpi", BENCHMARK_FEATURES, [3] * 11 + [10, 10]),
    ],
)
def test_the_features_are_the_papers(paper, values, widths):
    driver = staged(features=paper)
    driver.kernel.observe(driver.world, driver.port)
    assert list(driver.port.features) == approx(values)
    assert list(driver.port.ranking) == [1, 2, 0]
    assert [(tiling.high[0] - tiling.low[0]) / tiling.bins[0] for tiling in driver.game.state_space.tilings] == widths


@pytest.mark.parametrize(
    ("name", "argument", "keeper", "reading"),
    [
        ("BallKickable", 0, 1, 1),
        ("BallKickable", 0, 0, 0),
        ("FastestToBall", 0, 1, 0),
        ("TeamHasBall", 0, 0, 1),
        ("Teammates", 0, 0, [1, 2]),
        ("DistanceToTeammate", 2, 0, 8),
        ("DistanceToTaker", 2, 0, 5),
        ("DistanceToBall", 0, 0, 0.5),
        ("KeeperToCentre", 2, 0, math.hypot(3, 8)),
        ("TakerToCentre", 1, 0, 3),
        ("BallToCentre", 0, 0, 3.5),
        ("Clearance", 2, 0, math.hypot(3, 5)),
        ("PassAngle", 1, 0, 45),
        ("MyRank", 0, 0, 2),
        ("MyBallDistance", 0, 2, 6.5),
        ("MyCentreDistance", 0, 2, 3),
        ("MyLineDistance", 0, 0, 2),
        ("MyClearance", 0, 1, math.hypot(3, 3)),
        ("MyPassAngle", 0, 2, math.degrees(math.atan(3 / 3.5))),
    ],
)
def test_a_sensor_reads_what_its_name_says(name, argument, keeper, reading):
    assert staged().sense(name, argument, keeper) == approx(reading)


@pytest.mark.parametrize(
    ("keepers", "velocity", "fastest"),
    [
        ([-4, -4 + 2j, 9j], 0, [1, 0, 0]),
        ([-4 - 1j, -4 + 1j, 9j], 0, [1, 1, 0]),  # a tie
        ([-2, 8, 9j], 1.5, [0, 1, 0]),  # in the ball's path, though further from it
        ([9j, -3, -9j], 2.8, [0, 1, 0]),  # nobody can stop it, so the nearest goes
    ],
)
def test_who_is_fastest(keepers, velocity, fastest):
    driver = Driver(Keepaway())
    driver.world.velocity[-1] = velocity
    driver.place(keepers, [9 + 9j, 9 - 9j], 0)
    assert [driver.sense("FastestToBall", keeper=keeper) for keeper in range(3)] == fastest


@pytest.mark.parametrize(
    "options", [{"keepers": 1}, {"takers": 0}, {"size": 5}, {"port": 0}, {"keepers": 12, "backend": "rcssserver"}]
)
def test_an_impossible_game_is_refused_by_name(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        Keepaway(**options)


def test_describing_the_domain_needs_no_compiler():
    code = "import sys, keepaway; keepaway.Keepaway(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
