"""Most states were seen once, or too seldom to try their alternatives. The saved visit counts tell."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hamlang import syntax
from hamlang.errors import Place
from hamlang.machine.abstraction import abstraction, report_of
from hamlang.machine.lowering import lower
from hamlang.machine.stacks import Stack
from hamlang.spelling import spell
from hamrun.diagnosis.case import Case
from hamrun.diagnosis.finding import Finding
from runtime.saving.places import Places

_STATES, _PICKS, _FEWEST_STATES = 0.5, 0.2, 50
"""The shares of the states, and of the picks made in them, that are too many. Any task has a tail of rare states."""


class _Counts(NamedTuple):
    """Of each state in which one slice of one place's values was visited."""

    place: int
    visits: NDArray[np.int64]
    alternatives: NDArray[np.int64]

    @property
    def thin(self) -> NDArray[np.bool_]:
        return self.visits < np.maximum(self.alternatives, 2)


def sparse(case: Case) -> Finding | None:
    assert case.record.snapshot
    saved = case.record.snapshot.migrated(case.setup.checked).learned
    if not all(len(saved.arrays.get(table, ())) for table in ("heads", "rows", "visits")):  # A plug-in's may differ.
        return None
    groups = list(_counts(saved.index, saved.arrays))
    # A choice that is seldom made is not what holds a program back.
    least = _PICKS * max((each.visits.sum() for each in groups), default=0) / len(saved.index["places"])
    thin = [
        each
        for each in groups
        if len(each.visits) >= _FEWEST_STATES
        and each.thin.mean() > _STATES
        and each.visits[each.thin].sum() > max(_PICKS * each.visits.sum(), least)
    ]
    if not thin:
        return None
    worst = max(thin, key=lambda each: each.visits[each.thin].sum())
    states = [state for state in saved.index["machine_states"] if state["place"] == worst.place]
    places = Places(lower(case.setup.checked))
    for place in saved.index["places"]:
        places.add(place["calls"])
    stack, variable = places.read(states[0]), _widest_variable(saved.index["places"][worst.place], states)
    where, advice = _cure(case, stack, len(worst.visits), *variable)
    return Finding.at(where, "sparse", _evidence(worst, saved.index["places"][worst.place]["label"]), advice)


def _counts(index: Mapping[str, Any], tables: Mapping[str, NDArray[Any]]) -> Iterator[_Counts]:
    heads, rows, members = tables["heads"], tables["rows"], tables["head_alternatives"]
    place_of_state = np.array([state["place"] for state in index["machine_states"]])
    places = place_of_state[tables["alternatives"]["machine_state"]][members["alternative"]]
    # A team's head also names the threads that are acting, so a block belongs to the first choice in it.
    chooses = np.array(["label" in place for place in index["places"]])[places]
    owners, places = members["head"][chooses], places[chooses]
    blocks, first = np.unique(heads["block"][owners], return_index=True)
    kinds = np.full((heads["block"].max() + 1, 2), -1)
    kinds[blocks] = np.column_stack([places[first], heads["slice"][owners[first]]])
    visits, widths = _row_counts(tables, kinds[:, 1])
    kinds, groups = np.unique(kinds, axis=0, return_inverse=True)
    groups = groups.ravel()[rows["block"]]
    for group, (place, _) in enumerate(kinds.tolist()):
        if place >= 0 and (own := (groups == group) & (visits > 0)).any():
            yield _Counts(place, visits[own], widths[own])


def _row_counts(
    tables: Mapping[str, NDArray[Any]], slices: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row's visits and alternatives. A block may hold several slices, so only the one in `slices` counts."""
    heads, rows = tables["heads"], tables["rows"]
    heads, blocks = heads[np.lexsort((heads["column"], heads["block"]))], rows["block"]
    counted, widths = heads["slice"] == slices[heads["block"]], np.bincount(heads["block"])
    to_head = np.repeat((np.cumsum(widths) - widths)[blocks] - rows["first_entry"], widths[blocks])
    entries = tables["visits"] * counted[np.arange(len(to_head)) + to_head]
    visits = np.add.reduceat(entries, rows["first_entry"], dtype=np.int64)
    return visits, np.bincount(heads["block"][counted], minlength=len(widths))[blocks]


def _widest_variable(place: Mapping[str, Any], states: list[Mapping[str, Any]]) -> tuple[int, str]:
    """How many values it took, and its name."""
    names = [f"'{name}' of {call['machine']}" for call in place["calls"] for name in call["variables"]]
    columns = zip(*(map(repr, state["values"]) for state in states), strict=True)
    return max(((len(set(column)), name) for column, name in zip(columns, names, strict=True)), default=(0, ""))


def _evidence(counts: _Counts, label: str) -> str:
    where, once = f"of the {len(counts.visits):,} states at '{label}'", float(np.mean(counts.visits == 1))
    if once > _STATES:
        return f"most states were seen once: {once:.0%} {where}"
    alternatives = int(np.median(counts.alternatives))
    return (
        f"most states were seen too seldom to try their {alternatives:,} alternatives: "
        f"{counts.thin.mean():.0%} {where}, and {once:.0%} were seen once"
    )


def _cure(case: Case, stack: Stack, states: int, values: int, variable: str) -> tuple[Place, str]:
    place, lines = stack[-1].instruction.place, abstraction(stack).lines
    if values**2 > states:  # It multiplies the states by more than all else does.
        return place, f"the variable {variable} is part of the state and took {values:,} values, so make it coarser"
    has_table = case.setup.settings.options.get("learner.values") == "table"  # and a learner that need not
    otherwise = 'if near numbers mean like states, set learner.values="network"; or else ' * has_table
    if None in lines:
        hint = f", as in: given {', '.join(calls)}" if (calls := _read_by_default(case, stack)) else ""
        otherwise *= bool(case.setup.environment.telling_sensors)  # With no numbers, a network sees only labels.
        return place, f"{otherwise}begin Top with a 'given' line that names only what matters{hint}"
    if case.joint:
        return place, "the team's states are learned all together, so try --learner decomposed, which takes them apart"
    widest = max((report_of(stack[line[0]].code, line[1]) for line in lines if line), key=lambda report: report.keys)
    return widest.place, f"{otherwise}name fewer terms in this line, or make them coarser with //"


def _read_by_default(case: Case, stack: Stack) -> list[str]:
    """What the author's own guess goes by is a fair guess at what matters."""
    choice = stack[-1].code.points[stack[-1].pc]
    assert isinstance(choice, syntax.Choose)
    sensors = case.setup.checked.vocabulary.sensors
    names = {each.name for each in sensors if not each.parameters and each.returns in (int, bool)}
    nodes = syntax.walk(choice.default) if choice.default else ()
    calls = (node for node in nodes if isinstance(node, syntax.Call) and node.name in names and not node.arguments)
    return list(dict.fromkeys(map(spell, calls)))
