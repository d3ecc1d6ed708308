"""What a new process costs before its first step, with the machine code cached and without."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import hamrun
from benchmarks.speed.measuring import HAMRUN, Bench, cpu_seconds, modules_loaded, python
from benchmarks.speed.table import Row, figure

ONE_FUNCTION = "import numba\n\n@numba.njit(cache=True)\ndef successor(x):\n    return x + 1\n\nsuccessor(1)\n"
EXAMPLES = ("taxi.ham", "keepaway.ham")


def start(bench: Bench) -> Iterator[Row]:
    light = {" ".join(words): (*HAMRUN, *words) for words in [("--help",), *(("check", each) for each in EXAMPLES)]}
    yield from _at_most_twice(bench, "`{}`, against importing lark and click", light, ("-c", "import lark, click"), 5)

    hamrun.train("taxi.ham", episodes=100, out="short")
    commands = [("--help",), ("check", "keepaway.ham"), ("rules", "short"), ("plot", "short")]
    loaded = sum(modules_loaded("numba", *command) for command in commands)
    control = f"`eval` loads {modules_loaded('numba', 'eval', 'short')}"
    yield Row("Numba in `--help`, `check`, `rules` and `plot`", control, loaded, most=0, unit="modules")

    Path("one_function.py").write_text(ONE_FUNCTION, encoding="utf-8")
    warm = {each: ("-c", f"import hamrun; hamrun.train({each!r}, steps=1, select=False)") for each in EXAMPLES}
    yield from _at_most_twice(bench, "One step of `{}`, against one cached numba function", warm, ("one_function.py",))


def _at_most_twice(
    bench: Bench, title: str, cases: dict[str, tuple[str, ...]], baseline: tuple[str, ...], turns: int = 1
) -> Iterator[Row]:
    tasks = [partial(python, *arguments) for arguments in (baseline, *cases.values())]
    for task in tasks:  # Fills the caches.
        task()
    least, *times = bench.seconds(*tasks, turns=turns)
    for name, seconds in zip(cases, times, strict=True):
        yield Row(title.format(name), f"{figure(seconds)} and {figure(least)} s", seconds / least, most=2)


def first_run(bench: Bench) -> Iterator[Row]:
    cache, said = Path("machine-code").resolve(), []

    def run() -> None:
        said.append(python(*HAMRUN, "keepaway.ham", "--steps", 1_000, NUMBA_CACHE_DIR=str(cache)))

    def functions() -> int:
        return len(list(cache.rglob("*.nbc")))

    python("-c", "import runtime.session, scipy.linalg")  # An installer compiles the bytecode.
    cold, warm, compiled = cpu_seconds(run), cpu_seconds(run), functions()
    measured = f"{compiled} functions, {'announced' if 'Compiling' in said[0] else '**unannounced**'}"
    yield Row("Compiling, in the first `hamrun keepaway.ham`", measured, cold - warm, most=45, unit="s")

    program = Path("keepaway.ham")
    text = program.read_text(encoding="utf-8")
    edited = text.replace("machine Top():", "machine Top():\n    Play(2)\n\nmachine Play(depth):")
    program.write_text(edited, encoding="utf-8")
    run()
    program.write_text(text, encoding="utf-8")
    yield Row("Compiling, after an edit to it", "a machine added", functions() - compiled, most=0, unit="functions")

    taxi, control = (modules_loaded("keepaway", each, "--steps", 1_000) for each in EXAMPLES)
    yield Row("Keepaway in `hamrun taxi.ham`", f"`keepaway.ham` loads {control}", taxi, most=0, unit="modules")
