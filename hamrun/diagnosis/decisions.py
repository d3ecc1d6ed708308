"""A decision as the learner sees it: each menu's choices, and the keys that their values are kept under."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from hamlang.machine.abstraction import Line, abstraction, own_frames, report_of
from hamlang.machine.instructions import Choose, Report
from hamlang.machine.interpreter import level
from hamlang.machine.stacks import state_key
from hamlang.values import Value
from hamrun.diagnosis.samples import Site
from runtime.decisions.decision import WHOLE_STATE
from runtime.engine.host import Host
from runtime.tracing.menus import children

_CELLS_PER_TILE = 4
"""Offset tilings tell reals apart within a tile, so only those in a fraction of one count as the same."""

Runner: TypeAlias = dict[str, Any]
"""The fields of one of the decision's runners."""


class Fork(NamedTuple):
    """One choice in a menu's tree."""

    site: Site
    alternatives: tuple[int, ...]  # their numbers, which stand for m too
    values: tuple[Value, ...]  # their positions or elements
    leaves: tuple[range, ...]  # under each
    floors: tuple[int, ...]  # the lowest level on the way from each to the next choice
    view: int
    # If its alternatives are all leaves, under the `given` line of a machine that Top has called:
    own_state: Hashable  # that machine's part of m
    level: int  # and its level


class Menu(NamedTuple):
    views: tuple[int, ...]
    alternatives: tuple[int, ...]
    chains: dict[int, list[tuple[Fork, int]]]  # for each leaf: the choices on the way, and the pick at each


class Decisions:
    """Python reads a struct slowly, so each menu is read once, and each array as a whole."""

    def __init__(self, host: Host, joint: bool) -> None:
        self._host, self._decision, self._joint = host, host.engine.decision, joint
        self._has_network = host.engine.needs_numbers
        self.menu, self._axes = cache(self._menu), cache(self._axes_of)

    def runners(self) -> list[Runner]:
        rows = np.asarray(self._decision.runners)[: self._decision.runner_count]
        return [dict(zip(rows.dtype.names or (), row, strict=True)) for row in rows.tolist()]

    def key(self, runner: Runner, runners: list[Runner]) -> Hashable:
        """With all that any learner of this kind might see, so that it is never blamed for missing what it saw."""
        others, parts = self._seen(runner, runners)
        menus = [self.menu(each["menu"]).alternatives for each in (runner, *others)]
        ranked = self._joint or WHOLE_STATE in parts
        return runner["rank"] if ranked else None, *menus, *map(self._key_of, parts)

    def inputs(self, runner: Runner, runners: list[Runner]) -> tuple[float, ...]:
        """The numbers that a network sees beside the key. `coarsen_inputs` makes them part of it."""
        if not self._has_network:
            return ()
        rows = np.asarray(self._decision.parts)[self._seen(runner, runners)[1]]
        return tuple(real for row in rows for real in self._decision.reals[row["reals"] : row["reals_end"]].tolist())

    def own_key(self, runner: Runner, fork: Fork) -> Hashable:
        """Of Qr + Qc. A view's first part is its `given` line."""
        return fork.own_state, fork.values, self._key_of(self._view(runner, fork.view)[0])

    def _seen(self, runner: Runner, runners: list[Runner]) -> tuple[list[Runner], list[int]]:
        """The other runners whose menus it sees, and the parts."""
        parts = self._parts(runner)
        near = {effector for part in parts for effector in self._neighbours(part)}
        others = [each for each in runners if each is not runner and (self._joint or each["effector"] in near)]
        sharing = others if self._joint or self._has_network else []
        return others, parts + [part for each in sharing for part in self._parts(each)]

    def _parts(self, runner: Runner) -> list[int]:
        return [part for view in self.menu(runner["menu"]).views for part in self._view(runner, view)]

    def _view(self, runner: Runner, number: int) -> list[int]:
        if number < 0:
            return [WHOLE_STATE]
        view, starts = runner["first_view"] + number, self._decision.view_starts
        return cast("list[int]", self._decision.view_parts[starts[view] : starts[view + 1]].tolist())

    def _neighbours(self, part: int) -> list[int]:
        row = np.asarray(self._decision.parts)[part]
        return cast("list[int]", self._decision.neighbours[row["neighbours"] : row["neighbours_end"]].tolist())

    def _key_of(self, part: int) -> Hashable:
        row = np.asarray(self._decision.parts)[part]
        if self._has_network or row["tilings"] == row["tilings_end"]:
            return int(row["key"])
        axes = self._axes(int(row["tilings"]), int(row["tilings_end"]))
        tiles = (self._decision.reals[row["reals"] : row["reals"] + len(axes)] - axes["low"]) * axes["scale"]
        return int(row["key"]), *np.floor(tiles.clip(0, axes["bins"]) * _CELLS_PER_TILE).tolist()

    def _axes_of(self, first: int, end: int) -> Any:
        tilings = self._decision.tilings
        return np.array(np.asarray(self._decision.axes)[tilings[first].axes : tilings[end - 1].axes_end])

    def _menu(self, number: int) -> Menu:
        items, root = np.asarray(self._decision.items), int(self._decision.menus[number].root)
        tree = items[root : items["end"][root]]
        offered = tree[1:] if len(tree) > 1 else tree  # A thread that is acting has just the root.
        chains: dict[int, list[tuple[Fork, int]]] = {}
        for parent in range(root, root + len(tree)):
            if below := children(items["end"], parent):
                fork = self._fork(items[below], is_last=items["end"][parent] == parent + 1 + len(below))
                for pick, leaves in enumerate(fork.leaves):
                    for leaf in leaves:
                        chains.setdefault(leaf, []).append((fork, pick))
        views = tuple(dict.fromkeys(offered["view_number"].tolist()))
        return Menu(views, tuple(offered["alternative"].tolist()), chains)

    def _fork(self, items: Any, is_last: bool) -> Fork:
        numbers = tuple(items["alternative"].tolist())
        stacks, values = zip(*map(self._host.alternative, numbers), strict=True)
        stack, leaves = stacks[0], tuple(map(range, items["first_leaf"].tolist(), items["leaf_end"].tolist()))
        during, after = abstraction(stack)

        def report(line: Line) -> Report | None:
            return report_of(stack[line[0]].code, line[1]) if line else None

        lines = [*map(report, (during, *after))]
        tiled = self._has_network or any(line.tilings if line else self._host.engine.state_reals for line in lines)
        site = Site(cast("Choose", stack[-1].instruction), lines[0], tuple(lines[1:]), tiled)
        known = site, numbers, values, leaves, tuple(items["floor"].tolist()), int(items["view_number"][0])
        if during and during[0] and is_last:
            return Fork(*known, state_key(own_frames(stack)), level(stack[: during[0] + 1]))
        return Fork(*known, None, 0)
