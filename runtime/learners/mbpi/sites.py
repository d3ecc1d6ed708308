"""Keeping a decision, so that it can be weighed again after the game has moved on or the run has been resumed.

A decision's *layout* is its menus, views and tilings. Its *site* is the layout with its keys: all but the reals.
The engine's numbers for menus and tilings are not saved with a run, so both are copied into a decision of our own,
the *stage*, on which any site can be set up again.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hamlang.tiling import MOST_TILINGS
from runtime.decisions.decision import Decision, leaf_count, leaf_item, view_of
from runtime.native import Ints, Struct, inlined, reserve
from runtime.native.interner import Interner, begin, intern, push
from runtime.native.random import Stream

if TYPE_CHECKING:
    from runtime.native.audit import Audit


class Sites(Struct):
    stage: Decision
    menus: Interner
    tilings: Interner  # those of one part
    first_tilings: Ints  # [tilings]: where they start on the stage
    layouts: Interner
    numbers: Interner  # a layout, and the key of each of its parts
    item_count: int
    leaf_count: int
    tiling_count: int
    axis_count: int
    real_count: int  # of the decision that was last kept

    def __init__(self) -> None:
        interners = {name: Interner() for name in ("menus", "tilings", "layouts", "numbers")}
        super().__init__(stage=Decision(random=Stream()), **interners)

    def menus_at(self, site: int) -> list[int]:
        """Each runner's menu on the stage."""
        runners, *words = self.layouts.key(self.numbers.key(site)[0])
        return words[1 : 4 * runners : 4]

    def audit(self, audit: Audit) -> None:
        on_stage = replace(audit, struct=self.stage, path=f"{audit.path}.stage")
        menus, tilings, axes = slice(self.menus.count), slice(self.tiling_count), self.axis_count
        for name, array in (("item", "items"), ("leaf", "leaves"), ("tiling", "tilings"), ("axis", "axes")):
            audit.within(f"{name}_count", len(getattr(self.stage, array)) + 1)
        audit.within("real_count", len(self.stage.reals) + 1)
        audit.within("first_tilings", self.tiling_count + 1)
        audit.require("first_tilings", len(self.first_tilings) >= self.tilings.count)
        on_stage.require("menus", len(self.stage.menus) >= self.menus.count)

        items, positions = slice(self.item_count), np.arange(self.item_count)
        roots = on_stage.within("menus.root", self.item_count, rows=menus)
        sizes = on_stage.within("menus.leaf_count", self.leaf_count + 1, 1, menus)
        on_stage.within("menus.leaves", self.leaf_count - sizes + 1, rows=menus)
        on_stage.within("menus.depth", self.item_count, rows=menus)
        on_stage.within("leaves", self.item_count, rows=slice(self.leaf_count))
        on_stage.within("items.parent", positions, -1, items)
        on_stage.within("items.end", self.item_count + 1, positions + 1, items)
        on_stage.within("items.option", audit.options, -1, items)
        ends = on_stage.within("items.leaf_end", sizes[roots.searchsorted(positions, "right") - 1] + 1, rows=items)
        on_stage.within("items.first_leaf", ends, rows=items)
        on_stage.within("items.view_number", len(self.stage.view_starts), -1, items)
        on_stage.within("tilings.axes", on_stage.within("tilings.axes_end", axes + 1, rows=tilings), rows=tilings)
        on_stage.within("tilings.tilings", MOST_TILINGS + 1, 1, tilings)

        parts = np.array([self._audit_layout(audit, self.layouts.key(each)) for each in range(self.layouts.count)], int)
        keys = np.diff(self.numbers.starts[: self.numbers.count + 1]) - 1
        audit.require("numbers", (self.numbers.first_words() >= 0) & (keys == parts[self.numbers.first_words()]))

    def _audit_layout(self, audit: Audit, layout: list[int]) -> int:
        """Reads it as `set_stage` does, and returns its number of parts."""

        def take(count: int, end: Any, low: Any = 0) -> Ints:
            taken = np.array([layout.pop(0) for _ in range(count * np.size(end))], int).reshape(count, *np.shape(end))
            audit.require("layouts", (low <= taken) & (taken < end))
            return taken

        stage, (count,) = self.stage, take(1, len(self.stage.runners) + 1, 1)
        runners = take(count, (audit.effectors, self.menus.count, len(stage.view_starts), count), (0, 0, 0, -1))
        (views,) = take(1, len(stage.view_starts), 1)
        used = take(take(views + 1, len(stage.view_parts) + 1)[-1], len(stage.parts)).max(initial=0) + 1
        for first, end, reals in take(used, (self.tiling_count + 1, self.tiling_count + 1, len(stage.reals) + 1)):
            width = sum(stage.tilings[at].axes_end - stage.tilings[at].axes for at in range(first, end))
            audit.require("layouts", reals + width <= len(stage.reals))
        for _, menu, first_view, _ in runners:
            leaves = stage.leaves[stage.menus[menu].leaves :][: stage.menus[menu].leaf_count]
            furthest = np.asarray(stage.items)["view_number"][leaves].max()
            audit.require("layouts", furthest < 0 or first_view + furthest < views)
        return int(used)


