"""The next state according to Kalyanakrishnan, Stone and Liu: nobody moves, and the ball goes to the receiver."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from keepaway.game.physics import REACH
from keepaway.game.world import BALL, World
from keepaway.players import survey
from keepaway.sensors import observe
from runtime.domains.foresight import DomainSnapshot, Foreseen, StateRule
from runtime.domains.kernel import Port
from runtime.native import RealMatrix, Struct, entry
from runtime.native.random import Stream

if TYPE_CHECKING:
    from keepaway.options import Game


class NobodyMoves(StateRule):
    """A snapshot is x and y of each player, by shirt number, and of the ball."""

    def __init__(self, game: Game) -> None:
        self._keepers, self._world, self._port = game.keepers, World(game), Port(game, Stream())
        self.capture, self.size = _capture, 2 * len(self._world.position)
        self._scenes = _Scenes(observe=observe)
        _observe_all(self._world, self._port, self._scenes)  # Compiles it.
        teams = (("K", game.keepers), ("T", game.takers))
        self.parts = (*(f"{team}{rank + 1}" for team, size in teams for rank in range(size)), "ball")

    def predict(self, before: NDArray[Any], after: NDArray[Any], starts: NDArray[Any]) -> Foreseen | None:
        """A program may spell a pass in any way, so the receiver is the rank that most often had the ball next.

        The rule is for play from one keeper's possession to the next, and says nothing of a ball that is under way.
        """
        first, second = _places(before), _places(after)
        reaching = abs(second[:, : self._keepers] - second[:, [BALL]]) < REACH
        receptions = np.take_along_axis(reaching, self._ranks(first)[:, : self._keepers], axis=1).sum(axis=0)
        possessions = (abs(first[:, : self._keepers] - first[:, [BALL]]) < REACH).any(axis=1).sum()
        if 2 * min(receptions.max(), possessions) <= len(first):
            return None
        places = _places(starts).copy()
        places[:, BALL] = places[np.arange(len(places)), self._ranks(places)[:, receptions.argmax()]]
        scenes = self._scenes
        scenes.snapshots, scenes.features = places.view(np.float64), np.zeros((len(places), len(self._port.features)))
        _observe_all(self._world, self._port, scenes)
        return Foreseen(scenes.snapshots, scenes.features)

    def errors(self, starts: NDArray[Any], predicted: NDArray[Any], true: NDArray[Any]) -> NDArray[Any]:
        """In metres, with the players ranked as they were at the start."""
        distances = abs(_places(predicted) - _places(true))
        return np.column_stack(
            [np.take_along_axis(distances, self._ranks(_places(starts)), axis=1), distances[:, BALL]]
        )

    def _ranks(self, places: NDArray[Any]) -> NDArray[np.int64]:
        """[case]: the shirts of K1, K2, ..., and then of T1, T2, ..."""
        first = abs(places[:, : self._keepers] - places[:, [BALL]]).argmin(axis=1)
        spacing = abs(places[:, :BALL] - places[np.arange(len(places)), first, None])
        keepers, takers = np.hsplit(spacing, [self._keepers])
        return np.hstack([keepers.argsort(kind="stable"), self._keepers + takers.argsort(kind="stable")])


def _places(snapshots: NDArray[Any]) -> NDArray[np.complex128]:
    return np.ascontiguousarray(snapshots).view(np.complex128)


@entry
def _capture(world: World, snapshot: DomainSnapshot) -> int:
    for number, place in enumerate(world.position):
        snapshot.numbers[2 * number], snapshot.numbers[2 * number + 1] = place.real, place.imag
    return 0


class _Scenes(Struct):
    snapshots: RealMatrix
    features: RealMatrix
    observe: Callable[[World, Port], int]  # the game's own


@entry
def _observe_all(world: World, port: Port, scenes: _Scenes) -> int:
    for row in range(len(scenes.snapshots)):
        for number in range(len(world.position)):
            world.position[number] = complex(scenes.snapshots[row, 2 * number], scenes.snapshots[row, 2 * number + 1])
        survey(world)
        scenes.observe(world, port)
        for at in range(len(port.features)):
            scenes.features[row, at] = port.features[at]
    return 0
