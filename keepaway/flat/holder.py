"""Stone, Sutton and Kuhlmann's task for Gymnasium: one step is one decision of the keeper with the ball."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import hamlang
from runtime.choices.environment import ChoiceEnv
from runtime.choices.recipe import Recipe


def benchmark(options: dict[str, Any]) -> Recipe:
    """The benchmark's game, but for these options of the domain."""
    program = hamlang.load(Path(__file__).with_name("holder.ham"))
    return Recipe(program, {f"domain.{name}": value for name, value in options.items()})


class Holder(ChoiceEnv):
    def __init__(self, render_mode: None = None, **options: Any) -> None:
        recipe = benchmark(options)
        game = recipe.set_up().environment
        super().__init__(recipe, actions=game.effectors, machine_state=False)
        self.max_steps = game.max_steps  # in cycles, so no episode has more decisions