@inlined
def keep(sites: Sites, decision: Decision) -> int:
    """The decision's site."""
    layouts, views, parts = sites.layouts, 1, 1
    begin(layouts)
    push(layouts, decision.runner_count)
    for index in range(decision.runner_count):
        runner, leader = decision.runners[index], 0
        while decision.runners[leader].group != runner.group:
            leader += 1
        for word in (runner.rank, _keep_menu(sites, decision, runner.menu), runner.first_view):
            push(layouts, word)
        push(layouts, leader if runner.group >= 0 else -1)
        for leaf in range(leaf_count(decision, index)):
            views = max(views, view_of(decision, index, leaf_item(decision, index, leaf)) + 1)
    push(layouts, views)
    for view in range(views + 1):
        push(layouts, decision.view_starts[view])
    for at in range(decision.view_starts[views]):
        push(layouts, decision.view_parts[at])
        parts = max(parts, decision.view_parts[at] + 1)
    sites.real_count = 0
    for number in range(parts):
        part = decision.parts[number]
        first, count = _keep_tilings(sites, decision, number), part.tilings_end - part.tilings
        for word in (first, first + count, part.reals):
            push(layouts, word)
        sites.real_count = max(sites.real_count, part.reals + reals_in(decision, number))

    begin(sites.numbers)
    push(sites.numbers, intern(layouts))
    for number in range(parts):
        push(sites.numbers, decision.parts[number].key)
    _make_room(sites.stage, decision)
    return intern(sites.numbers)


@inlined
def reals_in(decision: Decision, number: int) -> int:
    """How many reals a part has."""
    part, count = decision.parts[number], 0
    for tiling in range(part.tilings, part.tilings_end):
        count += decision.tilings[tiling].axes_end - decision.tilings[tiling].axes
    return count


@inlined
def set_stage(sites: Sites, site: int) -> None:
    """Undoes `keep`. The caller supplies the reals."""
    stage, words, keys = sites.stage, sites.layouts.words, sites.numbers.starts[site] + 1
    at = sites.layouts.starts[sites.numbers.words[keys - 1]] + 1
    stage.runner_count, stage.grouped = words[at - 1], False
    for index in range(stage.runner_count):
        runner = stage.runners[index]
        runner.rank, runner.menu, runner.first_view, runner.group = (
            words[at],
            words[at + 1],
            words[at + 2],
            words[at + 3],
        )
        stage.grouped |= runner.group >= 0
        at += 4
    views = words[at]
    for view in range(views + 1):
        stage.view_starts[view] = words[at + 1 + view]
    at += views + 2
    for index in range(stage.view_starts[views]):
        stage.view_parts[index] = words[at]
        at += 1
    for number in range(sites.numbers.starts[site + 1] - keys):
        part = stage.parts[number]
        part.key = sites.numbers.words[keys + number]
        part.tilings, part.tilings_end, part.reals = words[at], words[at + 1], words[at + 2]
        at += 3


@inlined
def _make_room(stage: Decision, decision: Decision) -> None:
    reserve(stage, "runners", len(decision.runners))
    reserve(stage, "view_starts", len(decision.view_starts))
    reserve(stage, "view_parts", len(decision.view_parts))
    reserve(stage, "parts", len(decision.parts))
    reserve(stage, "reals", len(decision.reals))


@inlined
def _keep_menu(sites: Sites, decision: Decision, number: int) -> int:
    stage, menu = sites.stage, decision.menus[number]
    end = decision.items[menu.root].end
    begin(sites.menus)
    for at in range(menu.root, end):
        item = decision.items[at]
        for word in (item.option, item.depth, item.view_number, 2 * item.departures + item.exits):
            push(sites.menus, word)
    fresh = sites.menus.count
    kept = intern(sites.menus)
    if kept == fresh:
        shift = sites.item_count - menu.root
        reserve(stage, "menus", kept + 1)
        reserve(stage, "items", end + shift)
        reserve(stage, "leaves", sites.leaf_count + menu.leaf_count)
        stage.menus[kept] = menu
        stage.menus[kept].root, stage.menus[kept].leaves = sites.item_count, sites.leaf_count
        for at in range(menu.root, end):
            stage.items[at + shift] = decision.items[at]
            stage.items[at + shift].end += shift
            stage.items[at + shift].parent += shift if at > menu.root else 0
        for leaf in range(menu.leaf_count):
            stage.leaves[sites.leaf_count + leaf] = decision.leaves[menu.leaves + leaf] + shift
        sites.item_count, sites.leaf_count = end + shift, sites.leaf_count + menu.leaf_count
    return kept


@inlined
def _keep_tilings(sites: Sites, decision: Decision, number: int) -> int:
    """Where a part's tilings start on the stage."""
    stage, part = sites.stage, decision.parts[number]
    begin(sites.tilings)
    for at in range(part.tilings, part.tilings_end):
        tiling = decision.tilings[at]
        for index in range(tiling.axes, tiling.axes_end):
            axis = decision.axes[index]
            low, scale = np.float64(axis.low).view(np.int64), np.float64(axis.scale).view(np.int64)
            for word in (int(low), int(scale), axis.bins, tiling.tilings, index - tiling.axes):
                push(sites.tilings, word)
    fresh = sites.tilings.count
    kept = intern(sites.tilings)
    if kept == fresh:
        reserve(sites, "first_tilings", kept + 1)
        sites.first_tilings[kept] = sites.tiling_count
        for at in range(part.tilings, part.tilings_end):
            reserve(stage, "tilings", sites.tiling_count + 1)
            copy = stage.tilings[sites.tiling_count]
            copy.tilings, copy.axes = decision.tilings[at].tilings, sites.axis_count
            for index in range(decision.tilings[at].axes, decision.tilings[at].axes_end):
                reserve(stage, "axes", sites.axis_count + 1)
                stage.axes[sites.axis_count] = decision.axes[index]
                sites.axis_count += 1
            copy.axes_end = sites.axis_count
            sites.tiling_count += 1
    return sites.first_tilings[kept]
