"""The next-state rule, on a scene whose distances can be read off."""

import numpy as np
import pytest

from keepaway import Keepaway

# By shirt: K3, K1 and K2, then T2 and T1, and the ball at K1.
SCENE = np.array([[-8j, 0j, 6 + 0j, -9 + 0j, 6 + 3j, 0.5 + 0j]])


def snapshots(ball=SCENE[0, -1], moved=0):
    places = SCENE + moved
    places[:, -1] = ball
    return places.view(float)


@pytest.fixture(scope="module")
def rule():
    return Keepaway(features="mbpi").state_rule()


@pytest.mark.parametrize(
    ("receiver", "distances"),  # to the centre, to both teammates, and to both takers
    [(0j, [0, 6, 8, 45**0.5, 9]), (6 + 0j, [6, 6, 10, 3, 15]), (-8j, [8, 8, 10, 145**0.5, 157**0.5])],
)
def test_nobody_moves_and_the_ball_goes_to_the_receiver(rule, receiver, distances):
    foreseen = rule.predict(snapshots(), snapshots(receiver + 2.2, moved=2), snapshots())
    assert foreseen.snapshots.tolist() == snapshots(receiver).tolist()
    assert foreseen.features[0, :5] == pytest.approx(distances)


def test_a_ball_that_is_under_way_has_no_rule(rule):
    assert rule.predict(snapshots(), snapshots(3), snapshots()) is None
    assert rule.predict(snapshots(2), snapshots(6), snapshots(2)) is None


def test_errors_keep_the_ranks_of_the_start(rule):
    errors = rule.errors(snapshots(), snapshots(6), snapshots(6 + 7j, moved=np.array([3, 1, 2, 5, 4, 0])))
    assert dict(zip(rule.parts, errors[0], strict=True)) == {"K1": 1, "K2": 2, "K3": 3, "T1": 4, "T2": 5, "ball": 7}
