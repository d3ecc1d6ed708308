import subprocess
import sys

import pytest

from runtime.native import Ints, Struct, entry, reserve
from runtime.native.random import Stream, uniform
from tests.copying import each_way_to_copy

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


class Tally(Struct):
    random: Stream
    counts: Ints
    total: float


@entry
def count(tally: Tally, length: int) -> int:
    reserve(tally, "counts", length)
    tally.counts[0] += 1
    tally.total += uniform(tally.random)
    return tally.counts[0]


@each_way_to_copy
def test_compiled_code_changes_a_copy_and_not_its_original(duplicate):
    original = Tally(random=Stream.seeded(1), counts=[5], total=2)
    original.label = "kept"
    twin = duplicate(original)
    assert (count(twin, 1), count(twin, 100), twin.label) == (6, 7, "kept")
    assert (original.counts.tolist(), original.total) == ([5], 2)
    assert (count(original, 1), count(original, 1), original.total) == (6, 7, twin.total)


@each_way_to_copy
def test_a_struct_that_holds_anothers_address_is_not_copied(duplicate):
    target = Stream()
    with pytest.raises(TypeError, match="'state' is the address of a struct"):
        duplicate(Stream(state=target.address))
