"""A running domain: its state, four functions, and the port through which they talk to the engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hamlang.values import Value
from hamlang.vocabulary import Vocabulary
from runtime.domains.global_generators import GlobalGenerators
from runtime.native import Ints, RealMatrix, Reals, Struct
from runtime.native.random import Stream

IDLE = -1
"""The action of an effector whose thread has returned."""

GOES_ON, TERMINATED, TRUNCATED = range(3)
"""What `step` returns. The engine itself truncates at `max_steps`."""


class StateSizes(Protocol):
    @property
    def keys(self) -> int: ...

    @property
    def features(self) -> int: ...


class Dimensions(Protocol):
    """The part of an `Environment` that sizes its port."""

    vocabulary: Vocabulary
    effectors: int

    @property
    def state_space(self) -> StateSizes: ...


class Port(Struct):
    """Sensors and actions are numbered as in the vocabulary. The engine has checked their arguments against it."""

    random: Stream  # the domain's only source of chance

    # step reads:
    actions: Ints  # [effector]
    action_arguments: RealMatrix  # [effector, argument]
    # and writes:
    reward: float  # the team's
    shares: Reals  # [effector], summing to the reward, if the domain shares it

    # sense reads:
    effector: int  # who asks; meaningful for a personal sensor
    arguments: Reals
    # and writes one of:
    reading: float  # a boolean, an integer or a real
    elements: Ints  # a list, whose length it returns; `reserve` more room than one per effector

    # observe writes:
    key: Ints  # [state_space.keys]
    features: Reals  # [state_space.features]
    ranking: Ints  # the effectors in the order in which they enter a joint state; it starts as 0, 1, 2, ...

    def __init__(self, environment: Dimensions, random: Stream) -> None:
        vocabulary, team = environment.vocabulary, environment.effectors
        arguments = max((len(call.parameters) for call in (*vocabulary.sensors, *vocabulary.actions)), default=0)
        super().__init__(
            random=random,
            actions=np.full(team, IDLE),
            action_arguments=np.zeros((team, arguments)),
            shares=np.zeros(team),
            arguments=np.zeros(arguments),
            elements=np.zeros(team),
            key=np.zeros(environment.state_space.keys),
            features=np.zeros(environment.state_space.features),
            ranking=np.arange(team),
        )
        self.action_values: list[tuple[Value, ...]] = [()] * team
        """For a `step` in Python: each effector's arguments as they are, if its action takes any `object`."""
        self.global_generators = GlobalGenerators()

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Only a domain that may draw from the global generators has anything to save of them."""
        saved = self.global_generators.snapshot()
        return super().snapshot() | ({"global_generators": np.array(saved)} if saved else {})

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        super().restore(snapshot)
        if "global_generators" in snapshot:
            self.global_generators.restore(*map(int, snapshot["global_generators"]))


@dataclass(frozen=True)
class Kernel:
    """Each function is an `@entry` or plain Python, takes `(state, port)`, and returns an integer.

    A Python one may raise, `HamError` for a fault that is the user's; the run is then saved without that episode.
    """

    state: Struct
    reset: Callable[[Any, Port], int]
    """Starts an episode."""
    step: Callable[[Any, Port], int]
    """Applies the joint action, and returns GOES_ON, TERMINATED or TRUNCATED."""
    observe: Callable[[Any, Port], int]
    """Describes the present state. It is called only before a choice."""
    sense: Callable[[Any, Port, int], int]
    """Also takes a sensor's number. It must give the same answer until the next step."""
    sense_value: Callable[[int, int, tuple[Value, ...]], Value] | None = None
    """(sensor, effector, arguments), in Python. It serves instead for sensors that take or return any `object`."""
    resumable: bool = True
    """Whether `state` is all the state there is, so that a saved run can go on in mid-episode."""
    close: Callable[[], None] = lambda: None
    notes: Callable[[], list[str]] = list
    """Anything that the user should hear about at the end of a run."""
    tallies: tuple[str, ...] = ()
    """Scalar fields of `state` that count something over the whole run, and so are kept even without a checkpoint."""
    may_draw_globally: bool = False
    """Whether it runs the user's Python, for which `random` and `numpy.random` must be seeded."""
    observation: Callable[[int], Sequence[NDArray[Any]]] | None = None
    """What an effector sees now: an array, which may be flat, for each of the environment's `observation_forms`."""
    reader: Callable[[int, int, tuple[Value, ...]], Callable[[], object]] | None = None
    """Like `sense_value`, for a helper: a function that gives the present reading as it is, an array as an array."""
    percept: Callable[[int], tuple[Any, Any] | None] | None = None
    """The observation and the info that the last reset or step gave an effector, if it gave it any."""
