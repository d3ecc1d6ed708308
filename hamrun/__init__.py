"""Reinforcement learning with partial programs: write what you know, and learn the rest.

Each name is imported when it is first used, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hamlang.errors import HamError as HamError
    from hamrun.checking import check as check
    from hamrun.evaluation import Evaluation as Evaluation
    from hamrun.evaluation import evaluate as evaluate
    from hamrun.interrupts import Interrupted as Interrupted
    from hamrun.run import Run as Run
    from hamrun.run import load as load
    from hamrun.shipped import copy_programs as copy_programs
    from hamrun.shipped import shipped_programs as shipped_programs
    from hamrun.solving import Solution as Solution
    from hamrun.solving import solve as solve
    from hamrun.training import train as train
    from runtime.domains.python import Domain as Domain
    from runtime.domains.python import action as action
    from runtime.domains.python import sensor as sensor

_HOMES = {
    "Domain": "runtime.domains.python",
    "Evaluation": "hamrun.evaluation",
    "HamError": "hamlang.errors",
    "Interrupted": "hamrun.interrupts",
    "Run": "hamrun.run",
    "action": "runtime.domains.python",
    "Solution": "hamrun.solving",
    "check": "hamrun.checking",
    "copy_programs": "hamrun.shipped",
    "evaluate": "hamrun.evaluation",
    "load": "hamrun.run",
    "sensor": "runtime.domains.python",
    "shipped_programs": "hamrun.shipped",
    "solve": "hamrun.solving",
    "train": "hamrun.training",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'hamrun' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(_HOMES)
