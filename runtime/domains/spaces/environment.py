"""The vocabulary and the state of agents that are described by spaces."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from gymnasium import spaces

from hamlang.errors import HamError
from hamlang.tiling import Tiling
from hamlang.values import Value, show
from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary
from runtime.domains.contract import ArrayForm, Environment, StateSpace
from runtime.domains.drawing import Artist
from runtime.domains.foreign import LEARNER_DEFAULTS, blaming
from runtime.domains.global_generators import fixed_chance
from runtime.domains.spaces.actions import UNBOUNDED, Controls, controls_of, shared_box
from runtime.domains.spaces.drawing import artist
from runtime.domains.spaces.observations import Layout, Leaf
from runtime.domains.spaces.wrappers import mask_method, step_limit, wrapping
from runtime.limits import EXACT

_MOST_KEYS = 1024  # More integers than this are a picture, whose pixels no table should be keyed on.
_MOST_JOINT = 8


@dataclass(frozen=True)
class Agent:
    name: Hashable
    layout: Layout
    controls: Controls


@dataclass(frozen=True)
class _Part(Parameter):
    """The first argument of `Obs`, so that `check` can tell which ones exist."""

    layouts: tuple[Layout, ...] = field(default=(), compare=False, repr=False)

    def objection(self, value: Value) -> str | None:
        for layout in self.layouts:
            try:
                layout.find((value,))
                return None
            except HamError as fault:
                problem = fault.message
        return f"is {show(value)}, but {problem}"


class SpacesEnvironment(Environment):
    """`source` is an environment object, or a function that makes one."""

    learner_defaults = LEARNER_DEFAULTS
    team: bool
    """Whether there is an observation and an action for each agent."""
    in_tuples = False
    """Whether a team's come as tuples, and not as dicts by agent."""
    source_option: str
    """The option that names the environment, which one that is supplied from Python replaces."""
    supplied: bool
    """Whether it comes from Python, and not from that option."""

    def __init__(
        self, source: Any, name: str, max_steps: int | None, wrappers: Value, options: Mapping[str, Any]
    ) -> None:
        self.name, self.options, self._wrap = name, options, wrapping(wrappers)
        self._factory: Callable[..., Any] | None = source if callable(source) else None
        self.borrowed = None if self._factory else source
        """The user's own object, which is never closed here. A function that keeps returning one object lends it."""
        if options and not self._factory:
            raise HamError(f"the option '{next(iter(options))}' cannot reach an environment that is already made")
        with self._first_sample() as env, blaming(name):
            self.agents = [
                Agent(agent, Layout(observations), controls_of(actions))
                for agent, observations, actions in self.spaces_of(env)
            ]
            self.max_steps = step_limit(env) if max_steps is None else max_steps
            entry = getattr(getattr(env, "spec", None), "entry_point", None)
            self.registered_by: str | None = getattr(entry, "__module__", None)
            """The module of the class or function that its id stands for, which making it does not import."""
            self.has_mask_method = mask_method(env) is not None
        self.overrides_limits = max_steps is not None
        self.effectors = len(self.agents)
        self.vocabulary = Vocabulary(self._sensors(), (Action("Act", (self._action_parameter(),)),))
        self.state_space = self._state_space()
        self.text_parts = frozenset(path for agent in self.agents for path, _ in agent.layout.texts)
        self._describe_numbers()

    @abstractmethod
    def spaces_of(self, env: Any) -> list[tuple[Hashable, spaces.Space[Any], spaces.Space[Any]]]:
        """Each agent's name, observation space and action space."""

    def make(self, **options: Any) -> Any:
        """A new environment, with further options such as `render_mode`; or else the object that was supplied."""
        with fixed_chance(), blaming(f"making {self.name}"):
            self._newest = self._factory(**{**self.options, **options}) if self._factory else self.borrowed
            return self._wrap(self._newest)

    def release(self, env: Any) -> None:
        """Closes an environment from `make`, unless it is the user's."""
        if self.borrowed is None and hasattr(env, "close"):
            with blaming(f"closing {self.name}"):
                env.close()

    @contextmanager
    def sample(self) -> Iterator[Any]:
        env = self.make()
        try:
            yield env
        finally:
            self.release(env)

    @contextmanager
    def _first_sample(self) -> Iterator[Any]:
        """Only a second call, before any `close`, tells whether the user's function makes environments or lends one."""
        with self.sample() as env:
            maker = self._factory if self.supplied else getattr(getattr(env, "spec", None), "entry_point", None)
            if callable(maker) and not isinstance(maker, type):
                with suppress(HamError), self.sample() as second:  # If two cannot be open at once, it makes them.
                    if getattr(second, "unwrapped", second) is getattr(env, "unwrapped", env):
                        self.borrowed = self._newest  # without the program's wrappers
            yield env

    def artist(self) -> Artist | None:
        return artist(self)

    def observation_forms(self) -> tuple[ArrayForm, ...]:
        first, *others = (tuple(map(_form, agent.layout.state)) for agent in self.agents)
        for agent, forms in zip(self.agents[1:], others, strict=True):
            if forms != first:
                names = f"{self.agents[0].name} and {agent.name}"
                raise HamError(f"a team shares one torch module, but the observations of {names} differ in form")
        return first

    def _sensors(self) -> tuple[Sensor, ...]:
        layouts = tuple(agent.layout for agent in self.agents)
        kinds = {
            layout.number_kind if bool(layout.depth) == any(each.depth for each in layouts) else object
            for layout in layouts
        }
        kind = kinds.pop() if len(kinds) == 1 else object
        depth, size = max(layout.depth for layout in layouts), max(layout.size for layout in layouts)
        first = _Part("part", object, layouts=layouts) if kind is object else Parameter("i", int, 0, size - 1)
        parameters = (first, *[Parameter("part", object)] * (depth - 1))
        to_numbers = (max(layout.flat_depth for layout in layouts), depth)
        listed = list if self._action_parameter().kind is int else object
        return (
            Sensor("Actions", (), listed, True, shared_box([agent.controls for agent in self.agents])),
            *(Sensor("Obs", parameters[:n], kind if n in to_numbers else object, True) for n in range(depth + 1)),
            *([Sensor("Active", (), bool, True)] if self.team else []),
        )

    def _action_parameter(self) -> Parameter:
        controls = [agent.controls for agent in self.agents]
        if not all(
            each.discrete and each.mask_size and -EXACT < each.low[0] <= each.high[0] < EXACT for each in controls
        ):
            return Parameter("a", object)
        return Parameter(
            "a", int, min(int(each.low[0]) for each in controls), max(int(each.high[0]) for each in controls)
        )

    def _describe_numbers(self) -> None:
        """A network takes a lone agent's bounded reals and categories from the state. For the rest it reads `Obs`.

        A state of several integers alone may well hold counts, with too many combinations for each to be an input.
        """
        leaves, space = [leaf for agent in self.agents for leaf in agent.layout.state], self.state_space
        is_plain = not space.untiled and all(leaf.categorical or not leaf.whole for leaf in leaves)
        is_plain &= space.keys <= 1 or bool(space.tilings)
        self.telling_sensors = () if is_plain and not self.team else ("Obs",)
        if not all(leaf.whole for leaf in leaves):
            is_mixed = any(leaf.whole for leaf in leaves) or any(agent.layout.foreign for agent in self.agents)
            most = 0 if is_mixed else max(agent.layout.depth for agent in self.agents)
            self.real_sensors = frozenset(("Obs", count) for count in range(most + 1))

    def _state_space(self) -> StateSpace:
        """Every agent's observation. A team's also says who was missing from the last one."""
        keys = self.effectors if self.team else 0
        tilings: list[Tiling] = []
        for agent in self.agents:
            leaves = agent.layout.state
            integers = sum(len(leaf.low) for leaf in leaves if leaf.whole) + len(agent.layout.texts)
            reals = _numbers([leaf for leaf in leaves if not leaf.whole])
            if max(integers, len(reals)) > _MOST_KEYS or not all(_bounded(*number) for number in reals):
                return StateSpace(untiled=True)
            keys, tilings = keys + integers, [*tilings, *_tilings(reals)]
        return StateSpace(keys, tuple(tilings))


