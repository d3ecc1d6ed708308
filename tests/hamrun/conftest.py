import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import hamrun
from hamrun.cli import main

TAXI = hamrun.shipped_programs()["taxi"]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """An empty working folder, but for taxi.ham."""
    shutil.copy(TAXI, tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Runs a command line in this process, and insists on its exit status."""

    def run(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def trained():
    return hamrun.train(TAXI, episodes=300, seed=1)


@pytest.fixture
def folder(trained):
    """The trained run, saved as `run`."""
    return trained.save(Path("run")).path


@pytest.fixture
def contents():
    """Every file under a folder, with its bytes."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }
