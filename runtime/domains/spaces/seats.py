"""Python's side of the board: observations in, actions out. A step here must cost far less than an environment's."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from hamlang.values import Value
from runtime.domains.foreign import DomainError
from runtime.domains.kernel import IDLE, Kernel, Port
from runtime.domains.rewards import described
from runtime.domains.spaces import ACTIONS, board
from runtime.domains.spaces.environment import Agent, SpacesEnvironment
from runtime.domains.spaces.observations import MASK, Leaf, Misfit, Row
from runtime.domains.spaces.wrappers import lift_limits

AskMask = Callable[[Hashable], Any]
"""Gives an agent's mask, where neither its observation nor its info does."""


def masks_by_agent(all_masks: Callable[[], Any]) -> AskMask:
    def ask(agent: Hashable) -> Any:
        if not isinstance(masks := all_masks(), Mapping):
            raise DomainError(f"a team's action_masks must be a dict by agent, not {described(masks)}")
        return masks.get(agent)

    return ask


class Seat:
    """One agent's part of the board."""

    def __init__(self, table: Seating, effector: int, agent: Agent) -> None:
        self.table, self.effector, self.name = table, effector, agent.name
        self.layout, self.controls = agent.layout, agent.controls
        self.row = Row(table.reals[effector, : agent.layout.size], table.integers[effector, : agent.layout.size])
        self.mask = table.masks[effector, : agent.controls.mask_size]
        self.masked = False
        self.observation, self.info = agent.layout.blank(), None  # the last ones, as the environment gave them
        self._write = self.layout.writer(self.row)
        self._flags = self.mask.data
        self.by_number = table.environment.vocabulary.actions[0].parameters[0].kind is int
        self._first, self._count = int(self.controls.low[0]) if self.by_number else 0, len(self.mask)

    def show(self, observation: Any, info: Any, ask: AskMask | None) -> None:
        self.observation, self.info = observation, info
        self.write(observation)
        self.post_mask(observation, info, ask)

    def read(self, path: tuple[Value, ...]) -> Value:
        return self.layout.read(self.row, self.observation, path)

    def reader(self, path: tuple[Value, ...]) -> Callable[[], object]:
        """For a helper. One number is as the program would read it, and anything larger as the environment gave it."""
        node, at = self.layout.find(path)
        leaf = node if isinstance(node, Leaf) else None
        if leaf and (isinstance(at, int) or not leaf.shape):
            return partial(leaf.part_of(self.row).item, at if isinstance(at, int) else 0)
        keys, indices = (leaf.path, path[len(leaf.path) :]) if leaf else (path, ())

        def read() -> Any:
            part = self.observation
            for key in keys:  # `part_at`, whose call would be a tenth of a helper's
                part = part[key]
            if leaf is not None and (type(part) is not ndarray or part.shape != leaf.shape):
                part = np.asarray(part, leaf.dtype).reshape(leaf.shape)
            return part[indices] if indices else part

        return read

    def write(self, observation: Any) -> None:
        try:
            self._write(observation)
        except Misfit as misfit:
            raise self._fault(f"observation {misfit}") from misfit.__cause__

    def post_mask(self, observation: Any, info: Any, ask: AskMask | None) -> None:
        if type(info) is not dict and info is not None and not isinstance(info, Mapping):
            raise self._fault(f"info must be a dict, not {described(info)}")
        mask = observation[MASK] if self.layout.has_mask else info.get(MASK) if info else None
        in_info = mask is not None and not self.layout.has_mask
        if mask is None and ask and self._count:
            mask = ask(self.name)
        if mask is not None and self._count:
            plain = type(mask) is np.ndarray and mask.shape == (self._count,) and mask.itemsize == 1
            self.mask[...] = mask if plain else self.controls.flags(mask)
            if not self.masked:
                self.masked, self.table.masks_in_info = True, in_info
        elif self.masked:
            self.unmask()

    def unmask(self) -> None:
        self.mask[...], self.masked = True, False

    def action(self, port: Port) -> Any:
        """What to send to the environment."""
        if port.actions.item(self.effector) == IDLE:
            return self.controls.convert(self.controls.idle(self.mask))
        value: Value
        if self.by_number:
            value = int(port.action_arguments.item(self.effector, 0))
            if 0 <= (flag := value - self._first) < self._count:
                if not self._flags[flag]:
                    self.table.masked_actions += 1
                return value
        else:
            (value,) = port.action_values[self.effector]
        try:
            action = self.controls.convert(value)
        except DomainError as fault:
            fault.effector = self.effector
            raise
        if self.masked and self.controls.is_masked(action, self.mask):
            self.table.masked_actions += 1
        return action

    def _fault(self, problem: str) -> DomainError:
        whose = f"{self.name}'s" if self.table.environment.team else "the"
        return DomainError(f"{whose} {problem}")


