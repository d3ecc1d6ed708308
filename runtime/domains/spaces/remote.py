"""A domain whose environment runs in someone else's loop. That loop posts on the board, and reads the actions off."""

from __future__ import annotations

import sys
from dataclasses import replace

from runtime.domains.contract import Environment
from runtime.domains.kernel import GOES_ON, Kernel, Port
from runtime.domains.spaces.environment import SpacesEnvironment
from runtime.domains.spaces.seats import Seating


class Remote(Environment):
    max_steps = sys.maxsize

    def __init__(self, real: SpacesEnvironment) -> None:
        self.vocabulary, self.state_space = real.vocabulary, real.state_space
        self.effectors, self.shares_reward = real.effectors, real.shares_reward
        self.table = Seating(real)

    def open(self) -> Kernel:
        return replace(self.table.kernel(_already_done, _already_done), close=lambda: None)


def _already_done(table: Seating, port: Port) -> int:
    return GOES_ON
