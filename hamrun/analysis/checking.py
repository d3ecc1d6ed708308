"""Checking a program without running it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import hamlang
from hamlang.checks.sight import blindness
from hamlang.errors import HamError, in_order
from runtime.domains.contract import Environment, StateSpace
from runtime.setup import Setup, set_up


def check(
    program: str | Path, *, learner: str | None = None, overrides: Mapping[str, object] | None = None
) -> tuple[HamError, ...]:
    """The program's warnings. If it has faults, raises one `HamError` that lists them all."""
    return warnings_of(set_up(hamlang.load(Path(program)), learner, overrides))


def warnings_of(setup: Setup) -> tuple[HamError, ...]:
    """The language's own, and those that need the domain and the learner too."""
    environment = setup.environment
    is_blind = has_no_state(environment) and environment.max_steps > 1 and setup.learner.needs.state
    found = [*setup.checked.warnings, *(blindness(setup.checked) if is_blind else ())]
    sensors = (*environment.vocabulary.sensors, *setup.checked.vocabulary.helpers)
    senses_reals = any(each.returns not in (int, bool) for each in sensors)
    if setup.learner.needs.state and (senses_reals or setup.checked.ranges):
        from hamlang.machine.forgetting import forgotten_choices  # A check on integers need not load these.
        from hamlang.machine.lowering import lower

        found += forgotten_choices(lower(setup.checked).values())
    if setup.checked.vocabulary.helpers:
        from hamrun.analysis.flattening import flattened_arrays

        found += flattened_arrays(setup)
    return in_order(found)


def has_no_state(environment: Environment) -> bool:
    return environment.state_space == StateSpace()


def as_warning(warning: HamError) -> str:
    return str(HamError(f"warning: {warning.message}", warning.place))
