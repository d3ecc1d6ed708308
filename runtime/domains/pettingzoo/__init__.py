"""Any PettingZoo parallel environment as a domain, with one effector for each of its possible agents."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hamlang.errors import HamError
from runtime.domains.foreign import blaming, needing_extra
from runtime.domains.global_generators import fixed_chance
from runtime.options import OptionError

with needing_extra("pettingzoo", "pettingzoo", "gymnasium"):
    import gymnasium
    import pettingzoo

    from runtime.domains.spaces.environment import SpacesEnvironment

if TYPE_CHECKING:
    from runtime.domains.kernel import Kernel


class PettingZoo(SpacesEnvironment):
    team = True
    source_option = "env"
    shares_reward = True

    def __init__(
        self,
        supplied: Any = None,
        /,
        env: str | None = None,
        max_steps: int | None = None,
        wrappers: Any = (),
        **options: Any,
    ) -> None:
        self.supplied = supplied is not None
        super().__init__(
            supplied if self.supplied else _factory_in(env), env or "the environment", max_steps, wrappers, options
        )

    def spaces_of(self, env: Any) -> list[tuple[Hashable, gymnasium.Space[Any], gymnasium.Space[Any]]]:
        if isinstance(env, pettingzoo.AECEnv):
            raise HamError(f"{self.name} takes turns; the domain pettingzoo needs a parallel environment")
        if not len(getattr(env, "possible_agents", ())):
            raise HamError(f"{self.name} must list all of its agents in possible_agents: each becomes an effector")
        return [(agent, env.observation_space(agent), env.action_space(agent)) for agent in env.possible_agents]

    def open(self) -> Kernel:
        from runtime.domains.pettingzoo.stepping import Episode

        return replace(Episode(self).kernel(Episode.reset, Episode.step), may_draw_globally=True)


def _factory_in(name: str | None) -> Any:
    if not name:
        raise OptionError("env", 'is needed, as in env="mpe2.simple_v3", unless Python supplies env=')
    if "-" in name or "/" in name:  # No module has such a name, but an id in PettingZoo's registry does.
        if not hasattr(pettingzoo, "make"):
            advice = "name a module, or upgrade with pip install 'hamrun[pettingzoo]'"
            raise OptionError("env", f"is an id, but PettingZoo {pettingzoo.__version__} has no registry: {advice}")
        return partial(pettingzoo.make, "parallel", name)
    with fixed_chance(), blaming(f"importing {name}"):
        try:
            with needing_extra("pettingzoo", "mpe2"):
                module = import_module(name)
        except ModuleNotFoundError as error:
            raise OptionError("env", f"cannot be imported: {error}") from error
        if not hasattr(module, "parallel_env"):
            raise OptionError("env", f"must be a module with a function parallel_env, and {name} has none")
        return module.parallel_env
