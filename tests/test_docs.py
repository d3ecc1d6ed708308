"""Runs the examples in the README and docs/. A page's blocks run in order, in one folder that holds programs/.

- A `ham` block is checked and trained. A first line such as `# lift.ham` names its file for the blocks after it, and
  a block with no `domain` line is only saved, to be imported.
- A `python` block is executed. With a first line such as `# shop.py`, it is saved under that name too.
- In a `console` block, each line `$ hamrun ...` must succeed, up to any pipe.

Examples that name rcssserver or sb3_contrib need those, and are left out. The page on torch is skipped without it.
"""

import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import pytest
from click.testing import CliRunner

import hamrun
from hamrun.cli import main
from hamrun.playing.player import Player
from runtime.setup import Budget
from tests.optional import need_torch

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture
def short_budgets(monkeypatch):
    slices = Player.slices

    def short_slices(player, budget, progress=None):
        return slices(
            player, Budget(budget.episodes and min(budget.episodes, 5), budget.steps and min(budget.steps, 300))
        )

    monkeypatch.setattr(Player, "slices", short_slices)


def run_ham(text):
    named = re.match(r"# (\S+\.ham)\b", text)
    path = Path(named[1] if named else "example.ham")
    path.write_text(text, encoding="utf-8")
    if re.search(r"^domain ", text, re.MULTILINE) or not named:
        assert hamrun.check(path) == ()
        if "rcssserver" not in text:
            assert hamrun.train(path, steps=50).steps == 50


def run_console(text):
    for line in re.findall(r"^(?:\$ )?hamrun (.*)", text, re.MULTILINE):
        if "rcssserver" not in line:
            arguments = takewhile(lambda word: word not in ("|", ">"), shlex.split(line, comments=True))
            result = CliRunner().invoke(main, list(arguments), catch_exceptions=False)
            assert result.exit_code == 0, f"hamrun {line}\n{result.output}"


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch, short_budgets):
    if page.name == "torch.md":
        need_torch()
    shutil.copytree(ROOT / "programs", tmp_path / "programs")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, text in blocks(page):
        if language == "ham":
            run_ham(text)
        elif language == "console":
            run_console(text)
        elif language == "python" and not re.search("rcssserver|sb3_contrib", text):
            if named := re.match(r"# (\S+\.py)\b", text):
                Path(named[1]).write_text(text, encoding="utf-8")
            exec(compile(text, page.name, "exec"), namespace)


@each_page
def test_links_lead_to_files(page):
    prose = re.sub(r"`+[^`]*`+", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_ci_runs_the_readmes_test_command():
    [command] = [text for language, text in blocks(ROOT / "README.md") if language == "sh" and "pytest" in text]
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
