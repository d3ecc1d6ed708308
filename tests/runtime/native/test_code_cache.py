"""The cache of machine code, through processes that each compile one small function."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from runtime.native.code_cache import UNUSED_DAYS

FILES = {
    "constants.py": "ANSWER = 1\n",
    "helper.py": "from plugin.constants import ANSWER\nfrom runtime.native import compiled\n"
    "@compiled\ndef answer(): return ANSWER\n",
    "__init__.py": "",
    "__main__.py": "import logging\nfrom plugin.entries import ask\n"
    "logging.getLogger('hamrun').setLevel('INFO')\nlogging.basicConfig()\nprint(ask())\n",
    "entries.py": "from plugin.helper import answer\nfrom runtime.native import entry\n"
    "@entry\ndef ask() -> int: return answer()\n",
}


@pytest.fixture
def start(tmp_path):
    (tmp_path / "plugin").mkdir()
    for name, text in FILES.items():
        (tmp_path / "plugin" / name).write_text(text)

    def start(cache=tmp_path / "cache é"):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-Bm", "plugin"], cwd=tmp_path, env=settings, **pipes)

    return start


def outcome(process):
    """What it answered, and whether it compiled."""
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return int(output), "compiling plugin" in errors


def test_processes_that_start_together_leave_code_for_the_next(start):
    assert [outcome(process)[0] for process in [start() for _ in range(3)]] == [1, 1, 1]
    assert outcome(start()) == (1, False)


def test_an_upgrade_that_keeps_sizes_and_dates_compiles_anew_and_prunes(start, tmp_path):
    assert outcome(start()) == (1, True)
    (old,) = (tmp_path / "cache é" / "hamrun").glob("*/")
    recent, foreign = old.with_name(f"other-{'0' * 16}"), old.with_name("notes")
    for folder, days in ((old, UNUSED_DAYS + 1), (foreign, UNUSED_DAYS + 1), (recent, UNUSED_DAYS - 1)):
        folder.mkdir(exist_ok=True)
        os.utime(folder, (time.time() - days * 24 * 3600,) * 2)
    constants = tmp_path / "plugin" / "constants.py"
    dates = constants.stat()
    constants.write_text("ANSWER = 2\n")
    os.utime(constants, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert outcome(start()) == (2, True)
    assert [folder.exists() for folder in (old, recent, foreign)] == [False, True, True]


def test_with_nowhere_to_keep_it_nothing_is_written_beside_the_code(start, tmp_path):
    output, errors = start(Path(__file__) / "not a folder").communicate()
    assert output == "1\n"
    assert "set NUMBA_CACHE_DIR" in errors
    assert sorted(path.name for path in tmp_path.rglob("*")) == sorted(["plugin", *FILES])


@pytest.mark.parametrize(
    ("use", "file", "old"),
    [
        ("from other.rules import rule\ndef answer(): return rule()", "rules.py", "return 1"),
        ("import os, other.rules\ndef answer(): return other.rules.rule()", "rules.py", "return 1"),
        (
            "try:\n    from other.sizes import SIZE\nexcept ImportError: pass\ndef answer(): return SIZE",
            "size.txt",
            "1",
        ),
    ],
    ids=["a function", "through its module", "a constant from a file"],
)
def test_a_change_in_another_package_compiles_anew(start, tmp_path, use, file, old):
    other = tmp_path / "other"
    other.mkdir()
    (other / "rules.py").write_text("import numba\n@numba.njit\ndef rule(): return 1\n")
    (other / "sizes.py").write_text("SIZE = int(open('other/size.txt').read())\n")
    (other / "size.txt").write_text("1")
    helper = use.replace("def ", "from runtime.native import compiled\n@compiled\ndef ")
    (tmp_path / "plugin" / "helper.py").write_text(helper)
    assert outcome(start()) == (1, True)
    assert outcome(start()) == (1, False)
    (other / file).write_text((other / file).read_text().replace(old, old.replace("1", "2")))
    assert outcome(start()) == (2, True)
