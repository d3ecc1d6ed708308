"""Remembering what the interpreter did, by the sensors that it read on the way.

Most of a state is nothing to most of a program, so one run stands for all the states that read the same.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from hamlang.values import Value
from hamlang.vocabulary import Sensor
from runtime.solver.world import Question, World

Result = TypeVar("Result")


class Witness:
    """The interpreter's sensors. It answers for one state at a time, and notes what was asked."""

    def __init__(self, world: World) -> None:
        self.world, self.state = world, 0
        self.heard: dict[Question, Hashable] = {}

    def __call__(self, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Value:
        question = self.world.question(sensor, effector, arguments)
        reading, self.heard[question] = question.answer(self.state)
        return reading


class _Fork(Generic[Result]):
    __slots__ = ("branches", "question")

    def __init__(self, question: Question) -> None:
        self.question = question
        self.branches: dict[Hashable, _Fork[Result] | Result] = {}


class Recall(Generic[Result]):
    """A function of the state, as a decision tree that grows with use. `compute` sees the state only by the witness."""

    def __init__(self, witness: Witness, compute: Callable[[], Result]) -> None:
        self._witness, self._compute = witness, compute
        self._root: dict[Hashable, _Fork[Result] | Result] = {}

    def __call__(self, state: int) -> Result:
        found = self._root.get(None)
        while isinstance(found, _Fork):
            found = found.branches.get(found.question.answer(state)[1])
        return self._learn(state) if found is None else found

    def _learn(self, state: int) -> Result:
        witness = self._witness
        witness.state, witness.heard = state, {}
        result = self._compute()
        branches = self._root
        key: Hashable = None
        for question, answer in witness.heard.items():
            fork = branches.setdefault(key, _Fork(question))
            assert isinstance(fork, _Fork)
            branches, key = fork.branches, answer
        branches[key] = result
        return result
