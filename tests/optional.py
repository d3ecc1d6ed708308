"""Tests of torch modules are skipped without torch, unless the environment insists on them, as `.ci/run` does."""

import os
from importlib import import_module
from importlib.util import find_spec

import pytest

import hamrun


def need_torch():
    return import_module("torch") if os.environ.get("HAMRUN_REQUIRE_TORCH") else pytest.importorskip("torch")


def usable_programs():
    """The shipped ones. The lander needs Box2D, which some machines have no wheel of."""
    return {name: path for name, path in hamrun.shipped_programs().items() if name != "lander" or find_spec("Box2D")}
