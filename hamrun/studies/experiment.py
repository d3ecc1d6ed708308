"""Reading an experiment file. Every fault in it, its programs and their settings is found before any work starts."""

from __future__ import annotations

import math
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import hamlang
from hamlang.errors import CheckError, HamError, suggestion
from hamlang.values import Value, show
from hamrun.analysis.curves import POINTS, require_axis, require_clock
from hamrun.storage.record import EVALUATE_EPISODES, versions
from hamrun.studies.code import CodeDigests
from hamrun.studies.registration import registration_of
from hamrun.studies.trial import Recipe
from hamrun.suiting import set_up_training
from runtime.files.inventory import Inventory
from runtime.setup import Budget, as_value, require_count

MOST_RUNS = 100_000
MOST_CURVES = 1_000

_Kinds = dict[str, tuple[tuple[type, ...], str]]
_TEXT, _INTEGER, _TABLES = ((str,), "a string"), ((int,), "an integer"), ((list,), "a list of tables")
_SHARED: _Kinds = {
    **dict.fromkeys(("episodes", "steps", "points", "evaluate_every", "evaluate_episodes"), _INTEGER),
    "select": ((bool,), "true or false"),
    "set": ((dict,), "a table"),
}
"""An arm takes these from the top of the file, unless it has its own."""
_TOP: _Kinds = {
    **_SHARED,
    **dict.fromkeys(("title", "x", "y_label"), _TEXT),
    **dict.fromkeys(("arm", "panel"), _TABLES),
    "seeds": ((int, list), "a count or a list"),
    "threshold": ((int, float), "a number"),
}
_ARM: _Kinds = {**_SHARED, "name": _TEXT, **dict.fromkeys(("program", "learner"), ((str, list), "a string or a list"))}
_PANEL: _Kinds = {"title": _TEXT, "arms": ((list,), "a list of names")}


@dataclass(frozen=True)
class Arm:
    """One curve: an `[[arm]]` table, with one value for each thing that it sweeps."""

    name: str
    swept: Mapping[str, Value]
    recipe: Recipe

    @property
    def label(self) -> str:
        settings = (
            f"{key.rpartition('.')[2]}={value if type(value) is str else show(value)}"
            for key, value in self.swept.items()
        )
        return ", ".join([self.name, *settings])


@dataclass(frozen=True)
class Experiment:
    arms: tuple[Arm, ...]
    seeds: tuple[int, ...]
    panels: tuple[tuple[str, tuple[str, ...]], ...]  # each one's title, and the names of its arms
    axis: str
    y_label: str
    threshold: float | None


