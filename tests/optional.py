"""Tests of torch modules are skipped without torch, unless the environment insists on them, as `.ci/run` does."""

import os
from importlib import import_module

import pytest


def need_torch():
    return import_module("torch") if os.environ.get("HAMRUN_REQUIRE_TORCH") else pytest.importorskip("torch")
