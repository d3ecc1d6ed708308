"""Commentary. A program knows keepers by rank, which changes as they move; this names them by their discs."""

from __future__ import annotations

from typing import cast

from hamlang.values import Value
from keepaway.drawing import draw_pass
from keepaway.game.geometry import inside
from keepaway.game.world import BALL, KICK, World
from keepaway.players import has_ball, teammate_of
from runtime.domains.drawing import Shape
from runtime.domains.narration import Actions, Narrator

_OF_A_KEEPER = ("DistanceToTeammate", "KeeperToCentre", "Clearance", "PassAngle")


class Commentator(Narrator):
    def __init__(self, world: World, sees_endings: bool) -> None:
        """The real server shows no last state: it has lined the players up again by then."""
        self.world, self.sees_endings = world, sees_endings
        self.receivers: list[int] = []  # of the pass that is under way
        self.kickers: list[int] = []  # who last kicked the ball

    def explain_call(self, effector: int, name: str, arguments: tuple[Value, ...]) -> str | None:
        world = self.world
        if name in ("KickTo", "Hold") and not has_ball(world, effector):
            return "the ball is out of reach"
        if name == "KickTo":
            return f"to keeper {self._receiver(effector, arguments)}"
        if name == "Move":
            return _heading(cast("float", arguments[0]))
        return f"keeper {world.order[cast('int', arguments[0])]}" if name in _OF_A_KEEPER else None

    def before_step(self, actions: Actions) -> None:
        self.holders = self._holders()
        if self.holders:
            passes = ((keeper, arguments) for keeper, (name, arguments) in actions.items() if name == "KickTo")
            self.receivers = [self._receiver(keeper, to) for keeper, to in passes if keeper in self.holders]

    def draw_actions(self, actions: Actions) -> list[Shape]:
        return [shape for receiver in self.receivers for shape in draw_pass(self.world, receiver)]

    def explain_step(self) -> str | None:
        self.kickers = [player for player in self.holders if self.world.commands[player, 0] == KICK] or self.kickers
        arrivals = [player for player in self._holders() if player not in self.holders]
        return f"{self._named(arrivals)} reached the ball" if arrivals else None

    def explain_ending(self) -> str | None:
        if not self.sees_endings:
            return None
        if inside(self.world.position[BALL], self.world.half_side):
            return "the takers won the ball"
        return f"the ball went out, last kicked by {self._named(self.kickers)}" if self.kickers else "the ball went out"

    def _receiver(self, keeper: int, arguments: tuple[Value, ...]) -> int:
        return int(teammate_of(self.world, keeper, cast("int", arguments[0])))

    def _holders(self) -> list[int]:
        return [player for player in range(self.world.players) if has_ball(self.world, player)]

    def _named(self, players: list[int]) -> str:
        names = (f"keeper {player}" if player < self.world.keepers else "a taker" for player in players)
        return " and ".join(dict.fromkeys(names))


def _heading(bearing: float) -> str:
    """Bearings run anticlockwise from the direction of the ball."""
    left = bearing % 360
    if left in (0, 180):
        return "away from the ball" if left else "toward the ball"
    return "left of the ball" if left < 180 else "right of the ball"
