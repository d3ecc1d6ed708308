"""Installs examples/plugin with pip, into a folder of its own, and uses it as its author would."""

import json
import os
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "plugin"


def test_the_example_installs_learns_and_keeps_the_contract(tmp_path):
    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-m", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    python("pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site", EXAMPLE)
    python("hamrun", "train", EXAMPLE / "cliff.ham", "--out", "run")
    # The best is four runs to the edge and four walks, or a walk, four runs past its start, and three walks.
    assert json.loads(python("hamrun", "eval", "run", "--json"))["mean_return"] == -8
    tests = tmp_path / "test_cliff.py"
    tests.write_bytes((EXAMPLE / tests.name).read_bytes())
    assert "8 passed" in python("pytest", "-q", tests)
