"""Numbering decisions, so that one can be weighed again after the game has moved on or the run has been resumed.

A *choice point* is all of a decision but its reals: the runners with their menus, the views, and the keys. The
engine's own numbers for menus and tilings last for one session, so both are spelled out here.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hamlang.tiling import MOST_TILINGS
from runtime.decisions.decision import Decision, leaf_count, leaf_item, menu_of, reals_in, view_of
from runtime.native import Ints, Struct, inlined, reserve
from runtime.native.interner import Interner, begin, intern, push
from runtime.native.random import Stream
from runtime.native.tables import Integers, SavedTables, Tables, columns_of, fill, owners, starts_of, table_of

_RECORDS = {
    "menu_items": ("menus", "menu", "alternative", "depth", "view", "departures", "exits"),
    "tiling_axes": ("tilings", "tilings", "low", "scale", "bins", "offsets", "axis"),
    "runners": ("teams", "team", "rank", "menu", "first_view", "group"),
    "view_parts": ("views", "views", "view", "part", "tilings", "first_real"),
}
"""A key of these interners is a list of records. By table: the interner, the column for its number, and the fields."""
_REALS, _ITEM = ("low", "scale"), ("alternative", "depth", "departures", "exits")


class ChoicePoints(Struct):
    menus: Interner
    tilings: Interner  # those of one part. Number 0 is none.
    teams: Interner
    views: Interner
    numbers: Interner  # a team, its views, and the key of each part
    part_count: int  # of the decision that was last numbered
    replayed: Decision  # where `restore` puts one
    first_tilings: Ints  # [tilings], and one more: where they start in it

    def __init__(self) -> None:
        interners = {name: Interner() for name in ("menus", "tilings", "teams", "views", "numbers")}
        super().__init__(replayed=Decision(random=Stream()), **interners)
        self.tilings.join([], np.zeros(1, int), np.zeros(0, int))
        self._prepared = (0, 0)

    def layouts(self, points: Integers) -> Integers:
        """Equal where the runners and the views are, and so the reals mean the same. Negative points stay."""
        words, at = self.numbers.words, self.numbers.starts[np.maximum(points, 0)]
        return np.where(points < 0, points, words[at] << 32 | words[at + 1])

    def prepare(self) -> None:
        """Gives `replayed` every menu and tiling so far."""
        if self._prepared == (self.menus.count, self.tilings.count):
            return
        self._prepared, decision = (self.menus.count, self.tilings.count), self.replayed
        items, axes = self._table("menu_items"), self._table("tiling_axes")
        decision.leaves = np.flatnonzero(np.diff(items["depth"], append=0) <= 0)
        counts = np.bincount(items["menu"][decision.leaves])
        has_default = np.bincount(items["menu"], items["departures"]) > 0
        roots, firsts = np.flatnonzero(items["depth"] == 0), np.flatnonzero(axes["axis"] == 0)
        fill(decision, "menus", root=roots, leaves=starts_of(counts)[:-1], leaf_count=counts, has_default=has_default)
        fill(decision, "items", view_number=items["view"], **columns_of(items, len(items), *_ITEM))
        fill(
            decision, "tilings", axes=firsts, axes_end=np.append(firsts, len(axes))[1:], tilings=axes["offsets"][firsts]
        )
        fill(decision, "axes", **columns_of(axes, len(axes), "low", "scale", "bins"))
        self.first_tilings = starts_of(np.bincount(axes["tilings"][firsts], minlength=self.tilings.count))

    def joint_leaves(self, points: Integers) -> Integers:
        runners, counts = self._table("runners"), np.ones(self.teams.count, int)
        np.multiply.at(counts, runners["team"], np.asarray(self.replayed.menus)["leaf_count"][runners["menu"]])
        return counts[self.layouts(points) >> 32]

    def chains(self, point: int, pick: int) -> Iterator[list[int]]:
        """For each runner, the alternatives on the way to its leaf of this joint one."""
        items = self.replayed.items
        for menu in map(self.replayed.menus.__getitem__, self.teams.key(self.numbers.key(point)[0])[1::4]):
            pick, leaf = divmod(pick, menu.leaf_count)
            chain: list[int] = []
            for at in range(menu.root + 1, self.replayed.leaves[menu.leaves + leaf] + 1):
                chain = [*chain[: items[at].depth - 1], int(items[at].alternative)]
            yield chain

    def export(self) -> Tables:
        (team, views), sizes, keys = self.numbers.split(2)
        return {name: self._table(name) for name in _RECORDS} | {
            "choice_points": table_of(team=team, views=views),
            "choice_point_keys": table_of(choice_point=owners(sizes), key=keys),
        }

    def _table(self, name: str) -> NDArray[Any]:
        interner, owner, *fields = _RECORDS[name]
        _, sizes, words = getattr(self, interner).split(0)
        table = table_of(
            **{owner: owners(sizes // len(fields))} | dict(zip(fields, words.reshape(-1, len(fields)).T, strict=True))
        )
        return table.view([(field, np.float64 if field in _REALS else np.int64) for field in (owner, *fields)])

    def load(self, saved: SavedTables, reals: int) -> None:
        """No state has more than so many `reals`."""
        for name, (interner, owner, *fields) in _RECORDS.items():
            count = saved.integers(f"{name}:{owner}", saved.count(name) + 1).max(initial=-(owner != "tilings")) + 1
            sizes = saved.sizes(f"{name}:{owner}", count, least=owner != "tilings")
            read = [(saved.reals if field in _REALS else saved.integers)(f"{name}:{field}") for field in fields]
            words = np.column_stack([column.view(np.int64) for column in read]).ravel()
            getattr(self, interner).join([], sizes * len(fields), words)
        team = saved.integers("choice_points:team", self.teams.count)
        views = saved.integers("choice_points:views", self.views.count)
        keys = saved.sizes("choice_point_keys:choice_point", len(team))
        self.numbers.join([team, views], keys, saved.integers("choice_point_keys:key"))
        self._check_lists(saved, reals)
        self.prepare()

        # No leaf may read a view or a part that its choice point lacks.
        items, _, runners, parts = map(self._table, _RECORDS)
        leaves, first_views = self.replayed.leaves, saved.integers("runners:first_view", 2**20)
        furthest = _most(items["menu"][leaves], saved.integers("menu_items:view", 2**20, -1)[leaves])
        furthest = furthest[saved.integers("runners:menu", self.menus.count)]
        needed = _most(runners["team"], np.where(furthest < 0, 0, first_views + furthest))
        saved.require("runners", needed[team] <= _most(parts["views"], parts["view"])[views])
        saved.require("view_parts:part", _most(parts["views"], saved.integers("view_parts:part", 2**20))[views] < keys)

    def _check_lists(self, saved: SavedTables, reals: int) -> None:
        """Depths, axes and views each count up from 0 within their list."""
        items, axes, _, parts = map(self._table, _RECORDS)
        for table, owner, name in (items, "menu", "depth"), (axes, "tilings", "axis"), (parts, "views", "view"):
            most = np.where(np.diff(table[owner], prepend=-1) > 0, 0, np.roll(table[name], 1) + 1)
            saved.require(name, (table[name] >= 0) & (table[name] <= most))
        saved.require("menu_items:depth", np.count_nonzero(items["depth"] == 0) == self.menus.count)
        saved.require("view_parts:view", (np.diff(parts["view"]) >= 0) | (np.diff(parts["views"]) > 0))
        saved.integers("menu_items:alternative", saved.count("alternatives"), -1)
        saved.integers("tiling_axes:offsets", MOST_TILINGS + 1, 1)
        widths = self.tilings.split(0)[1][saved.integers("view_parts:tilings", self.tilings.count)] // 5
        saved.integers("view_parts:first_real", reals - widths + 1)


def _most(owner: Integers, values: Integers) -> Integers:
    """The largest value of each list."""
    return np.maximum.reduceat(values, np.flatnonzero(np.diff(owner, prepend=-1)))


@inlined
def number_of(points: ChoicePoints, decision: Decision) -> int:
    views = 1
    begin(points.teams)
    for index in range(decision.runner_count):
        runner, leader = decision.runners[index], 0
        while decision.runners[leader].group != runner.group:
            leader += 1
        menu = _number_menu(points, decision, index)
        for word in (runner.rank, menu, runner.first_view, leader if runner.group >= 0 else -1):
            push(points.teams, word)
        for leaf in range(leaf_count(decision, index)):
            views = max(views, view_of(decision, index, leaf_item(decision, index, leaf).view_number) + 1)
    begin(points.views)
    points.part_count = 0
    for view in range(views):
        for at in range(decision.view_starts[view], decision.view_starts[view + 1]):
            part = decision.view_parts[at]
            points.part_count = max(points.part_count, part + 1)
            for word in (view, part, _number_tilings(points, decision, part), decision.parts[part].reals):
                push(points.views, word)
    begin(points.numbers)
    push(points.numbers, intern(points.teams))
    push(points.numbers, intern(points.views))
    for part in range(points.part_count):
        push(points.numbers, decision.parts[part].key)
    return intern(points.numbers)


@inlined
def width_of(points: ChoicePoints, decision: Decision) -> int:
    """After `number_of`: how many of the decision's reals are in use."""
    return decision.parts[points.part_count - 1].reals + reals_in(decision, points.part_count - 1)


