"""Gather's exact transitions: its own rules, run once for each way in which the digging can turn out."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypeAlias, cast

from hamlang.values import Value
from hamlang.vocabulary import Action
from runtime.domains.compass import WAYS
from runtime.domains.contract import Environment
from runtime.domains.exact import JointAction, Outcome
from runtime.domains.gather.dynamics import advance, start_cell
from runtime.domains.gather.names import DEPOT, DIG, MINE, MOVE, UNLOAD, WAIT
from runtime.domains.gather.yard import OUTSIDE, Yard, at, beside, put
from runtime.domains.kernel import TERMINATED
from runtime.domains.stepping import KernelTransitions


class Worker(NamedTuple):
    x: int
    y: int
    loaded: bool
    loads_left: int


HOME = Worker(-1, -1, False, 0)
State: TypeAlias = tuple[Worker, ...]


class GatherTransitions(KernelTransitions[State]):
    def __init__(self, gather: Environment) -> None:
        super().__init__(gather)
        self.yard = yard = cast("Yard", self.driver.kernel.state)
        self.workers, self.verbs = range(gather.effectors), gather.vocabulary.actions
        self.state_count = sum(
            math.comb(gather.effectors, present)
            * math.perm(yard.width * yard.size, present)
            * (2 * yard.loads) ** present
            for present in range(1, gather.effectors + 1)
        )

    def enter(self, state: State) -> None:
        yard = self.yard
        for number, worker in enumerate(state):
            put(yard, number, OUTSIDE if worker == HOME else worker.x * yard.size + worker.y)
            yard.loaded[number], yard.loads_left[number] = worker.loaded, worker.loads_left

    def starts(self) -> Iterator[tuple[float, State]]:
        yard = self.yard
        for rows in product(range(yard.size), repeat=len(self.workers)):
            cells = [start_cell(yard, number, row) for number, row in enumerate(rows)]
            yield yard.size ** -len(rows), tuple(self._worker(cell, False, yard.loads) for cell in cells)

    def outcomes(self, state: State, actions: JointAction) -> list[Outcome[State]]:
        yard, port, outcomes = self.yard, self.driver.port, []
        self.driver.command_all(actions)
        diggers = [worker for worker in self.workers if port.actions[worker] == DIG]
        for finds in product((True, False), repeat=len(diggers)):
            self.enter(state)
            yard.lucky[diggers] = finds
            ended = advance(yard, port) == TERMINATED
            then = tuple(map(self._worker, yard.cell.tolist(), yard.loaded.tolist(), yard.loads_left.tolist()))
            probability = math.prod(yard.luck if found else 1 - yard.luck for found in finds)
            outcomes.append(Outcome(probability, then, port.reward, ended, tuple(port.shares.tolist())))
        return outcomes

    def actions(self, state: State) -> list[JointAction]:
        self.enter(state)
        return [dict(enumerate(joint)) for joint in product(*map(self._distinct_actions, self.workers))]

    def _distinct_actions(self, worker: int) -> list[tuple[Action, tuple[Value, ...]]]:
        """A move off the map, and digging or unloading to no effect, are the same as waiting."""
        yard, verbs = self.yard, self.verbs
        found: list[tuple[Action, tuple[Value, ...]]] = [(verbs[WAIT], ())]
        found += [(verbs[MOVE], (way,)) for way in WAYS.values() if beside(yard, yard.cell[worker], way) != OUTSIDE]
        if at(yard, worker, DEPOT if yard.loaded[worker] else MINE):
            found.append((verbs[UNLOAD if yard.loaded[worker] else DIG], ()))
        return found

    def _worker(self, cell: int, loaded: int, loads_left: int) -> Worker:
        return HOME if cell == OUTSIDE else Worker(*divmod(cell, self.yard.size), bool(loaded), loads_left)
