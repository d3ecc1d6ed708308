"""What a second worker gains, and what a study adds to each run. Use an idle machine: these are wall-clock times.

python benchmarks/study_speed.py
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import hamrun

TINY_RUNS = 1_000


def seconds(program: str, seeds: int, budget: str, jobs: int) -> float:
    """Of the whole command, from a cold start to the figure."""
    with TemporaryDirectory() as folder:
        shutil.copy(hamrun.shipped_programs()[program], folder)
        experiment = f'seeds = {seeds}\n{budget}\n[[arm]]\nname = "only"\nprogram = "{program}.ham"\n'
        Path(folder, "study.toml").write_text(experiment, encoding="utf-8")
        command = [sys.executable, "-m", "hamrun", "compare", "study.toml", "--jobs", str(jobs)]
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began


def main() -> None:
    for program in ("taxi", "keepaway-authors"):
        seconds(program, 1, "episodes = 1", 1)  # Compiles.
    for jobs in (1, 2):
        each = seconds("taxi", TINY_RUNS, "episodes = 1", jobs) / TINY_RUNS
        print(f"{TINY_RUNS:,} runs of one Taxi episode, --jobs {jobs}: {each * 1000:.1f} ms a run", flush=True)
    one, two = (seconds("keepaway-authors", 10, "steps = 1_260_000", jobs) for jobs in (1, 2))
    print(f"10 runs of 35 hours of keepaway: {one:.1f} s with one worker, {two:.1f} s with two, {one / two:.2f} times")


if __name__ == "__main__":
    main()
