"""The domain contract as tests, for pytest: subclass `DomainTests` under a name that begins with Test."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

import numpy as np

from hamlang.errors import HamError
from hamlang.values import Value
from hamlang.vocabulary import Action, Parameter, Sensor, Signature
from runtime.domains.contract import Environment
from runtime.domains.driver import Driver
from runtime.domains.exact import Exact, JointAction
from runtime.domains.kernel import GOES_ON, TERMINATED, TRUNCATED
from runtime.domains.python import Domain
from runtime.domains.python.environment import PythonEnvironment
from runtime.native.random import Stream


class DomainTests:
    """Plays the domain at random. Set `domain` to its class, and `options` to what its constructor is to get."""

    domain: Any
    options: dict[str, Any] = {}  # noqa: RUF012
    episodes = 5
    steps = 40

    def arguments(self, call: Signature, effector: int, random: Random) -> tuple[Value, ...]:
        """Override this for a call whose parameters do not state all that it can take."""
        return tuple(_argument(parameter, random) for parameter in call.parameters)

    def test_names_are_distinct(self) -> None:
        vocabulary = self._environment().vocabulary
        forms = [(call.name, len(call.parameters)) for call in (*vocabulary.sensors, *vocabulary.actions)]
        kinds = [{call.name for call in calls} for calls in (vocabulary.sensors, vocabulary.actions)]
        names = [name for kind in (*kinds, vocabulary.constants) for name in kind]
        assert vocabulary.actions, "there is no action"
        assert len(set(forms)) == len(forms) and len(set(names)) == len(names), "a name has two meanings"

    def test_a_seed_decides_an_episode(self) -> None:
        with self._running() as one, self._running() as other:
            for seed in range(self.episodes):
                assert [*self._play(one, seed)] == [*self._play(other, seed)], "chance comes from outside the seed"

    def test_reset_forgets_the_last_episode(self) -> None:
        """Only the struct of a resumable kernel may remember, since a run saves that."""
        with self._running() as used:
            for seed in range(self.episodes):
                with self._running() as fresh:
                    assert [*self._play(used, seed)] == [*self._play(fresh, seed)], "some state outlives a reset"

    def test_copies_share_no_state(self) -> None:
        with self._running() as one, self._running() as other:
            alone, disturbance = [*self._play(one, 0)], self._play(other, 1)
            for expected, actual in zip(alone, self._play(one, 0), strict=False):
                assert expected == actual, "one copy of the domain disturbs another"
                next(disturbance, None)

    def test_sensors_change_nothing(self) -> None:
        with self._running() as driver:
            for seed in range(self.episodes):
                once, often = ([*self._play(driver, seed, looks)] for looks in (1, 3))
                assert once == often, "reading a sensor changes what follows"

    def test_steps_report_sound_outcomes(self) -> None:
        with self._running() as driver:
            environment, port = self._environment(), driver.port
            for seed in range(self.episodes):
                for reward, outcome, *_ in self._play(driver, seed):
                    assert outcome in (GOES_ON, TERMINATED, TRUNCATED), f"step returned {outcome}"
                    assert math.isfinite(reward), f"step gave a reward of {reward}"
                    assert sorted(port.ranking) == [*range(environment.effectors)], "the ranking loses an effector"
                    assert not np.isnan(port.features).any(), "a feature is NaN"
                    if environment.shares_reward:
                        assert math.isclose(port.shares.sum(), reward, abs_tol=1e-9), "shares must sum to the reward"

    def test_a_saved_state_goes_on_alike(self) -> None:
        """In mid-episode, which only a resumable kernel promises."""
        with self._running() as one, self._running() as other:
            playing, random = self._play(one, 0), Random(0)
            *_, (_, outcome, *_) = (step for _, step in zip(range(3), playing, strict=False))
            if one.kernel.resumable and outcome == GOES_ON:
                other.kernel.state.restore(one.kernel.state.snapshot())
                other.port.restore(one.port.snapshot())
                actions = self._joint_action(random)
                first, second = ((each.step(actions), self._look(each, 0)) for each in (one, other))
                assert first == second, "the kernel is resumable, but keeps state outside its struct"

    def test_exact_probabilities_sum_to_one(self) -> None:
        environment, random = self._environment(), Random(0)
        try:
            exact = environment.transitions() if isinstance(environment, Exact) else None
        except HamError:
            exact = None
        for _ in range(self.episodes if exact else 0):
            assert exact
            listed: list[Any] = [(chance, state, 0, False) for chance, state in exact.starts()]
            for _ in range(self.steps):
                chances = [each[0] for each in listed]
                assert min(chances) >= 0 and math.isclose(sum(chances), 1), f"probabilities sum to {sum(chances)}"
                _, state, _, terminated, *_ = random.choices(listed, chances)[0]
                if terminated:
                    break
                listed = list(exact.outcomes(state, random.choice(list(exact.actions(state)))))

    def _environment(self) -> Environment:
        if "_built" not in vars(self):
            is_plain = isinstance(self.domain, type) and issubclass(self.domain, Domain)
            self._built: Environment = (
                PythonEnvironment(self.domain, **self.options) if is_plain else self.domain(**self.options)
            )
        return self._built

    @contextmanager
    def _running(self) -> Iterator[Driver]:
        driver = Driver(self._environment(), Stream())
        try:
            yield driver
        finally:
            driver.kernel.close()

    def _play(self, driver: Driver, seed: int, looks: int = 1) -> Iterator[tuple[Any, ...]]:
        """The reward, the outcome and all that can be seen, at the start of an episode and after each step."""
        driver.port.shares[:], reward, outcome, random = 0, 0.0, GOES_ON, Random(seed)
        driver.rewind(seed)
        driver.reset()
        for step in range(self.steps):
            sights = [self._look(driver, step) for _ in range(looks)] if outcome == GOES_ON else [None]
            yield reward, outcome, sights[-1]
            if outcome != GOES_ON:
                return
            reward, outcome = driver.step(self._joint_action(random))

    def _joint_action(self, random: Random) -> JointAction:
        """In a team, one effector in ten is idle."""
        environment = self._environment()
        acting = [each for each in range(environment.effectors) if environment.effectors == 1 or random.random() > 0.1]
        picks: dict[int, Action] = {each: random.choice(environment.vocabulary.actions) for each in acting}
        return {each: (action, self.arguments(action, each, random)) for each, action in picks.items()}

    def _look(self, driver: Driver, seed: int) -> list[Any]:
        environment, port, random = self._environment(), driver.port, Random(seed)
        driver.kernel.observe(driver.kernel.state, port)
        sights = [array.tobytes() for array in (port.key, port.features, port.ranking)]
        for sensor in environment.vocabulary.sensors:
            for effector in range(environment.effectors if sensor.personal else 1):
                sights.append(repr(self._read(driver, sensor, effector, random)).encode())
        return sights

    def _read(self, driver: Driver, sensor: Sensor, effector: int, random: Random) -> Value:
        reading = driver.sense(sensor, effector, self.arguments(sensor, effector, random))
        assert reading == reading, f"{sensor.name} reads NaN"
        return reading


def _argument(parameter: Parameter, random: Random) -> Value:
    """Within its limits or, where it has none, near zero."""
    low = parameter.low if math.isfinite(parameter.low) else min(0, parameter.high - 1)
    high = parameter.high if math.isfinite(parameter.high) else low + 1
    return random.uniform(low, high) if parameter.kind is float else random.randint(int(low), int(high))
