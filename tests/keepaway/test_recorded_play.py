import pytest

from benchmarks.keepaway_traces import agreement
from keepaway.game import physics
from keepaway.skills import intercept
from tests.keepaway.scenes import TRACES, recorded

# A keeper's Intercept also depends on whom its own program took for the fastest, which no trace shows.
LEAST_SHARES = {
    "takers": 0.99,
    "players' moves": 0.99,
    "ball's moves": 0.99,
    "Hold or KickTo": 0.99,
    "GetOpen": 0.95,
    "Stay or Move": 0.95,
    "Intercept": 0.85,
}


def shares(name):
    return {check: agreeing / cases for check, (agreeing, cases) in agreement(recorded(name), TRACES[name]).items()}


@pytest.mark.parametrize("name", TRACES)
def test_commands_and_moves_are_the_recorded_ones(name):
    found = shares(name)
    assert len(found) == 6
    assert {check: share for check, share in found.items() if share < LEAST_SHARES[check]} == {}


@pytest.mark.parametrize(
    ("module", "constant", "wrong", "check"),
    [
        (physics, "BALL_DECAY", 0.95, "ball's moves"),
        (physics, "BEST_KICK_RATE", 0.03, "ball's moves"),
        (physics, "DASH_RATE", 0.0065, "players' moves"),
        (physics, "INERTIA", 4.0, "players' moves"),
        (intercept, "REACH", 0.9, "takers"),
    ],
)
def test_a_wrong_constant_is_noticed(monkeypatch, module, constant, wrong, check):
    monkeypatch.setattr(module, constant, wrong)
    assert shares("ham-random")[check] < LEAST_SHARES[check]