@inlined
def _number_menu(points: ChoicePoints, decision: Decision, runner: int) -> int:
    root = menu_of(decision, runner).root
    begin(points.menus)
    for at in range(root, decision.items[root].end):
        item = decision.items[at]
        for word in (item.alternative, item.depth, item.view_number, item.departures, int(item.exits)):
            push(points.menus, word)
    return intern(points.menus)


@inlined
def _number_tilings(points: ChoicePoints, decision: Decision, part: int) -> int:
    begin(points.tilings)
    for at in range(decision.parts[part].tilings, decision.parts[part].tilings_end):
        tiling = decision.tilings[at]
        for index in range(tiling.axes, tiling.axes_end):
            axis = decision.axes[index]
            low, scale = np.float64(axis.low).view(np.int64), np.float64(axis.scale).view(np.int64)
            for word in (int(low), int(scale), axis.bins, tiling.tilings, index - tiling.axes):
                push(points.tilings, word)
    return intern(points.tilings)


@inlined
def restore(points: ChoicePoints, point: int) -> None:
    """Undoes `number_of`, in `replayed`, once `prepare` has seen the point. The caller supplies the reals."""
    decision, numbers, keys = points.replayed, points.numbers, points.numbers.starts[point] + 2
    team, views = numbers.words[keys - 2], numbers.words[keys - 1]
    words, first = points.teams.words, points.teams.starts[team]
    decision.runner_count, decision.grouped = (points.teams.starts[team + 1] - first) // 4, False
    reserve(decision, "runners", decision.runner_count)
    for index in range(decision.runner_count):
        runner, at = decision.runners[index], first + 4 * index
        runner.rank, runner.menu = words[at], words[at + 1]
        runner.first_view, runner.group = words[at + 2], words[at + 3]
        decision.grouped |= runner.group >= 0
    words, first = points.views.words, points.views.starts[views]
    count = (points.views.starts[views + 1] - first) // 4
    reserve(decision, "view_starts", count + 1)
    reserve(decision, "view_parts", count)
    reserve(decision, "parts", numbers.starts[point + 1] - keys)
    for index in range(count):
        at = first + 4 * index
        decision.view_starts[words[at] + 1], decision.view_parts[index] = index + 1, words[at + 1]
        part, tilings = decision.parts[words[at + 1]], words[at + 2]
        part.key, part.reals = numbers.words[keys + words[at + 1]], words[at + 3]
        part.tilings, part.tilings_end = points.first_tilings[tilings], points.first_tilings[tilings + 1]
        part.reals_end = part.reals + (points.tilings.starts[tilings + 1] - points.tilings.starts[tilings]) // 5
