"""One instance of a `Domain`, answering the engine."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from hamlang.errors import HamError
from hamlang.values import Value, has_real
from hamlang.vocabulary import Action
from runtime.domains.driver import USE_SENSE_VALUE, in_python
from runtime.domains.episode_seeds import next_seed
from runtime.domains.foreign import DomainError
from runtime.domains.kernel import GOES_ON, IDLE, TERMINATED, Kernel, Port
from runtime.domains.python.calls import Call
from runtime.domains.python.description import DescribedDomain
from runtime.domains.readings import key_word
from runtime.domains.rewards import PLAIN_REWARDS, described, read_ending, read_shares
from runtime.limits import EXACT
from runtime.native import Struct


class RunningDomain(Struct):
    """The engine sees none of its state. `domain` is the user's object."""

    def __init__(self, environment: DescribedDomain) -> None:
        super().__init__()
        self.environment, self.domain = environment, environment.make()
        self._sensors, self._actions = environment.sensors, environment.actions
        self._sensor_kinds, self._action_kinds = (
            [None if in_python(call.signature) else [each.kind for each in call.signature.parameters] for call in calls]
            for calls in (self._sensors, self._actions)
        )
        self._returns: list[Any] = [sensor.returns for sensor in environment.vocabulary.sensors]
        self._idle, self._tick = self._hook("idle", personal=True), self._hook("tick", personal=False)
        self._state_sensors = environment.state_sensors if environment.state_space.keys else []
        self._real_keys: set[str] = set()

    def _hook(self, name: str, personal: bool) -> Call | None:
        method = self.environment.hook(name)
        return Call(Action(name), method, personal) if method else None

    def kernel(self) -> Kernel:
        own = RunningDomain
        functions = own.reset, own.step, own.observe, own.sense, self.sense_value
        observation = partial(self.environment.observation, self.domain)
        return Kernel(
            self,
            *functions,
            resumable=False,
            notes=self.notes,
            may_draw_globally=True,
            observation=observation,
            reader=self.reader,
        )

    def draw(self) -> Any:
        """What the domain's own `draw` returns, or None if it has none."""
        draw = self._hook("draw", personal=False)
        return draw(self.domain, 0, ()) if draw else None

    def reset(self, port: Port) -> int:
        self.environment.start(self.domain, next_seed(port.random))
        return 0

    def step(self, port: Port) -> int:
        shares, over = [], False
        for effector, number in enumerate(port.actions.tolist()):
            call = self._idle if number == IDLE else self._actions[number]
            share = 0.0
            if call:
                result = call(self.domain, effector, () if number == IDLE else self._arguments(port, number, effector))
                if result is not None or not self._tick:
                    (share,), done = _outcome(call, result, effector, 1)
                    over |= done
            shares.append(share)
        if self._tick:
            common, done = _outcome(self._tick, self._tick(self.domain, 0, ()), 0, len(shares))
            shares, over = [own + part for own, part in zip(shares, common, strict=True)], over or done
        port.reward = sum(shares)
        if len(shares) > 1:
            port.shares[:] = shares
        return TERMINATED if over else GOES_ON

    def _arguments(self, port: Port, number: int, effector: int) -> tuple[Value, ...] | list[Any]:
        kinds = self._action_kinds[number]
        if kinds is None:
            return port.action_values[effector]
        arguments = []
        for at, kind in enumerate(kinds):
            carried = port.action_arguments.item(effector, at)
            arguments.append(
                kind(carried if kind is float or abs(carried) < EXACT else port.action_values[effector][at])
            )
        return arguments

    def sense(self, port: Port, number: int) -> int:
        """The quick way, for a reading of the very type that was declared. `sense_value` sees to all else."""
        call, kinds = self._sensors[number], self._sensor_kinds[number]
        arguments = [kind(port.arguments.item(at)) for at, kind in enumerate(kinds)] if kinds else ()
        if arguments and max(map(abs, arguments)) >= EXACT:
            return USE_SENSE_VALUE
        try:
            reading = call(self.domain, port.effector if call.personal else 0, arguments)
        except HamError:
            return USE_SENSE_VALUE
        if type(reading) is not self._returns[number] or not abs(reading) < EXACT:
            return USE_SENSE_VALUE
        port.reading = reading
        return 0

    def sense_value(self, number: int, effector: int, arguments: tuple[Value, ...]) -> Value:
        return self._sensors[number].read(self.domain, effector, arguments)

    def reader(self, number: int, effector: int, arguments: tuple[Value, ...]) -> Callable[[], object]:
        return partial(self._sensors[number], self.domain, effector, arguments)

    def observe(self, port: Port) -> int:
        key, domain = port.key, self.domain
        for at, (call, effector) in enumerate(self._state_sensors):
            reading = call(domain, effector, ())
            plain = type(reading) in (int, bool) and abs(reading) < EXACT
            key[at] = reading if plain else self._word(call, effector, reading)
        return 0

    def _word(self, call: Call, effector: int, reading: object) -> int:
        value = call.as_value(reading, effector)
        if isinstance(value, int):
            return value
        if has_real(value):
            self._real_keys.add(call.signature.name)
        return key_word(value)

    def notes(self) -> list[str]:
        advice = "each counts as a state of its own unless 'given' says otherwise; annotate it '-> float' for a network"
        return [f"{name}() began to return real values: {advice}" for name in sorted(self._real_keys)]


def _outcome(call: Call, result: Any, effector: int, count: int) -> tuple[list[float], bool]:
    """A method's `(reward, done)`, with the reward as `count` shares."""
    name = call.signature.name
    try:
        reward, done = result
        if type(reward) in PLAIN_REWARDS and type(done) is bool:
            shares = [float(reward) / count] * count
        else:
            shares, done = read_shares(reward, count), read_ending(done, reward, "done")
    except (TypeError, ValueError, DomainError) as problem:
        each = f", with one reward or {count}" if count > 1 else ""
        detail = f": {problem}" if isinstance(problem, DomainError) else ""
        message = f"{name} must return (reward, done){each}, not {described(result)}{detail}"
        raise DomainError(message, effector=effector) from None
    if not math.isfinite(sum(shares)):
        raise DomainError(f"{name} returned a reward of {reward}", effector=effector)
    return shares, done
