"""A domain's exact transitions as the solver uses them: states by number, checked, and each sensor read once."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from itertools import islice
from typing import Any

from hamlang.errors import HamError
from hamlang.machine.stacks import identity
from hamlang.nesting import NestedCall
from hamlang.values import Value, exact
from hamlang.vocabulary import Sensor
from runtime.domains.exact import JointAction, Transitions
from runtime.helpers.calling import Helpers
from runtime.solver import limits
from runtime.solver.process import Row

_UNSOUND = "need probabilities that are positive and sum to 1"


class Question:
    """A sensor with its effector and arguments, and what it reads in each state where that has been asked."""

    def __init__(self, world: World, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> None:
        self._world, self._asked = world, (sensor, effector, arguments)
        self._answers: dict[int, tuple[Value, Hashable]] = {}

    def answer(self, state: int) -> tuple[Value, Hashable]:
        """The reading, and a key for it."""
        if state not in self._answers:
            reading = self._world.sense(state, *self._asked)
            self._answers[state] = reading, exact(reading)
        return self._answers[state]


class World:
    def __init__(self, transitions: Transitions[Any]) -> None:
        limits.require_states(transitions.state_count or 0)
        self.transitions = transitions
        self.states: list[Hashable] = []
        self._numbers: dict[Hashable, int] = {}
        self._questions: dict[Hashable, Question] = {}
        self._steps: dict[Hashable, Row[int]] = {}
        self._helpers, self._helped = Helpers(self._reader, {}), 0  # and the state that they are called in
        self.starts = [(chance, self._number(state)) for chance, state in transitions.starts() if chance]
        if not _is_distribution([chance for chance, _ in self.starts]):
            raise HamError(f"the domain's start states {_UNSOUND}")
        actions = islice(transitions.actions(self.states[0]), limits.PAIRS + 1)
        limits.require_pairs((transitions.state_count or 1) * sum(1 for _ in actions))

    def question(self, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Question:
        key = sensor if isinstance(sensor, NestedCall) else sensor.name, effector, exact(arguments)
        if key not in self._questions:
            self._questions[key] = Question(self, sensor, effector, arguments)
        return self._questions[key]

    def sense(self, state: int, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Value:
        if not isinstance(sensor, NestedCall):
            return self.transitions.sense(self.states[state], sensor, effector, arguments)
        if state != self._helped:
            self._helped = state
            self._helpers.forget()
        return self._helpers.value(sensor, effector, arguments)

    def _reader(self, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Callable[[], object]:
        return lambda: self.transitions.sense_as_is(self.states[self._helped], sensor, effector, arguments)

    def flat_rows(self, state: int) -> list[Row[int]]:
        rows = [self.step(state, each, action_key(each)) for each in self.transitions.actions(self.states[state])]
        if not rows:
            raise HamError(f"the domain offers no action in the state {self.states[state]}")
        return rows

    def step(self, state: int, actions: JointAction, key: Hashable) -> Row[int]:
        """`key` is the `action_key` of the actions."""
        if (state, key) not in self._steps:
            self._steps[state, key] = self._row(self.states[state], actions)
        return self._steps[state, key]

    def _row(self, state: Hashable, actions: JointAction) -> Row[int]:
        outcomes = [outcome for outcome in self.transitions.outcomes(state, actions) if outcome.probability]
        chances = [outcome.probability for outcome in outcomes]
        reward = sum(outcome.probability * outcome.reward for outcome in outcomes)
        if not _is_distribution(chances):
            raise HamError(f"the outcomes of a step from the state {state} {_UNSOUND}: {chances}")
        if not math.isfinite(reward):
            raise HamError(f"a step from the state {state} has a reward that is not finite")
        onward = [(each.probability, self._number(each.state)) for each in outcomes if not each.terminated]
        return Row(onward, reward, sum(each.probability for each in outcomes if each.terminated), timed=True)

    def _number(self, state: Hashable) -> int:
        number = self._numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
            limits.require_states(len(self.states))
        return number


def action_key(actions: JointAction) -> Hashable:
    return tuple((effector, action.name, identity(values)) for effector, (action, values) in sorted(actions.items()))


def _is_distribution(chances: list[float]) -> bool:
    return math.isclose(sum(chances), 1, abs_tol=1e-6) and min(chances) > 0
