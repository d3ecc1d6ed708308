"""A `Domain`'s exact transitions. It writes an action as its name and arguments, such as `("Order", 3)`.

A team's is a tuple of those, one for each effector, with None for one that is idle.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from hamlang.errors import HamError
from hamlang.values import Value
from hamlang.vocabulary import Action, Sensor, Signature
from runtime.domains.exact import JointAction, Outcome, Transitions
from runtime.domains.foreign import blaming
from runtime.domains.python.calls import Call
from runtime.domains.python.description import DescribedDomain
from runtime.domains.rewards import read_ending, read_reward

_METHODS = ("starts", "actions", "outcomes", "set_state")


class DomainTransitions(Transitions[Hashable]):
    def __init__(self, environment: DescribedDomain) -> None:
        self._methods: dict[str, Any] = {name: environment.hook(name) for name in _METHODS}
        if missing := [name for name, method in self._methods.items() if method is None]:
            raise HamError(f"{environment.name} has no exact transitions: it lacks the methods {', '.join(missing)}")
        self._environment, self._domain = environment, environment.make()
        environment.start(self._domain, 0)
        self._sensors: dict[Signature, Call] = {call.signature: call for call in environment.sensors}
        self._actions = {(each.name, len(each.parameters)): each for each in environment.vocabulary.actions}

    def starts(self) -> list[tuple[float, Hashable]]:
        with blaming("starts"):
            return [(float(chance), _hashable(state)) for chance, state in self._methods["starts"](self._domain)]

    def outcomes(self, state: Hashable, actions: JointAction) -> list[Outcome[Hashable]]:
        team = self._environment.effectors
        written = [(actions[each][0].name, *actions[each][1]) if each in actions else None for each in range(team)]
        with blaming("outcomes"):
            listed = self._methods["outcomes"](self._domain, state, tuple(written) if team > 1 else written[0])
            return [
                Outcome(float(chance), _hashable(after), read_reward(reward), read_ending(done, reward, "done"))
                for chance, after, reward, done in listed
            ]

    def sense(self, state: Hashable, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Value:
        return self._sensors[sensor].as_value(self.sense_as_is(state, sensor, effector, arguments), effector)

    def sense_as_is(self, state: Hashable, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> object:
        with blaming("set_state"):
            self._methods["set_state"](self._domain, state)
        return self._sensors[sensor](self._domain, effector, arguments)

    def actions(self, state: Hashable) -> list[JointAction]:
        with blaming("actions"):
            listed = self._methods["actions"](self._domain, state)
            joint = listed if self._environment.effectors > 1 else ((each,) for each in listed)
            return [{at: self._action(*own) for at, own in enumerate(each) if own is not None} for each in joint]

    def key(self, state: Hashable) -> Hashable:
        sensors: list[tuple[Any, int]] = self._environment.state_sensors
        return tuple(self.sense(state, call.signature, effector, ()) for call, effector in sensors)

    def _action(self, name: str, *arguments: Value) -> tuple[Action, tuple[Value, ...]]:
        if (name, len(arguments)) not in self._actions:
            raise HamError(f"actions listed {(name, *arguments)!r}, which is not an action's name and its arguments")
        return self._actions[name, len(arguments)], arguments


def _hashable(state: Hashable) -> Hashable:
    hash(state)  # Fails here, where it can be blamed on the method that listed it.
    return state
