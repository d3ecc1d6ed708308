"""A batch learner's transitions and models in format 1, as the tables of format 2. It called a choice point a site."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hamrun.storage.format1.fields import Fields
from runtime.native.tables import Tables, owners, table_of
from runtime.saving.decoding import require

_OLD_END, _END = -1, -3


def experience_tables(learner: Fields, values: Tables, gamma: Any) -> Tables:
    experience = learner.inside("experience")
    visits, transitions = experience.used("visits", "visit_count"), experience.used("transitions", "count")
    blocks, columns, widths = experience.keys("leaves").words.reshape(-1, 3).T
    heads = {placed: head for head, placed in enumerate(values["heads"][["block", "column"]].tolist())}
    errors = np.zeros((len(blocks), learner["errors"].shape[1]))
    errors[: len(learner["errors"])] = learner["errors"][: len(blocks)]
    return _choice_point_tables(experience.inside("sites")) | {
        "recorded_states": table_of(
            choice_point=np.where(visits["site"] == _OLD_END, _END, visits["site"]), reals_end=visits["reals_end"]
        ),
        "recorded_reals": experience.used("reals", int(visits["reals_end"].max(initial=0))),
        "transitions": table_of(
            state=transitions["start"],
            pick=transitions["pick"],
            entry=values["rows"]["first_entry"][transitions["slab"]] + columns[transitions["leaf"]],
            reward=transitions["reward"],
            discount=float(gamma) ** transitions["elapsed"],
            elapsed=transitions["elapsed"],
        ),
        "batches": table_of(
            **{name: [learner[f"schedule.{name}"]] for name in ("due", "fitted", "refitted", "updated")}
        ),
        "leaves": table_of(
            head=np.array([heads[each] for each in zip(blocks, columns, strict=True)], int), reals=widths
        ),
        "transition_leaves": transitions["leaf"],
        "snapshots": experience.used("snapshots", len(visits)),
        "models": table_of(**dict(zip(("leaf", "transitions", "parameters"), learner["models"].T, strict=True))),
        "parameters": learner["parameters"],
        "model_errors": errors,
    }


def _choice_point_tables(sites: Fields) -> Tables:
    menus, tilings, points = map(sites.keys, ("menus", "tilings", "numbers"))
    alternative, depth, view, flags = menus.words.reshape(-1, 4).T
    low, scale, bins, offsets, axis = tilings.words.reshape(-1, 5).T.copy()
    # A layout knew its tilings by where they started. They are now numbered from 1, and 0 is none.
    firsts = sites.used("first_tilings", len(tilings.sizes))[tilings.sizes > 0].tolist()
    teams, views = dict[Any, int](), dict[Any, int]()
    layouts = np.zeros((len(old_layouts := sites.keys("layouts").lists()), 2), int)
    for number, layout in enumerate(old_layouts):
        team, parts = _split_layout(layout, firsts)
        layouts[number] = teams.setdefault(team, len(teams)), views.setdefault(parts, len(views))
    keys, of_points = points.after(1), layouts[points.column(0)]
    return {
        "choice_points": table_of(team=of_points[:, 0], views=of_points[:, 1]),
        "choice_point_keys": table_of(choice_point=owners(keys.sizes), key=keys.words),
        "menu_items": table_of(
            menu=owners(menus.sizes // 4),
            alternative=alternative,
            depth=depth,
            view=view,
            departures=flags >> 1,
            exits=flags & 1,
        ),
        "tiling_axes": table_of(
            tilings=1 + owners(tilings.sizes[tilings.sizes > 0] // 5),
            low=low.view(np.float64),
            scale=scale.view(np.float64),
            bins=bins,
            offsets=offsets,
            axis=axis,
        ),
        "runners": _records(teams, ("team", "rank", "menu", "first_view", "group")),
        "view_parts": _records(views, ("views", "view", "part", "tilings", "first_real")),
    }


def _split_layout(layout: list[int], first_tilings: list[int]) -> tuple[Any, Any]:
    """It was a count of runners and four words for each; the views' starts and parts; and three words for each part."""
    at = 1 + 4 * layout[0]
    starts, rest = layout[at + 1 :][: layout[at] + 1], layout[at + layout[at] + 2 :]
    require(min(starts) == 0 and max(starts) <= len(rest))
    described = np.reshape(rest[starts[-1] :], (-1, 3)).tolist()
    parts = []
    for view, part in zip(owners(np.diff(starts)).tolist(), rest, strict=False):
        first, end, first_real = described[part]
        parts.append((view, part, 1 + first_tilings.index(first) if end > first else 0, first_real))
    return tuple(tuple(layout[first : first + 4]) for first in range(1, at, 4)), tuple(parts)


def _records(lists: Iterable[Iterable[Sequence[int]]], names: Sequence[str]) -> np.ndarray:
    rows = np.array([(number, *record) for number, records in enumerate(lists) for record in records], int)
    return table_of(**dict(zip(names, rows.reshape(-1, len(names)).T, strict=True)))
