"""Where Python posts each step's observations and masks, so that sensors and `observe` need no Python."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from runtime.domains.driver import USE_SENSE_VALUE
from runtime.domains.kernel import Port
from runtime.domains.spaces import ACTIONS, OBS
from runtime.limits import EXACT
from runtime.native import Array, IntMatrix, Ints, RealMatrix, Rows, Struct, entry, reserve

TALLIES = ("masked_actions", "masks_in_info")


class SeatStatus:
    numbers: int  # in its observation
    first_action: int
    action_count: int
    present: bool  # in the latest observations
    active: bool  # it has joined, and has not finished


class Board(Struct):
    reals: RealMatrix  # [effector, number]
    integers: IntMatrix  # likewise; each number is in one of the two
    reads_integers: bool  # in the form of `Obs` that needs no Python
    masks: Annotated[NDArray[np.int8], Array(np.int8, 2)]  # [effector, flag], in the type that Gymnasium uses
    statuses: Rows[SeatStatus]
    key_places: Ints  # in `integers`, as if it were flat
    feature_places: Ints  # in `reals`
    active_sensor: int
    masked_actions: int  # how many have been sent
    masks_in_info: bool

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """No episode is resumed, so only the tallies outlast one."""
        return {name: np.asarray(getattr(self, name)) for name in TALLIES}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        for name in TALLIES:
            setattr(self, name, snapshot[name])


@entry
def sense(board: Board, port: Port, sensor: int) -> int:
    status = board.statuses[port.effector]
    if sensor == board.active_sensor:
        port.reading = status.active
    elif sensor == ACTIONS:
        reserve(port, "elements", status.action_count)
        count = 0
        for action in range(status.action_count):
            if board.masks[port.effector, action]:
                port.elements[count] = status.first_action + action
                count += 1
        return count
    else:
        at = 0 if sensor == OBS else int(port.arguments[0])
        if at >= status.numbers:  # Another agent's observation is longer.
            return USE_SENSE_VALUE
        if not board.reads_integers:
            port.reading = board.reals[port.effector, at]
        elif -EXACT < board.integers[port.effector, at] < EXACT:
            port.reading = board.integers[port.effector, at]
        else:
            return USE_SENSE_VALUE
    return 0


@entry
def observe(board: Board, port: Port) -> int:
    width = board.reals.shape[1]
    for at, place in enumerate(board.key_places):
        port.key[at] = board.integers[place // width, place % width]
    for effector in range(len(port.key) - len(board.key_places)):
        port.key[len(board.key_places) + effector] = board.statuses[effector].present
    for at, place in enumerate(board.feature_places):
        port.features[at] = board.reals[place // width, place % width]
    return 0
