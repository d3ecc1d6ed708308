"""Exact transitions against what the compiled domains really do."""

import random
from collections import defaultdict

import pytest

from runtime.domains.driver import Driver
from runtime.domains.gather import Gather
from runtime.domains.kernel import TERMINATED
from runtime.domains.taxi import Taxi
from runtime.native.random import Stream


def sensed_state(driver, environment):
    sensors = {sensor.name: sensor for sensor in environment.vocabulary.sensors}
    if isinstance(environment, Taxi):
        return tuple(driver.sense(sensors[name], 0, ()) for name in ("TaxiX", "TaxiY", "Passenger", "Destination"))
    names = ("X", "Y", "Loaded", "LoadsLeft")
    return tuple(tuple(driver.sense(sensors[name], e, ()) for name in names) for e in range(environment.effectors))


def assert_likely(hits, expected, variance):
    assert abs(hits - expected) <= 4.5 * variance**0.5 + 1e-9


DOMAINS = pytest.mark.parametrize("environment", [Taxi(3, 0.3), Gather(2, size=2, luck=0.3)], ids=["taxi", "gather"])


@DOMAINS
def test_sampled_steps_come_as_often_as_they_should(environment):
    driver, exact, draw = Driver(environment, Stream.seeded(1)), environment.transitions(), random.Random(1)
    starts = {state: state for _, state in exact.starts()}
    tallies, endings, state = defaultdict(lambda: [0, 0.0, 0.0]), 0, None
    for _ in range(12_000):
        if state is None:
            driver.reset()
            state = starts[sensed_state(driver, environment)]
        actions = draw.choice(exact.actions(state))
        reward, status = driver.step(actions)
        shares = tuple(driver.port.shares) if environment.shares_reward else None
        seen = sensed_state(driver, environment), reward, status == TERMINATED, shares
        chances = defaultdict(float)
        for outcome in exact.outcomes(state, actions):
            chances[outcome[1:]] += outcome.probability
        assert chances.get(seen, 0) > 0
        for rank, (outcome, chance) in enumerate(chances.items()):
            tally = tallies[rank, round(chance, 9)]
            tally[:] = tally[0] + (outcome == seen), tally[1] + chance, tally[2] + chance * (1 - chance)
            if outcome == seen:
                state = None if status == TERMINATED else outcome[0]
        endings += state is None
    assert endings > 5 and len(tallies) > 2
    for hits, expected, variance in tallies.values():
        assert_likely(hits, expected, max(variance, 0))


@DOMAINS
def test_sampled_starts_come_as_often_as_they_should(environment):
    driver, seen, trials = Driver(environment, Stream.seeded(2)), defaultdict(int), 5_000
    for _ in range(trials):
        driver.reset()
        seen[sensed_state(driver, environment)] += 1
    for chance, state in environment.transitions().starts():
        assert_likely(seen.pop(state), trials * chance, trials * chance * (1 - chance))
    assert not seen
