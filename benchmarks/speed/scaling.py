"""Training on ten times the episodes, states, program lines and threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import hamlang
import hamrun
from benchmarks.speed.measuring import Bench, memory
from benchmarks.speed.table import Row, figure
from runtime.session import Session
from runtime.setup import set_up

SCALES = (1, 10)
MOST = 12
TAXI_SIZES = {1: 6, 10: 19}
EPISODES = 40_000
LEG = """
machine Leg{0}(target):
    way = Choose(North, East, South, West, name="way")
    stride = 1
    if not At(target) and TaxiX() > {0} % 3:
        stride = Choose(1, 2, name="stride")
    for _ in range(stride):
        Move(way)
"""


def long_program(lines: int) -> str:
    """Writes a program of about so many lines, all of which run in every episode."""
    legs = range(lines // (LEG.count("\n") + 1))
    top = "domain taxi(max_steps=100_000)\n\nmachine Top():\n" + "".join(f"    Leg{leg}({leg % 4})\n" for leg in legs)
    path = Path(f"lines-{lines}.ham")
    path.write_text(top + "".join(map(LEG.format, legs)), encoding="utf-8")
    return str(path)


CASES: dict[str, Callable[[int], object]] = {
    f"episodes: `taxi.ham`, from {EPISODES:,}": lambda scale: hamrun.train(
        "taxi.ham", learner="hamq-int", episodes=EPISODES * scale
    ),
    "states, and steps: `taxi.ham`, from 6 x 6 and 300,000": lambda scale: hamrun.train(
        "taxi.ham", learner="hamq-int", steps=300_000 * scale, overrides={"domain.size": TAXI_SIZES[scale]}
    ),
    "program lines: 1,000 episodes, from 300 lines": lambda scale: hamrun.train(
        long_program(300 * scale), learner="hamq-int", episodes=1_000
    ),
    "threads: 30,000 steps of `gather.ham` with `decomposed`, from 4": lambda scale: hamrun.train(
        "gather.ham", learner="decomposed", steps=30_000, overrides={"domain.workers": 4 * scale}
    ),
}


def rows(bench: Bench) -> Iterator[Row]:
    for name, case in CASES.items():
        case(1)
        tasks = [partial(case, scale) for scale in SCALES]
        (short, long), (small, large) = bench.seconds(*tasks), [memory(task)[1] / 1e6 for task in tasks]
        measured = f"{figure(short)} to {figure(long)} s; {figure(small)} to {figure(large)} MB"
        yield Row(f"Ten times the {name}", measured, max(long / short, large / small), most=MOST)

    few, many = (memory(partial(_trained, EPISODES * scale))[0] / 1e6 for scale in SCALES)
    measured = f"{figure(few)} to {figure(many)} MB"
    yield Row("Ten times the episodes: memory held, the log aside", measured, many / few, most=1.1)


def _trained(episodes: int) -> Session:
    setup = set_up(hamlang.load("taxi.ham"), "hamq-int")
    with Session(setup.checked, setup.environment, setup.learner, seed=0) as session:
        for total in range(1_000, episodes + 1, 1_000):
            session.run(total, None)
            session.take_log()
    return session
