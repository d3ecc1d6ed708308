"""Every domain that we ship keeps the contract, and the contract's tests catch domains that do not."""

import itertools
import math
import random
import runpy
from dataclasses import replace

import pytest

import hamrun
from keepaway import Keepaway
from runtime.domains.gather import Gather
from runtime.domains.gymnasium import Gymnasium
from runtime.domains.pettingzoo import PettingZoo
from runtime.domains.python.environment import PythonEnvironment
from runtime.domains.taxi import Taxi


class TestTaxi(hamrun.DomainTests):
    domain = Taxi


class TestGather(hamrun.DomainTests):
    domain = Gather


class TestKeepaway(hamrun.DomainTests):
    domain = Keepaway


class TestGymnasiumTaxi(hamrun.DomainTests):
    domain, options = Gymnasium, {"id": "Taxi-v4"}


class TestGymnasiumAcrobot(hamrun.DomainTests):
    domain, options = Gymnasium, {"id": "Acrobot-v1"}


class TestPettingZoo(hamrun.DomainTests):
    domain, options, episodes = PettingZoo, {"env": "mpe2.simple_spread_v4", "max_cycles": 8}, 2


class TestLift(hamrun.DomainTests):
    domain = runpy.run_path(hamrun.shipped_programs()["lift"].with_suffix(".py"))["Lift"]


class Walk(hamrun.Domain):
    def reset(self, rng):
        self.rng, self.place = rng, 0

    @hamrun.sensor
    def Place(self) -> int:
        return self.place

    @hamrun.action
    def Step(self):
        self.place += int(self.rng.integers(3))
        return 1.0, False


class OwnChance(Walk):
    def reset(self, rng):
        self.rng, self.place = rng, random.SystemRandom().getrandbits(40)


class LongMemory(Walk):
    place = 0

    def reset(self, rng):
        self.rng = rng


class Shared(Walk):
    def reset(self, rng):
        Shared.rng, self.place = rng, 0


class Fidgety(Walk):
    def reset(self, rng):
        self.rng, self.place, self.reads = rng, 0, itertools.count()

    @hamrun.sensor
    def Reads(self) -> int:
        return next(self.reads)


class Infinite(Walk):
    def tick(self):
        return math.inf, False


class Clash(Walk):
    constants = {"Place": 1}  # noqa: RUF012


class Leaky(Walk):
    def starts(self):
        yield 1, 0

    def actions(self, state):
        yield ("Step",)

    def outcomes(self, state, action):
        return [(0.3, state + stride, 1, False) for stride in range(3)]

    def set_state(self, state):
        self.place = state


class Boastful(PythonEnvironment):
    def __init__(self):
        super().__init__(Walk)

    def open(self):
        kernel = super().open()
        kernel.state.environment.start(kernel.state.domain, 0)
        return replace(kernel, resumable=True)


@pytest.mark.parametrize(
    ("broken", "test"),
    [
        (OwnChance, "test_a_seed_decides_an_episode"),
        (LongMemory, "test_reset_forgets_the_last_episode"),
        (Shared, "test_copies_share_no_state"),
        (Fidgety, "test_sensors_change_nothing"),
        (Infinite, "test_steps_report_sound_outcomes"),
        (Boastful, "test_a_saved_state_goes_on_alike"),
        (Clash, "test_names_are_distinct"),
        (Leaky, "test_exact_probabilities_sum_to_one"),
    ],
)
def test_a_broken_domain_fails(broken, test):
    def run(domain):
        getattr(type("Tests", (hamrun.DomainTests,), {"domain": domain})(), test)()

    run(Walk)
    with pytest.raises((AssertionError, hamrun.HamError)):
        run(broken)
