"""Where a program's threads can stand, and how they go on from there. The plain interpreter makes every move."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple, cast

from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Code
from hamlang.machine.stacks import Frame, course_key
from hamlang.machine.team import Team
from hamlang.values import Value
from runtime.solver import limits
from runtime.solver.recall import Recall, Witness
from runtime.solver.world import World, action_key


class Move(NamedTuple):
    then: Position
    lasting: int  # how many of the main thread's calls, from Top inward, have not returned on the way
    picks: tuple[Value, ...] = ()  # for each thread that chose, the position or element of its alternative


class _Earlier(Frame):
    """A call that was made before the present move. A frame keeps its class until it returns or is abandoned."""


class Position:
    """A team that has come to a joint choice, a joint action or its end."""

    def __init__(self, team: Team, positions: Positions) -> None:
        self.team, self._positions = team, positions
        self.runners = [each for each in team.members if isinstance(each.event.instruction, ins.Choose | ins.Act)]
        self.choosers = [each for each in self.runners if isinstance(each.event.instruction, ins.Choose)]
        self.machine_state = tuple((each.thread.owned, course_key(each.event.stack)) for each in self.runners)
        self.returned, self.actions = team.returned, team.actions()
        self.action_key = action_key(self.actions)
        self.moves = Recall(positions.witness, self._decide if self.choosers else self._step)
        """By the state: the open alternatives of a choice; or the one way on, once an action has led there."""

    def _decide(self) -> list[Move]:
        team = self.team.copy()
        choices = team.choices()
        limits.require_pairs(math.prod(len(choice.alternatives) for choice in choices))
        moves = []
        for picks in product(*(choice.alternatives for choice in choices)):
            if team.permits(choices, picks):
                then = team.copy()
                twins = dict(zip(team.members, then.members, strict=True))
                then.decide([replace(choice, member=twins[choice.member]) for choice in choices], picks)
                moves.append(self._positions.arrive(then, tuple(cast("Value", pick.value) for pick in picks)))
        return moves

    def _step(self) -> list[Move]:
        team = self.team.copy()
        team.stepped()
        return [self._positions.arrive(team)]


class Positions:
    def __init__(self, codes: Mapping[str, Code], effectors: int, world: World) -> None:
        self.witness = Witness(world)
        self._known: dict[Hashable, Position] = {}
        self.first = Recall(self.witness, lambda: self.arrive(Team(codes, effectors, self.witness, lambda line: None)))

    def arrive(self, team: Team, picks: tuple[Value, ...] = ()) -> Move:
        main, key = team.members[0], team.key()
        lasting = sum(isinstance(frame, _Earlier) for frame in main.event.stack)
        if key not in self._known:
            limits.require_machine_states(len(self._known) + 1, team.members[-1].event.instruction.place)
            main.event = replace(main.event, stack=tuple(_Earlier(*frame) for frame in main.event.stack))
            self._known[key] = Position(team, self)
        return Move(self._known[key], lasting, picks)