def read_experiment(path: Path) -> Experiment:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise HamError(f"{path}: cannot be read ({error.strerror})") from error
    except UnicodeDecodeError as error:
        raise HamError(f"{path}: is not UTF-8; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise HamError(f"{path}: is not valid TOML: {error}") from error
    return _Reader(path).experiment(table)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.faults: dict[str, HamError] = {}  # by their text, so that a sweep says each once
        self.curves, self.code = 0, CodeDigests()

    def experiment(self, table: dict[str, Any]) -> Experiment:
        top, seeds, arms = self._sound(table, _TOP), tuple[int, ...](), []
        with self._noting():
            seeds = _seeds(top.get("seeds", 10))
        with self._noting():
            require_axis(top.get("x", "steps"))
        if not table.get("arm"):
            self._note(HamError("has no [[arm]] table"))
        names = []
        for number, arm in enumerate(top.get("arm", ()), 1):
            own = self._sound(arm, _ARM, where := f"arm {number}: ", required=("name", "program"))
            names += [own["name"].strip()] if "name" in own else []
            if "name" in own and "program" in own:
                with self._noting(where):
                    arms += self._sweep(own, top, where)
        for label, count in Counter(arm.label for arm in arms).items():
            if count > 1:
                self._note(HamError(f"{count} curves are named '{label}'"))
        if len(arms) * len(seeds) > MOST_RUNS:
            self._note(HamError(f"a study is limited to {MOST_RUNS:,} runs, and this has {len(arms) * len(seeds):,}"))
        panels = [
            self._panel(panel, f"panel {number}: ", names) for number, panel in enumerate(top.get("panel", ()), 1)
        ]
        if self.faults:
            raise CheckError(list(self.faults.values()))
        return Experiment(
            arms=tuple(arms),
            seeds=seeds,
            panels=tuple(panels or [(top.get("title", ""), tuple(names))]),
            axis=top.get("x", "episodes" if arms[0].recipe.budget.episodes else "steps"),
            y_label=top.get("y_label", "mean return"),
            threshold=top.get("threshold"),
        )

    def _sweep(self, own: dict[str, Any], top: dict[str, Any], where: str) -> list[Arm]:
        name = own["name"].strip()
        if not name or not name.isprintable():
            raise HamError("its name must be one line of text")
        settings = _flat(top.get("set", {})) | _flat(own.get("set", {}))
        axes = [("program", own["program"]), ("learner", own.get("learner")), *settings.items()]
        if empty := [key for key, values in axes if values == []]:
            raise HamError(f"'{empty[0]}' sweeps over nothing; a value that is a list goes inside another, as in [[]]")
        options = [values if isinstance(values, list) else [values] for _, values in axes]
        self.curves += math.prod(map(len, options))
        if self.curves > MOST_CURVES:
            raise HamError(f"a study is limited to {MOST_CURVES:,} curves, and this sweep brings it to {self.curves:,}")
        inherited = {key: value for key, value in top.items() if key not in ("episodes", "steps") or not _totals(own)}
        arms = []
        for values in product(*options):
            with self._noting(where):
                program, learner, *rest = values
                recipe = self._recipe(program, learner, dict(zip(settings, rest, strict=True)), inherited | own)
                swept = {
                    key: as_value(key, value)
                    for (key, _), value, each in zip(axes, values, options, strict=True)
                    if len(each) > 1
                }
                arms.append(Arm(name, swept, recipe))
        return arms

    def _recipe(self, program: object, learner: object, overrides: dict[str, Any], table: dict[str, Any]) -> Recipe:
        if not isinstance(program, str) or not isinstance(learner, str | None):
            raise HamError("a list of programs or learners must hold strings")
        path = self.path.parent / program
        parsed = hamlang.load(path)
        budget = Budget(**_totals(table)) if _totals(table) else None
        setup = set_up_training(parsed, learner, overrides, budget)
        if table.get("x") == "hours":
            require_clock(setup.settings.domain, setup.environment.step_seconds)
        registration, inventory = registration_of(setup.settings), setup.folder.inventory()
        return Recipe(
            sources={name: source.text for name, source in parsed.sources.items()},
            settings=setup.settings,
            budget=budget or setup.budget,
            points=table.get("points", POINTS),
            evaluate_every=table.get("evaluate_every"),
            evaluate_episodes=table.get("evaluate_episodes", EVALUATE_EPISODES),
            select=table.get("select", setup.select),
            versions=versions(),
            code=self.code.of(setup, registration.module if registration else None),
            registration=registration,
            # Only the files: the runs themselves may add others, such as a log or a cache.
            inventory=inventory and Inventory(inventory.folder, inventory.working, inventory.files),
            place=Path(program).parent.as_posix() if inventory else None,
        )

    def _panel(self, table: object, where: str, known: list[str]) -> tuple[str, tuple[str, ...]]:
        panel = self._sound(table, _PANEL, where, required=("arms",))
        names = tuple(str(name).strip() for name in panel.get("arms", ()))
        for name in names:
            if name not in known:
                self._note(HamError(f"there is no arm '{name}'{suggestion(name, known)}"), where)
        return panel.get("title", ""), names

    def _sound(self, table: object, kinds: _Kinds, where: str = "", required: tuple[str, ...] = ()) -> dict[str, Any]:
        """The entries that are known and of the right kind."""
        if not isinstance(table, dict):
            self._note(HamError("must be a table"), where)
            return {}
        for key in required:
            if key not in table:
                self._note(HamError(f"needs '{key}'"), where)
        sound = {}
        for key, value in table.items():
            with self._noting(where):
                if key not in kinds:
                    misplaced = "; it belongs above the first table" if where and key in _TOP else ""
                    raise HamError(f"there is no key '{key}'{misplaced or suggestion(key, kinds)}")
                if type(value) not in kinds[key][0] or value != value:
                    raise HamError(f"'{key}' must be {kinds[key][1]}, not {value!r}")
                if kinds[key] is _INTEGER:
                    require_count(key, value)
                sound[key] = value
        return sound

    def _note(self, fault: HamError, where: str = "") -> None:
        located = fault if fault.place else HamError(f"{self.path}: {where}{fault.message}")
        self.faults.setdefault(str(located), located)

    @contextmanager
    def _noting(self, where: str = "") -> Iterator[None]:
        try:
            yield
        except HamError as error:
            for fault in error.faults if isinstance(error, CheckError) else (error,):
                self._note(fault, where)


def _seeds(seeds: int | list[Any]) -> tuple[int, ...]:
    if isinstance(seeds, int):
        if not 1 <= seeds <= MOST_RUNS:
            raise HamError(f"seeds must be from 1 to {MOST_RUNS:,}, not {seeds}")
        return tuple(range(seeds))
    for seed in seeds:
        require_count("each seed", seed, least=0)
    if not seeds or len(set(seeds)) < len(seeds):
        raise HamError("a list of seeds must hold one or more, all different")
    return tuple(map(int, seeds))


def _totals(table: Mapping[str, Any]) -> dict[str, int]:
    return {key: table[key] for key in ("episodes", "steps") if key in table}


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `learner.alpha` without quotes as a table in a table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
