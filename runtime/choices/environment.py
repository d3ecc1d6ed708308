"""The environment itself: Gymnasium's API over a program's turns, and copies of it."""

from __future__ import annotations

import copy
import secrets
from dataclasses import replace
from functools import partial
from typing import Any, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from hamlang.errors import HamError
from runtime.choices.encoding import read_action
from runtime.choices.recipe import Recipe
from runtime.choices.turns import LARGEST, Observation, Turns
from runtime.domains.contract import Environment
from runtime.domains.driver import Bookmark
from runtime.options import require_range
from runtime.setup import require_count


class ChoiceEnv(gymnasium.Env[Observation, int]):
    """A running engine cannot be copied, so a copy builds its own, and plays the episode so far again."""

    def __init__(
        self, recipe: Recipe, actions: int | None = None, gamma: float = 1.0, machine_state: bool = True
    ) -> None:
        require_range("gamma", gamma, 0, 1)
        require_count("actions", 1 if actions is None else actions)
        self._recipe, self._options = recipe, (actions, gamma, machine_state)
        self._start: Bookmark | None = None  # of this episode; None until the first one
        self._actions: list[int] = []  # since then
        self._return, self._closed = 0.0, False
        self._open()
        self.observation_space = gymnasium.spaces.Box(-LARGEST, LARGEST, self._turns.observation.shape, np.float32)
        self.action_space = gymnasium.spaces.Discrete(self._turns.numbers.count)  # type: ignore[assignment]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Runs to the first choice. Any reward on the way is paid with the first step."""
        super().reset(seed=seed)
        if self._closed:
            self._start = self._start and self._turns.session.driver.bookmark()
            self._open()
        driver = self._turns.session.driver
        if seed is not None or self._start is None:  # Not before now, or copies of a new one would all play alike.
            driver.rewind(secrets.randbits(63) if seed is None else seed)
        self._start, self._actions, self._return = driver.bookmark(), [], 0.0
        return self._turns.reset()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """A masked action stands for one of those allowed, and `info["replaced"]` says so."""
        if self._turns.runner is None:
            raise gymnasium.error.ResetNeeded("the episode is over or has not begun: call reset()")
        if (number := read_action(action, self._turns.numbers.count)) is None:
            raise HamError(f"the action {action} is outside {self.action_space}")
        self._actions.append(number)
        result = self._turns.step(number)
        self._return += result[1]
        return result

    def action_masks(self) -> NDArray[np.bool_]:
        """The present mask, under the name that sb3-contrib looks for."""
        return self._turns.mask()

    def close(self) -> None:
        if not self._closed:
            self._closed, self._turns.runner = True, None
            with self._turns.folder:
                self._turns.session.close()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        turns = state.pop("_turns")
        require_copyable(environment := turns.session.environment)
        borrowed = getattr(environment, "borrowed", None)  # The user's function would lend that to both.
        env = self._recipe.env if borrowed is None else partial(_lend, borrowed)
        state["_recipe"] = replace(self._recipe, env=env, inventory=turns.folder.inventory())
        if turns.runner is None:
            return state | {"_start": self._start and turns.session.driver.bookmark(), "sight": None}
        return state | {"sight": self._sight()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        sight = vars(self).pop("sight")
        self._open()
        if sight is not None:
            self._replay()
            if self._sight() != sight:
                self.close()
                reason = "its domain did not play the episode again alike, from the same seed and actions"
                raise HamError(f"this environment can be copied only between episodes: {reason}")

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def _open(self) -> None:
        setup = self._recipe.set_up()
        with setup.folder:
            self._turns, self._closed = Turns(setup, *self._options), False
        if self._start:
            self._turns.session.driver.go_to(self._start)

    def _replay(self) -> None:
        turns, host = self._turns, self._turns.session.host
        output, host.output_line = host.output_line, lambda line: None
        turns.reset()
        self._return = 0.0
        for action in self._actions:
            if turns.runner is not None:
                self._return += turns.step(action)[1]
        host.output_line = output

    def _sight(self) -> tuple[object, ...]:
        return self._turns.runner, self._turns.observation.tobytes(), self._turns.mask().tobytes(), self._return


def _lend(env: object, /, **options: object) -> object:
    return env


def require_copyable(environment: Environment) -> None:
    if environment.exclusive:
        raise HamError(f"this environment cannot be copied: {environment.exclusive}")
