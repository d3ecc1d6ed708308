"""Taxi's exact transitions: its own rules, run once for each way in which a move can slip."""

from __future__ import annotations

from itertools import permutations, product
from typing import NamedTuple, cast

from runtime.domains.compass import WAYS
from runtime.domains.contract import Environment
from runtime.domains.exact import JointAction, Outcome
from runtime.domains.kernel import TERMINATED
from runtime.domains.stepping import KernelTransitions
from runtime.domains.taxi.dynamics import LEFT, RIGHT, STRAIGHT, City, advance
from runtime.domains.taxi.names import MOVE, PLACES


class State(NamedTuple):
    x: int
    y: int
    passenger: int
    destination: int


class TaxiTransitions(KernelTransitions[State]):
    def __init__(self, taxi: Environment) -> None:
        super().__init__(taxi)
        self.city = city = cast("City", self.driver.kernel.state)
        self.state_count = city.size**2 * PLACES * PLACES  # the passenger rides, or waits away from the destination
        self.veers = ((STRAIGHT, 1 - city.slip), (RIGHT, city.slip / 2), (LEFT, city.slip / 2))
        move, *others = taxi.vocabulary.actions
        self.flat: list[JointAction] = [{0: (move, (way,))} for way in WAYS.values()]
        self.flat += [{0: (action, ())} for action in others]

    def enter(self, state: State) -> None:
        self.city.x, self.city.y, self.city.passenger, self.city.destination = state

    def starts(self) -> list[tuple[float, State]]:
        side = range(self.city.size)
        states = [State(x, y, *trip) for x, y, trip in product(side, side, permutations(range(PLACES), 2))]
        return [(1 / len(states), state) for state in states]

    def outcomes(self, state: State, actions: JointAction) -> list[Outcome[State]]:
        city, port = self.city, self.driver.port
        self.driver.command_all(actions)
        outcomes = []
        for veer, probability in self.veers if port.actions[0] == MOVE else ((STRAIGHT, 1.0),):
            self.enter(state)
            ended = advance(city, port, veer) == TERMINATED
            then = State(city.x, city.y, city.passenger, city.destination)
            outcomes.append(Outcome(probability, then, port.reward, ended))
        return outcomes

    def actions(self, state: State) -> list[JointAction]:
        return self.flat
