"""What lies somewhere under an environment's wrappers: its step limits, and a method that gives masks.

Also the wrappers that a program puts on.
"""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral
from pkgutil import resolve_name
from typing import Any

from gymnasium import Wrapper
from gymnasium.wrappers import TimeLimit

from hamlang.values import Value, show
from runtime.domains.foreign import blaming
from runtime.domains.global_generators import fixed_chance
from runtime.domains.rewards import described
from runtime.options import OptionError

USUAL_MAX_STEPS = 10_000
"""For an environment that states no limit of its own."""
_OWN_LIMITS = ("max_cycles", "max_episode_steps", "_max_episode_steps", "max_steps")


def wrapping(wrappers: Value) -> Callable[[Any], Any]:
    """From the option: a function that puts these on an environment, the first innermost."""
    if not isinstance(wrappers, tuple):
        raise OptionError("wrappers", f'must be a list, as in wrappers=["module:Wrapper"], not {show(wrappers)}')
    listed = [each if isinstance(each, tuple) and each else (each,) for each in wrappers]
    found = [(name, _wrapper(name), arguments) for name, *arguments in listed]

    def wrap(env: Any) -> Any:
        for name, wrapper, arguments in found:
            given = layers(env)
            with blaming(f"the wrapper {name}"):
                env = wrapper(env, *arguments)
            if not hasattr(env, "step"):
                raise OptionError("wrappers", f"has {name}, which gave {described(env)} and not an environment")
            if any(hasattr(type(layer), "update_running_mean") for layer in layers(env)[: -len(given)]):
                reason = "whose running mean would start afresh whenever the run is played"
                raise OptionError("wrappers", f"has {name}, {reason}; leave it out, as hamrun scales for itself")
        return env

    return wrap


def _wrapper(name: Value) -> Callable[..., Any]:
    if not isinstance(name, str) or ":" not in name:
        forms = '"module:Wrapper", or a list of that and its further arguments'
        raise OptionError("wrappers", f"has {show(name)}, but each must be {forms}")
    with fixed_chance(), blaming(f"importing {name}"):
        try:
            return resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise OptionError("wrappers", f"has {name}, which cannot be imported: {error}") from error


def layers(env: Any) -> list[Any]:
    """The environment and all that it wraps, from the outside in. PettingZoo's wrappers have no common base class."""
    found: list[Any] = []
    while hasattr(env, "step") and not any(env is layer for layer in found):
        found.append(env)
        attributes = getattr(env, "__dict__", {})
        env = attributes.get("env", attributes.get("aec_env"))
    return found


def step_limit(env: Any) -> int:
    """The tightest `TimeLimit`, or else a limit that lets the environment reach its own."""
    stated = [layer._max_episode_steps for layer in _time_limits(env)]
    if limit := min(stated, default=getattr(getattr(env, "spec", None), "max_episode_steps", None)):
        return limit
    # These names are only a custom, so they may lengthen an episode but never shorten one.
    own = [getattr(layer, name, None) for layer in layers(env) for name in _OWN_LIMITS]
    return max([USUAL_MAX_STEPS, *(int(limit) for limit in own if isinstance(limit, Integral) and int(limit) < 2**63)])


def lift_limits(env: Any, steps: int) -> Callable[[], None]:
    """Raises each `TimeLimit` and `max_cycles` to so many steps, and returns a function that puts them back."""
    places = [(layer, "_max_episode_steps") for layer in _time_limits(env)]
    places += [(layer, "max_cycles") for layer in layers(env) if hasattr(env, "possible_agents")]
    limits = [(layer, name, getattr(layer, "__dict__", {}).get(name)) for layer, name in places]
    lower = [
        (layer, name, limit) for layer, name, limit in limits if isinstance(limit, Integral) and int(limit) < steps
    ]
    for layer, name, _ in lower:
        setattr(layer, name, steps)

    def put_back() -> None:
        for layer, name, limit in lower:
            setattr(layer, name, limit)

    return put_back


def mask_method(env: Any) -> Callable[..., Any] | None:
    """`action_masks`, as sb3-contrib names it. One under a wrapper that changes the actions is about other actions."""
    for layer in layers(env) if hasattr(env, "possible_agents") else _wrapped(env):
        member = getattr(type(layer), "action_masks", None) or getattr(layer, "__dict__", {}).get("action_masks")
        if callable(member) or isinstance(member, property):
            if _action_spaces(layer) != _action_spaces(env):
                return None
            return layer.action_masks if callable(member) else _reader(layer)
    return None


def _action_spaces(env: Any) -> list[Any]:
    return [*map(env.action_space, env.possible_agents)] if hasattr(env, "possible_agents") else [env.action_space]


def _wrapped(env: Any) -> list[Any]:
    """`layers`, as far as Gymnasium's wrappers go. Any other `env` attribute may be stepped at another pace."""
    return [env, *_wrapped(env.env)] if isinstance(env, Wrapper) else [env]


def _time_limits(env: Any) -> list[Any]:
    return [layer for layer in _wrapped(env) if isinstance(layer, TimeLimit)]


def _reader(layer: Any) -> Callable[[], Any]:
    return lambda: layer.action_masks
