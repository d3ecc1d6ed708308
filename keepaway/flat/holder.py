"""Stone, Sutton and Kuhlmann's task for Gymnasium: one step is one decision of the keeper with the ball."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import hamlang
from runtime.choices.environment import ChoiceEnv
from runtime.setup import Setup, set_up


def benchmark_setup(options: dict[str, Any]) -> Setup:
    """The benchmark's game, but for these options of the domain."""
    program = hamlang.load(Path(__file__).with_name("holder.ham"))
    return set_up(program, overrides={f"domain.{name}": value for name, value in options.items()})


class Holder(ChoiceEnv):
    def __init__(self, render_mode: None = None, **options: Any) -> None:
        setup = benchmark_setup(options)
        super().__init__(setup, actions=setup.environment.effectors, machine_state=False)
