"""A program on a domain as one decision process, solved. Its nodes are the joint states [s, m] that can be reached."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from hamlang.machine.instructions import Code
from hamlang.machine.stacks import identity
from hamlang.values import Value
from runtime.solver.optimum import optimum
from runtime.solver.positions import Position, Positions
from runtime.solver.process import Row, Values, explore
from runtime.solver.world import World

JointState: TypeAlias = tuple[int, Position]


class Option(NamedTuple):
    """An alternative of a joint choice in one state, and its value under the best completion."""

    state: int
    position: Position
    picks: tuple[Value, ...]
    q: float
    during: float | None  # Qr + Qc: until the choosing machine returns. None inside `parallel`, or if q is not finite.


class JointProcess:
    def __init__(self, codes: Mapping[str, Code], effectors: int, world: World, gamma: float) -> None:
        self.world, self.positions = world, Positions(codes, effectors, world)
        self._lasting: list[int] = []  # [edge]
        starts = [(chance, (state, self.positions.first(state).then)) for chance, state in world.starts]
        self.process, self.nodes = explore(starts, self._rows, gamma)
        self.optimum = optimum(self.process)

    def _rows(self, node: JointState) -> list[Row[JointState]]:
        state, position = node
        if position.returned:
            return [Row((), ending=1.0)]
        if position.choosers:
            moves = position.moves(state)
            self._lasting += [move.lasting for move in moves]
            return [Row([(1.0, (state, move.then))]) for move in moves]
        step, onward = self.world.step(state, position.actions, position.action_key), []
        for chance, then in step.onward:
            (move,) = position.moves(then)
            self._lasting.append(move.lasting)
            onward.append((chance, (then, move.then)))
        return [Row(onward, step.reward, step.ending, timed=True)]

    def options(self) -> list[Option]:
        """A joint state may be several nodes, since the path to it closes some ways back. The freest one counts."""
        q, first_rows = self.process.backup(self.optimum.values).tolist(), self.process.first_rows.tolist()
        during: dict[int, list[float]] = {}
        found: dict[Hashable, Option] = {}
        machine_states: dict[Hashable, int] = {}  # A number is quicker to hash.
        for (state, position), first_row in zip(self.nodes, first_rows, strict=True):
            if not position.choosers:
                continue
            main, *others = position.team.members
            depth = len(main.event.stack)
            if not others and depth not in during:
                during[depth] = self._until_return(depth).tolist()
            machine_state = machine_states.setdefault(position.machine_state, len(machine_states))
            for row, move in enumerate(position.moves(state), first_row):
                key = state, machine_state, identity(move.picks)
                if key not in found or q[row] > found[key].q:
                    part = during[depth][row] if not others and math.isfinite(q[row]) else None
                    found[key] = Option(state, position, move.picks, q[row], part)
        return list(found.values())

    def _until_return(self, depth: int) -> Values:
        """What each row earns, under the best policy, before the main thread's call at this depth returns."""
        cut = replace(self.process, weight=np.where(np.array(self._lasting) >= depth, self.process.weight, 0.0))
        return cut.backup(cut.evaluate(self.optimum.policy))