def _form(leaf: Leaf) -> ArrayForm:
    dtype = str(leaf.low.dtype) if leaf.whole else "float32"
    return ArrayForm(leaf.path, leaf.shape, dtype, dtype == "uint8" and bool((leaf.high == 255).all()))


_Numbers = list[tuple[Leaf, int]]


def _numbers(leaves: list[Leaf]) -> _Numbers:
    return [(leaf, at) for leaf in leaves for at in range(min(len(leaf.low), _MOST_KEYS + 1))]


def _bounded(leaf: Leaf, at: int) -> bool:
    return bool(-UNBOUNDED < leaf.low[at] < leaf.high[at] < UNBOUNDED)


def _bins(dimensions: int) -> int:
    """Coarser as they multiply, so that a state still has neighbours that have been seen."""
    return 8 if dimensions <= 3 else 4


def _tilings(reals: _Numbers) -> list[Tiling]:
    """A few values are tiled jointly, and many one by one."""
    groups = [reals] if 0 < len(reals) <= _MOST_JOINT else [[number] for number in reals]
    return [
        Tiling(
            tuple(leaf.low.item(at) for leaf, at in group),
            tuple(leaf.high.item(at) for leaf, at in group),
            (_bins(len(group)),) * len(group),
            Tiling.usual_tilings(len(group)),
        )
        for group in groups
    ]
