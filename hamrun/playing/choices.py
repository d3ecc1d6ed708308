"""A program as a Gymnasium environment, so that any learner can fill in its choices."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import hamlang
from runtime.choices.recipe import Recipe
from runtime.domains.foreign import needing_extra

if TYPE_CHECKING:
    from runtime.choices.environment import ChoiceEnv


def choice_env(
    program: str | Path,
    *,
    overrides: Mapping[str, object] | None = None,
    env: object = None,
    actions: int | None = None,
    gamma: float = 1.0,
) -> ChoiceEnv:
    """An environment whose steps are the program's choices. Each pays the reward up to the next, discounted by `gamma`.

    `actions` is the size of the action space, for a program that chooses from long lists that it makes as it runs.
    """
    with needing_extra("gymnasium", "gymnasium"):
        from runtime.choices.environment import ChoiceEnv

    return ChoiceEnv(Recipe(hamlang.load(Path(program)), dict(overrides or {}), env), actions, gamma)
