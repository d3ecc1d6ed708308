"""What a second worker gains, and what a study adds to each run. These are wall-clock times."""

from __future__ import annotations

import time
from collections.abc import Iterator

from benchmarks.speed.interfaces import fresh_folder, study
from benchmarks.speed.measuring import HAMRUN, Bench, python
from benchmarks.speed.table import Row, figure

TINY_RUNS = 1_000


def seconds(program: str, seeds: int, budget: str, jobs: int) -> float:
    """Of the whole command, from its start to the figure."""
    began = time.perf_counter()
    python(*HAMRUN, "compare", study(program, seeds, budget), "--jobs", jobs, "--out", fresh_folder())
    return time.perf_counter() - began


def rows(bench: Bench) -> Iterator[Row]:
    for program in ("taxi.ham", "keepaway-authors.ham"):
        seconds(program, 1, "episodes = 1", 1)  # Compiles.
    total = seconds("taxi.ham", TINY_RUNS, "episodes = 1", 1)
    yield Row(f"Each of {TINY_RUNS:,} runs of one episode", f"{figure(total)} s", 1000 * total / TINY_RUNS, unit="ms")
    one, two = (seconds("keepaway-authors.ham", 10, "steps = 1_260_000", jobs) for jobs in (1, 2))
    yield Row("Two workers against one, on 10 runs of keepaway", f"{figure(two)} and {figure(one)} s", one / two)
