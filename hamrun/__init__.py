"""Reinforcement learning with partial programs: write what you know, and learn the rest.

Each name is imported when it is first used, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hamlang.errors import HamError as HamError
    from hamrun.analysis.checking import check as check
    from hamrun.analysis.plotting import plot as plot
    from hamrun.analysis.solving import Solution as Solution
    from hamrun.analysis.solving import solve as solve
    from hamrun.playing.choices import choice_env as choice_env
    from hamrun.playing.controller import Controller as Controller
    from hamrun.playing.controller import ProgramReturned as ProgramReturned
    from hamrun.playing.evaluation import Evaluation as Evaluation
    from hamrun.playing.evaluation import evaluate as evaluate
    from hamrun.playing.interrupts import Interrupted as Interrupted
    from hamrun.replays.replaying import explain as explain
    from hamrun.replays.replaying import watch as watch
    from hamrun.run import Run as Run
    from hamrun.run import load as load
    from hamrun.shipped import copy_programs as copy_programs
    from hamrun.shipped import shipped_programs as shipped_programs
    from hamrun.studies.comparing import compare as compare
    from hamrun.training.loop import train as train
    from runtime.domains.conformance import DomainTests as DomainTests
    from runtime.domains.python import Domain as Domain
    from runtime.domains.python import action as action
    from runtime.domains.python import sensor as sensor
    from runtime.helpers import Observer as Observer
    from runtime.learners.contract import Diverged as Diverged

_HOMES = {
    "Controller": "hamrun.playing.controller",
    "Diverged": "runtime.learners.contract",
    "Domain": "runtime.domains.python",
    "DomainTests": "runtime.domains.conformance",
    "Evaluation": "hamrun.playing.evaluation",
    "HamError": "hamlang.errors",
    "Interrupted": "hamrun.playing.interrupts",
    "Observer": "runtime.helpers",
    "ProgramReturned": "hamrun.playing.controller",
    "Run": "hamrun.run",
    "Solution": "hamrun.analysis.solving",
    "action": "runtime.domains.python",
    "check": "hamrun.analysis.checking",
    "choice_env": "hamrun.playing.choices",
    "compare": "hamrun.studies.comparing",
    "copy_programs": "hamrun.shipped",
    "evaluate": "hamrun.playing.evaluation",
    "explain": "hamrun.replays.replaying",
    "load": "hamrun.run",
    "plot": "hamrun.analysis.plotting",
    "sensor": "runtime.domains.python",
    "shipped_programs": "hamrun.shipped",
    "solve": "hamrun.analysis.solving",
    "train": "hamrun.training.loop",
    "watch": "hamrun.replays.replaying",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'hamrun' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(_HOMES)
