"""From a parsed program and the user's overrides to all that a session needs. Nothing here loads numba."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hamlang
from hamlang import syntax
from hamlang.checked import Checked
from hamlang.errors import CheckError, HamError, Place, in_order, suggestion
from hamlang.limits import INTEGER_RANGE
from hamlang.values import Value
from hamlang.vocabulary import Helper
from runtime import plugins
from runtime.domains.contract import Environment
from runtime.domains.foreign import blaming
from runtime.domains.python import Domain
from runtime.files.folder import Folder
from runtime.files.libraries import OUR_PACKAGES
from runtime.learners.contract import Learner, Problem
from runtime.learners.valuing import WithAnyValues
from runtime.options import OptionError, Options
from runtime.suiting import suited, usual_learner

if TYPE_CHECKING:
    from runtime.files.inventory import Inventory
    from runtime.files.workspace import Workspace

DEFAULT_STEPS = 1_000_000
_ENV_NEEDS_AN_ADAPTER = "with env=, the program must begin 'domain gymnasium()' or 'domain pettingzoo()'"


@dataclass(frozen=True)
class Budget:
    """The totals at which a session stops: whichever comes first."""

    episodes: int | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        for name, total in vars(self).items():
            if total is not None:
                require_count(name, total)


@dataclass(frozen=True)
class Settings:
    """How a program was set up. Keys are spelled as `--set` spells them: `domain.size`, `learner.alpha`, `SPEED`."""

    domain: str
    learner: str
    overrides: Mapping[str, Value]  # what the user set, over the program
    options: Mapping[str, Value]  # every option of the domain and the learner, defaults included
    reason: str | None = None  # for the kind of values, if the user left that open


@dataclass(frozen=True)
class Setup:
    checked: Checked
    environment: Environment
    learner: Learner
    settings: Settings
    budget: Budget
    folder: Folder = field(default_factory=Folder)
    select: bool = True  # whether training ends by choosing which policy to ship
    named: bool = True  # whether the user has named the learner, or set one of its options


def set_up(
    program: syntax.Program,
    learner: str | None = None,
    overrides: Mapping[str, object] | None = None,
    defaults: Mapping[str, Value] | None = None,
    env: object = None,
    trained: Inventory | None = None,
    seed: int = 0,
    opens_learner: bool = True,
) -> Setup:
    """Builds the domain and the learner, and checks the program against them. A `CheckError` holds every fault.

    An option comes from `overrides`, or else the program, or else `defaults`, or else its constructor.
    A saved run passes its own options as `defaults`, so that it means the same after a constructor's have changed.
    `env` is a Gymnasium or PettingZoo environment, or a function that makes one, in place of what the program names.
    A saved run also passes the files that it was `trained` with, for its domain to find again, and its `seed`.
    Unless it `opens_learner`, the caller needs no torch module, and gets the program as a network would see it.
    """
    given = {key: as_value(key, value) for key, value in (overrides or {}).items()}
    builder = _Builder(program, given, defaults or {})
    environment = builder.domain(env, trained, seed)
    builder.defaults = {**getattr(environment, "learner_defaults", {}), **builder.defaults}
    checked = environment and builder.check(environment, trained, seed)
    learner = learner or (program.learner.name if program.learner else None)
    named = bool(learner or _under("learner", given))
    problem = Problem(checked, environment, named=named) if environment and checked else None
    learner = learner or usual_learner(
        program, environment.effectors if environment else 1, problem, {**builder.defaults, **given}
    )
    built_learner = builder.learner(learner)
    if problem and built_learner:
        built_learner = builder.settle(built_learner, problem)
        is_ready = opens_learner and not builder.faults
        if is_ready and isinstance(built_learner, WithAnyValues) and built_learner.has_module:
            built_learner, problem = builder.add_module(built_learner, problem, trained, seed, is_new=not defaults)
        checked = suited(problem, needs := built_learner.needs)
        builder.faults += checked.unranged if needs.state and not (needs.numbers or builder.faults) else ()
    if builder.faults:
        with builder.folder:  # so that it hears of the failure
            raise CheckError(in_order(builder.faults))
    assert environment and checked
    settings = Settings(program.domain.name, learner, given, builder.options)
    budget, select = _train_line(checked)
    return Setup(checked, environment, built_learner, settings, budget, builder.folder, select, named)


def domain_alone(program: syntax.Program, settings: Settings, trained: Inventory | None, seed: int) -> Environment:
    """A saved run's domain. Unlike `set_up`, this executes no helper and no torch module."""
    builder = _Builder(program, dict(settings.overrides), settings.options)
    environment = builder.domain(None, trained, seed)
    if builder.faults:
        raise CheckError(in_order(builder.faults))
    assert environment
    return environment