class Seating(board.Board):
    """The board with its seats. `env` is the running environment, unless the user's own loop has that."""

    def __init__(self, environment: SpacesEnvironment, env: Any = None) -> None:
        agents, space = environment.agents, environment.state_space
        width = max(1, *(agent.layout.size for agent in agents))
        keys, features = (
            [
                effector * width + at
                for effector, agent in enumerate(() if space.untiled else agents)
                for leaf in agent.layout.state
                if leaf.whole == whole
                for at in range(leaf.start, leaf.end)
            ]
            for whole in (True, False)
        )
        if not space.untiled:
            keys += [effector * width + at for effector, agent in enumerate(agents) for _, at in agent.layout.texts]
        super().__init__(
            reals=np.zeros((len(agents), width)),
            integers=np.zeros((len(agents), width), np.int64),
            reads_integers=agents[0].layout.number_kind is int,
            masks=np.ones((len(agents), max(agent.controls.mask_size for agent in agents)), np.int8),
            key_places=keys,
            feature_places=features,
            active_sensor=len(environment.vocabulary.sensors) - 1 if environment.team else -1,
        )
        self.grow("statuses", len(agents))
        for effector, agent in enumerate(agents):
            controls = agent.controls
            self.statuses[effector] = (
                agent.layout.size,
                controls.low[0] if controls.discrete else 0,
                controls.mask_size,
                True,
                True,
            )
        self.environment, self.env = environment, env
        self._put_back = lift_limits(env, environment.max_steps if environment.overrides_limits else 0)
        self.seats = [Seat(self, effector, agent) for effector, agent in enumerate(agents)]
        self.active = self.seats
        self._status_flags = [vars(self)["statuses"].view(np.ndarray)[name] for name in ("present", "active")]
        self.effector_of = {seat.name: seat.effector for seat in self.seats}

    def clear(self) -> None:
        """Forgets a team's last episode, which an agent that joins late would otherwise still show."""
        self.reals[...] = self.integers[...] = 0
        for seat in self.seats:
            seat.observation, seat.info = seat.layout.blank(), None
            seat.unmask()

    def show_tuple(self, observations: Any, info: Any, ask: AskMask | None) -> None:
        """For a team whose observations come in the order of its effectors. They share one info."""
        infos = dict.fromkeys(self.effector_of, info)
        if isinstance(info, Mapping) and info.get(MASK) is not None:
            infos = {name: {**info, MASK: mask} for name, mask in self._by_name(info[MASK], "action mask").items()}
        self.show_team(self._by_name(observations, "observation"), infos, self.effector_of, ask)

    def masks_in_order(self, all_masks: Callable[[], Any]) -> AskMask:
        """For one step of such a team."""
        return masks_by_agent(cache(lambda: self._by_name(all_masks(), "action mask")))

    def _by_name(self, parts: Any, what: str) -> dict[Hashable, Any]:
        count, is_listed = len(self.seats), isinstance(parts, tuple | list) or np.ndim(parts) > 0
        if not is_listed or len(parts) != count:
            raise DomainError(f"a team of {count} needs a tuple with an {what} for each, not {described(parts)}")
        return dict(zip(self.effector_of, parts, strict=True))

    def show_team(
        self, observations: Mapping[Hashable, Any], infos: Any, active: Collection[Hashable], ask: AskMask | None
    ) -> None:
        """An agent that is missing keeps its last observation."""
        if strangers := [name for name in active if name not in self.effector_of]:
            raise DomainError(f"the agent {strangers[0]!r} has joined, but possible_agents does not list it")
        present_flags, active_flags = self._status_flags
        self.active = [seat for seat in self.seats if seat.name in active]
        for seat in self.seats:
            present = present_flags[seat.effector] = seat.name in observations
            active_flags[seat.effector] = seat.name in active
            if present:
                seat.show(
                    observations[seat.name],
                    infos.get(seat.name) if infos else None,
                    ask if seat.name in active else None,
                )
            if seat.masked and not (present and seat.mask.any()):
                seat.unmask()  # Its thread may be running still, and must have something to choose from.

    def joint_action(self, port: Port) -> dict[Hashable, Any]:
        return {seat.name: seat.action(port) for seat in self.active}

    def kernel(self, reset: Callable[[Any, Port], int], step: Callable[[Any, Port], int]) -> Kernel:
        functions = reset, step, board.observe, board.sense, self._sense_value
        return Kernel(
            self,
            *functions,
            False,
            self._close,
            self._notes,
            board.TALLIES,
            observation=self._arrays,
            reader=self._reader,
            percept=self._percept,
        )

    def _arrays(self, effector: int) -> list[NDArray[Any]]:
        seat = self.seats[effector]
        return [leaf.part_of(seat.row) for leaf in seat.layout.state]

    def _sense_value(self, sensor: int, effector: int, arguments: tuple[Value, ...]) -> Value:
        seat = self.seats[effector]
        return seat.controls.listing(seat.mask) if sensor == ACTIONS else seat.read(arguments)

    def _reader(self, sensor: int, effector: int, arguments: tuple[Value, ...]) -> Callable[[], object]:
        if sensor == ACTIONS:
            return partial(self._sense_value, sensor, effector, arguments)
        return self.seats[effector].reader(arguments)

    def _percept(self, effector: int) -> tuple[Any, Any] | None:
        seat = self.seats[effector]
        return (seat.observation, seat.info or {}) if self._status_flags[0][effector] else None

    def _close(self) -> None:
        self._put_back()
        self.environment.release(self.env)

    def _notes(self) -> list[str]:
        note = f"masked actions: {self.masked_actions:,} were sent to the environment; Actions() lists the others"
        return [note] if self.masked_actions else []
