"""RoboCup keepaway: keepers hold the ball in a square for as long as they can, against takers who play by rule."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from keepaway import names
from keepaway.features import feature_set
from runtime.domains.contract import Environment, StateSpace
from runtime.options import require_range

if TYPE_CHECKING:
    from keepaway.game.world import World
    from runtime.domains.drawing import Artist
    from runtime.domains.foresight import StateRule
    from runtime.domains.kernel import Kernel, Port
    from runtime.domains.narration import Narrator

_MOST_ON_SERVER = 11
_MOST_EMBEDDED = 100


class Keepaway(Environment):
    ranks_effectors = True
    step_seconds = names.CYCLE_SECONDS

    def __init__(
        self,
        keepers: int = 3,
        takers: int = 2,
        size: float = 20,
        hold: Literal["kick", "stop"] = "kick",
        skills: Literal["hamq-int", "benchmark"] = "hamq-int",
        features: Literal["hamq-int", "mbpi"] = "hamq-int",
        backend: Literal["embedded", "rcssserver"] = "embedded",
        host: str = "127.0.0.1",
        port: int = 6000,
        max_steps: int = 18_000,
    ) -> None:
        most = _MOST_ON_SERVER if backend == "rcssserver" else _MOST_EMBEDDED
        require_range("keepers", keepers, 2, most)
        require_range("takers", takers, 1, most)
        require_range("size", size, 10, 60)  # The corners must not overlap, and the pitch is 68 m wide.
        require_range("port", port, 1, 65_535)
        self.keepers, self.takers, self.size, self.hold, self.skills = keepers, takers, size, hold, skills
        self.backend, self.host, self.port, self.max_steps = backend, host, port, max_steps
        self.exclusive = "rcssserver holds one game at a time" if backend == "rcssserver" else None
        self.effectors = keepers
        self.vocabulary = names.vocabulary(keepers, takers)
        self.features = feature_set(features, keepers, takers, size)
        self.state_space = StateSpace(tilings=tuple(feature.tiling for feature in self.features))

    def open(self) -> Kernel:
        if self.backend == "rcssserver":
            from keepaway.server.backend import kernel
        else:
            from keepaway.embedded import kernel

        return kernel(self)

    def artist(self) -> Artist:
        from keepaway.drawing import artist

        return artist(self.size)

    def narrator(self, world: World, port: Port) -> Narrator:
        from keepaway.narration import Commentator

        return Commentator(world, sees_endings=self.backend == "embedded")

    def state_rule(self) -> StateRule:
        from keepaway.foresight import NobodyMoves

        return NobodyMoves(self)