def as_value(key: str, value: object) -> Value:
    """A setting from Python or JSON as a value of the language: lists become tuples, NumPy's numbers plain ones."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, list | tuple):
        return tuple(as_value(key, element) for element in value)
    if isinstance(value, Integral):
        if int(value) not in INTEGER_RANGE:
            raise OptionError(key, "does not fit in a 64-bit integer")
        return int(value)
    if isinstance(value, Real):
        return float(value)
    raise OptionError(key, f"must be a number, a string, a boolean, None or a list of those, not {value!r}")


def require_count(option: str, count: int, least: int = 1) -> None:
    if not isinstance(count, Integral) or count < least:
        raise OptionError(option, f"must be an integer of {least} or more, not {count!r}")
    as_value(option, count)


def _may_have_files(line: syntax.Declaration) -> bool:
    """Whether the domain runs any code but ours."""
    if line.quoted:
        return True
    found = plugins.find("domain", line.name)
    return hasattr(found, "source_option") or found.__module__.partition(".")[0] not in OUR_PACKAGES


def _train_line(checked: Checked) -> tuple[Budget, bool]:
    keywords = checked.program.budget.options if checked.program.budget else ()
    totals: dict[str, Any] = {keyword.name: hamlang.evaluate(keyword.value, checked.constants) for keyword in keywords}
    select = totals.pop("select", True)
    return Budget(**totals) if totals else Budget(steps=DEFAULT_STEPS), select


class _Builder:
    """Goes on past each fault as far as it can, so that one `check` shows them all."""

    def __init__(self, program: syntax.Program, overrides: dict[str, Value], defaults: Mapping[str, Value]) -> None:
        self.program, self.overrides, self.defaults = program, overrides, defaults
        self.faults: list[HamError] = []
        self.options: dict[str, Value] = {}
        self.folder = Folder()
        self.consts = self._const_overrides()
        self.constants: Mapping[str, Value] | None = None
        with self._noting():
            self.constants = hamlang.constants(program, self.consts)

    def domain(self, env: object, trained: Inventory | None, seed: int) -> Environment | None:
        line = self.program.domain
        with self._noting(line.place):
            names_code = env is None or self._has_wrappers(line)
            workspace = self._workspace(line, trained) if names_code and _may_have_files(line) else None
            self.folder = Folder(workspace, trained, seed)
            with self.folder:
                environment: Environment | None = self._build("domain", line.name, *self._domain_maker(line, env), line)
                if workspace and env is None and (module := getattr(environment, "registered_by", None)):
                    with blaming(f"importing {module}"):
                        workspace.witness(module)
            with self._noting(self._place_of("domain", "max_steps", line)):
                if environment:
                    require_count("max_steps", environment.max_steps)
            return environment
        return None

    def _has_wrappers(self, line: syntax.Declaration) -> bool:
        is_written = any(keyword.name == "wrappers" for keyword in line.options)
        return not line.quoted and bool(self.overrides.get("domain.wrappers", is_written))

    def _workspace(self, line: syntax.Declaration, trained: Inventory | None) -> Workspace:
        from runtime.files.workspace import open_workspace

        # Other options may read other files, which are no business of this run's.
        options = sorted(
            (key, value)
            for key, value in self.overrides.items()
            if not key.startswith("learner.") or ".py:" in str(value)
        )
        identity = (*(source.text for source in self.program.sources.values()), repr(options))
        file = line.name if line.quoted else None
        texts = {name: self.program.sources[name].text for name in (file, *self.program.helper_files) if name}
        return open_workspace(Path(line.place.source.name).parent, texts, file, trained, identity)

    def _needed_workspace(self, trained: Inventory | None, seed: int) -> Workspace:
        """For helpers or a torch module, which have files even if the domain has none."""
        workspace = self.folder.workspace or self._workspace(self.program.domain, trained)
        self.folder = Folder(workspace, trained, seed)
        return workspace

    def _domain_class(self, line: syntax.Declaration) -> Any:
        if not line.quoted:
            return plugins.find("domain", line.name)
        from runtime.files.loading import load_domain

        if not self.folder.workspace:
            raise HamError(_ENV_NEEDS_AN_ADAPTER)
        return load_domain(self.program.sources[line.name], self.folder.workspace)

    def _domain_maker(self, line: syntax.Declaration, env: object) -> tuple[Callable[..., Any], Options]:
        found = self._domain_class(line)
        if env is not None:
            if not (replaced := getattr(found, "source_option", None)):
                raise HamError(_ENV_NEEDS_AN_ADAPTER)
            self.overrides[f"domain.{replaced}"] = None  # so that the saved run asks for env= again
            return partial(found, env), Options(found)
        if issubclass(found, Domain):
            from runtime.domains.python.environment import PythonEnvironment, options_of  # loads NumPy

            return partial(PythonEnvironment, found), options_of(found)
        return found, Options(found)

    def learner(self, name: str) -> Any:
        line = self.program.learner
        own = line is not None and line.name == name
        with self._noting(line.place if line and own else None):
            found = plugins.find("learner", name)
            return self._build("learner", name, found, Options(found), line, borrowed=not own)

    def settle(self, learner: Learner, problem: Problem) -> Learner:
        """Has the learner fill in the options that it left open, and records them."""
        try:
            settled = learner.settled(problem)
        except OptionError as error:
            self.faults.append(error.at(self._place_of("learner", error.option, self.program.learner)))
            return learner
        for key, option in Options(type(learner)).declared.items() if settled is not learner else ():
            if f"learner.{key}" in self.options and hasattr(settled, option.parameter):
                self.options[f"learner.{key}"] = as_value(key, getattr(settled, option.parameter))
        return settled

    def add_module(
        self, learner: WithAnyValues, problem: Problem, trained: Inventory | None, seed: int, is_new: bool
    ) -> tuple[WithAnyValues, Problem]:
        """A saved run's device is not tried, since frozen play needs none."""
        from runtime.module_setup import find_module, leave_observation, require_device

        assert learner.values
        self._needed_workspace(trained, seed)
        values, device = (self._place_of("learner", option, self.program.learner) for option in ("values", "device"))
        with self._noting(values):
            learner = replace(learner, blueprint=find_module(learner.values, self.folder, problem.environment, device))
        with self._noting(device):
            if is_new and learner.blueprint and learner.device is not None:
                require_device(learner.device)
        return learner, leave_observation(problem, learner.blueprint.forms if learner.blueprint else ())

    def check(self, environment: Environment, trained: Inventory | None, seed: int) -> Checked | None:
        if (helpers := self._helpers(trained, seed)) is None:
            return None
        names = environment.vocabulary.constants  # so that `--set WAY=North` means the constant
        consts = {key: names.get(value, value) if type(value) is str else value for key, value in self.consts.items()}
        with self._noting():
            return hamlang.check(self.program, replace(environment.vocabulary, helpers=helpers), consts)
        return None

    def _helpers(self, trained: Inventory | None, seed: int) -> tuple[Helper, ...] | None:
        """None if a file is faulty, since each call of its functions would then be a fault too."""
        helpers, found = list[Helper](), len(self.faults)
        for name, place in self.program.helper_files.items():
            from runtime.helpers.loading import load_helpers

            workspace = self._needed_workspace(trained, seed)
            with self._noting(place), self.folder:
                helpers += load_helpers(self.program, name, workspace)
        return tuple(helpers) if len(self.faults) == found else None

    def _const_overrides(self) -> dict[str, Value]:
        consts = {const.name for const in self.program.consts}
        for key in self.overrides:
            if key not in consts and not key.startswith(("domain.", "learner.")):
                hint = suggestion(key, consts) or "; an option is set as domain.NAME or learner.NAME"
                self.faults.append(HamError(f"cannot set '{key}': the program has no such const{hint}"))
        return {key: value for key, value in self.overrides.items() if key in consts}

    def _build(
        self,
        kind: str,
        name: str,
        constructor: Callable[..., Any],
        options: Options,
        line: syntax.Declaration | None,
        borrowed: bool = False,
    ) -> Any:
        """An instance from the options that are sound, or None. A `borrowed` line was written for another learner."""
        values = self._gather(kind, name, options, line, borrowed)
        found = len(self.faults)
        while not (missing := [key for key in options.declared if options[key].required and key not in values]):
            try:
                built = constructor(
                    **{options[key].parameter: self.folder.relocated(value) for key, value in values.items()}
                )
            except OptionError as error:
                if error.option in values or len(self.faults) == found:
                    self.faults.append(error.at(self._place_of(kind, error.option, line)))
                if error.option not in values:
                    return None
                del values[error.option]
            else:
                resolved = {key: option.default for key, option in options.declared.items()} | values
                for key, value in resolved.items():
                    with suppress(OptionError):  # A default may be any object, which a run does not keep.
                        self.options[f"{kind}.{key}"] = as_value(key, value)
                return built
        if len(self.faults) == found:
            self.faults.append(HamError(f"{name} needs the option '{missing[0]}'", line.place if line else None))
        return None

    def _gather(
        self, kind: str, name: str, options: Options, line: syntax.Declaration | None, borrowed: bool
    ) -> dict[str, Value]:
        """The options that exist and have the right type."""
        values = {key: value for key, value in _under(kind, self.defaults).items() if key in options}
        for keyword in line.options if line and self.constants is not None else ():
            if keyword.name in options or not borrowed:
                with self._noting(keyword.place):
                    values[keyword.name] = hamlang.evaluate(keyword.value, self.constants or {})
        if borrowed:  # A word such as method="sweeping" may mean something only to the line's own learner.
            values = {key: value for key, value in values.items() if not options.lacks_word(key, value)}
        accepted = {}
        for key, value in (values | _under(kind, self.overrides)).items():
            with self._noting(self._place_of(kind, key, line)):
                if key not in options:
                    hint = suggestion(key, options.declared) or f"; it has {', '.join(options.declared) or 'none'}"
                    raise HamError(f"{name} has no option '{key}'{hint}")
                accepted[key] = options.accept(key, value)
        return accepted

    def _place_of(self, kind: str, option: str, line: syntax.Declaration | None) -> Place | None:
        """Where the program gives this option; nowhere if the value came from an override."""
        if line is None or f"{kind}.{option}" in self.overrides:
            return None
        return next((keyword.place for keyword in line.options if keyword.name == option), line.place)

    @contextmanager
    def _noting(self, place: Place | None = None) -> Iterator[None]:
        try:
            yield
        except HamError as error:
            for fault in error.faults if isinstance(error, CheckError) else (error,):
                self.faults.append(fault.at(place))


def _under(kind: str, settings: Mapping[str, Value]) -> dict[str, Value]:
    return {key.removeprefix(f"{kind}."): value for key, value in settings.items() if key.startswith(f"{kind}.")}
