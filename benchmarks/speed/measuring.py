"""CPU time and memory, of calls and of whole processes."""

from __future__ import annotations

import gc
import os
import re
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Task = Callable[[], object]
HAMRUN = ("-m", "hamrun")


@dataclass(frozen=True)
class Bench:
    """The settings of one run. Its working folder is a scratch one that holds the shipped programs."""

    repeats: int
    authors: Path | None
    real_server: float | None

    def seconds(self, *tasks: Task, turns: int = 1) -> list[float]:
        """The least CPU time of each. They take turns, so that a busy spell of the machine falls on all alike."""
        rounds = [[cpu_seconds(task) for task in tasks] for _ in range(self.repeats * turns)]
        return [min(times) for times in zip(*rounds, strict=True)]


def cpu_seconds(task: Task) -> float:
    """With that of the processes that it starts."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    gc.collect()
    gc.freeze()  # Or a task would pay, now and then, for a search through what all the earlier ones imported.
    began = clock()
    task()
    return clock() - began


def memory(task: Task) -> tuple[int, int]:
    """The bytes that its result holds, and the most that it held at once. Every table is an array, and so is traced."""
    gc.collect()
    tracemalloc.start()
    try:
        _held = task()
        gc.collect()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def python(*arguments: object, **variables: str) -> str:
    """Runs a new interpreter, which caches bytecode as an installed one does. Returns its standard error."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path("bytecode").resolve())}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stderr


def modules_loaded(package: str, *arguments: object) -> int:
    """How many of a package's modules a `hamrun` command imports."""
    return len(re.findall(rf"^import '{package}['.]", python("-v", *HAMRUN, *arguments), re.MULTILINE))
