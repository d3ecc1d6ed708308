"""A run's program and learned choices, acting in a Gymnasium or PettingZoo loop that the user owns."""

from __future__ import annotations

import logging
from collections.abc import Collection, Hashable, Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from hamlang.errors import HamError
from hamrun.playing.policies import SELECTED, frozen_policy
from hamrun.playing.selection import policy_name
from hamrun.storage.record import Record
from runtime.domains.driver import Driver
from runtime.native.random import Stream
from runtime.session import Session
from runtime.setup import require_count

if TYPE_CHECKING:
    from runtime.domains.spaces.seats import AskMask

logger = logging.getLogger("hamrun")


class Controller:
    """Given the same observations and seed, it acts as `evaluate` does. It learns nothing, and ends no episode."""

    def __init__(self, record: Record, seed: int = 0, policy: str = SELECTED) -> None:
        require_count("seed", seed, least=0)
        setup = record.set_up()
        if not hasattr(setup.environment, "source_option"):
            domain = record.settings.domain
            raise HamError(f"a controller needs the domain gymnasium or pettingzoo, and this run's is {domain}")
        from runtime.domains.spaces.remote import Remote  # needs Gymnasium, as those two do

        remote = Remote(setup.environment)  # type: ignore[arg-type]
        self._table = remote.table
        played = frozen_policy(record, setup, policy_name(record, policy))
        # Helpers and torch modules may import or read more as they run. Entering costs more than a step without them.
        has_python = setup.checked.vocabulary.helpers or getattr(setup.learner, "blueprint", None)
        self._folder = setup.folder if has_python else nullcontext()
        driver = Driver(remote, Stream.seeded(seed, True, 0))  # It leaves the global generators to the user's loop.
        learner, saved = played.setup.learner, played.saved
        with self._folder:
            self._session = Session(
                setup.checked, remote, learner, seed, saved=saved, frozen=True, play=played.play, driver=driver
            )
        self._masks_in_info = self._misses_info = bool(
            record.snapshot and record.snapshot.learned.index["tallies"].get("masks_in_info")
        )
        self.reset()

    def reset(self) -> None:
        """Starts the program again at `Top`. Call it whenever the environment is reset."""
        self._session.drop_episode()
        self._table.clear()
        self._begun = self._returned = False

    def act(
        self, observation: Any, info: Any = None, agents: Collection[Hashable] | None = None, action_masks: Any = None
    ) -> Any:
        """The action for `env.step`. For PettingZoo, a dict for `agents`, which are by default all those observed.

        A Gymnasium team takes a tuple of observations, and gives a tuple of actions.

        `action_masks` is what the environment's method of that name returns, if it has one.
        """
        table, session = self._table, self._session
        ask = self._asking(action_masks)
        if info is None and action_masks is None and self._misses_info:
            self._misses_info = False
            logger.warning("this environment gives action masks in info, but act() got no info: none is obeyed")
        if not table.environment.team:
            table.seats[0].show(observation, info, ask)
        elif table.environment.in_tuples:
            table.show_tuple(observation, info, ask)
        else:
            for name, part in ("observations", observation), ("infos", {} if info is None else info):
                if not isinstance(part, Mapping):
                    raise HamError(f"act() takes a dict of {name} by agent, not a {type(part).__name__}")
            active = [name for name in table.effector_of if name in observation] if agents is None else agents
            table.show_team(observation, info, active, ask)
        if not self._returned:
            episodes, begun, self._begun = session.episodes, self._begun, False
            with self._folder:
                session.run(episodes + 1, session.steps + begun)
            self._begun, self._returned = True, session.episodes > episodes
        if self._returned:
            raise ProgramReturned("Top has returned, so the program has no more actions; call reset() to start again")
        try:
            actions = table.joint_action(session.driver.port)
        except HamError as fault:
            raise session.located(fault) from None
        if not table.environment.team:
            return actions[table.seats[0].name]
        return tuple(actions.values()) if table.environment.in_tuples else actions

    def _asking(self, masks: Any) -> AskMask | None:
        environment = self._table.environment
        if masks is None:
            return _demand_masks if environment.has_mask_method and not self._masks_in_info else None
        if environment.team and environment.in_tuples:
            return self._table.masks_in_order(lambda: masks)
        from runtime.domains.spaces.seats import masks_by_agent

        return masks_by_agent(lambda: masks) if environment.team else lambda agent: masks


def _demand_masks(agent: Hashable) -> None:
    raise HamError("this environment gives its masks by a method: call act(..., action_masks=env.action_masks())")


class ProgramReturned(HamError):
    """`Top` returned before the environment ended the episode. In training and `evaluate`, that ends it."""
