import subprocess
import sys

GREEDY = """
from runtime.native import Ints, Struct, entry, reserve

class Store(Struct):
    numbers: Ints

@entry
def fill(store: Store, length: int) -> int:
    reserve(store, "numbers", length)
    return len(store.numbers)

print(fill(Store(), 100))
print(fill(Store(), 2**58))
"""


def test_compiled_code_never_goes_on_after_memory_has_run_out(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    (tmp_path / "greedy.py").write_text(GREEDY)
    ended = subprocess.run([sys.executable, "-u", tmp_path / "greedy.py"], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (1, "100\n")
    assert ended.stderr.startswith("out of memory")
