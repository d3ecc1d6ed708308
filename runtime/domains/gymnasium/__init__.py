"""Any Gymnasium environment as a domain."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

from hamlang.errors import HamError
from runtime.domains.foreign import needing_extra
from runtime.options import OptionError

with needing_extra("gymnasium", "gymnasium"):
    import gymnasium

    from runtime.domains.spaces.environment import SpacesEnvironment

if TYPE_CHECKING:
    from runtime.domains.gymnasium.table import Table
    from runtime.domains.kernel import Kernel


class Gymnasium(SpacesEnvironment):
    in_tuples = True
    source_option = "id"

    def __init__(
        self,
        supplied: Any = None,
        /,
        id: str | None = None,
        max_steps: int | None = None,
        wrappers: Any = (),
        team: bool | None = None,
        **options: Any,
    ) -> None:
        self.supplied, self._team_option = supplied is not None, team
        if supplied is None:
            if id is None:
                raise OptionError("id", 'is needed, as in id="FrozenLake-v1", unless Python supplies env=')
            supplied = partial(_make, id)
        super().__init__(supplied, id or "the environment", max_steps, wrappers, options)
        self.shares_reward = self.team

    def spaces_of(self, env: Any) -> list[tuple[Hashable, gymnasium.Space[Any], gymnasium.Space[Any]]]:
        if not isinstance(env, gymnasium.Env):
            raise HamError(f"the domain gymnasium takes a gymnasium.Env, not {type(env).__name__}")
        seen, taken = env.observation_space, env.action_space
        pairs = []
        if isinstance(seen, gymnasium.spaces.Tuple) and isinstance(taken, gymnasium.spaces.Tuple):
            pairs = list(zip(seen, taken, strict=True)) if len(seen) == len(taken) else []
        if self._team_option and not pairs:
            raise OptionError("team", "needs observation and action spaces that are Tuples of equal length")
        self.team = bool(pairs) and self._team_option is not False
        return [(f"agent {at}", *pair) for at, pair in enumerate(pairs)] if self.team else [("agent", seen, taken)]

    def open(self) -> Kernel:
        from runtime.domains.gymnasium.stepping import kernel
        from runtime.domains.gymnasium.team import team_kernel

        return team_kernel(self) if self.team else kernel(self)

    def transitions(self) -> Table:
        from runtime.domains.gymnasium.table import Table

        with self.sample() as env:
            return Table(self, env)


def _make(id: str, **options: Any) -> gymnasium.Env[Any, Any]:
    try:
        return gymnasium.make(id, **options)
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise OptionError("id", f"cannot be made: {error}") from error
