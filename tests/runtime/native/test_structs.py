import subprocess
import sys
from collections.abc import Callable

import pytest
from numba import TypingError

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


class Scale(Struct):
    weigh: Callable[["Scale", int], float]
    tare: Callable[["Scale", float], None]


class Spring(Scale):
    zero: float


@entry
def weigh(spring: Spring, grams: int) -> float:
    return grams / 2 - spring.zero


@entry
def tare(spring: Spring, zero: float) -> None:
    spring.zero = zero


@entry
def weigh_net(scale: Scale, grams: int) -> float:
    scale.tare(scale, 0.25)
    return scale.weigh(scale, grams)


def test_compiled_code_and_python_call_a_function_field_alike():
    spring = Spring(weigh=weigh, tare=tare)
    assert (weigh_net(spring, 3), spring.weigh(spring, 5)) == (1.25, 2.25)
    assert list(spring.snapshot()) == ["zero"]


def test_a_function_field_refuses_a_function_of_another_type():
    with pytest.raises(TypeError, match=r"'weigh' takes a function \(Scale, int\) -> float, not \(Spring, float\)"):
        Spring(weigh=tare)


def too_few(scale: Scale, tally: Tally) -> float:
    return scale.weigh(scale)


def another_struct(scale: Scale, tally: Tally) -> float:
    return scale.weigh(tally, 1)


def real_for_integer(scale: Scale, tally: Tally) -> float:
    return scale.weigh(scale, tally.total)


@pytest.mark.parametrize("caller", [too_few, another_struct, real_for_integer])
def test_a_call_with_the_wrong_arguments_does_not_compile(caller):
    with pytest.raises(TypingError, match="Invalid use of function"):
        entry(caller).address  # noqa: B018
