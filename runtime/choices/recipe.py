"""What an environment of choices is made from. Unlike a session, it can be pickled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from hamlang import syntax
from runtime.files.inventory import Inventory
from runtime.setup import Setup, set_up


@dataclass(frozen=True)
class Recipe:
    program: syntax.Program
    overrides: Mapping[str, object]
    env: object = None
    inventory: Inventory | None = None  # so that a copy gets the same files, in whatever folder it is opened

    def set_up(self) -> Setup:
        return set_up(self.program, overrides=self.overrides, env=self.env, trained=self.inventory, opens_learner=False)
