"""What a call of a Python helper costs, over the function's own time."""

from __future__ import annotations

import statistics
import timeit
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import hamlang
from benchmarks.speed.measuring import Bench, cpu_seconds
from benchmarks.speed.table import Row, figure
from runtime.session import Session
from runtime.setup import set_up

CALLS, STEPS, ROUNDS = 8, 500, 40
"""A step makes so many calls, each of another function, so that none finds its answer remembered."""

CASES = {  # its parameters, what it returns, and what the program passes
    "no argument": ("", "1", ""),
    "two integers": ("x, y", "x", "x, 2"),
    "a real": ("x", "x", "0.5"),
    "a text": ("text", "1", '"door"'),
    "an array": ("image", "1", 'Obs("image")'),
    "an array, a text and an integer": ("image, mission, x", "x", 'Obs("image"), Obs("mission"), x'),
    "a list of two integers": ("pair", "1", "[1, 2]"),
    "a list of two integers as its result": ("x", "x, x", "x"),
    "a list of lists as its result": ("x", "(x, x), (x, x)", "x"),
    "a text as its result": ("x", "'door'", "x"),
    "a list of two reals as its result": ("x", "0.5, 0.5", "x"),
}


class Still(gymnasium.Env):
    observation_space = gymnasium.spaces.Dict(
        image=gymnasium.spaces.Box(0, 255, (7, 7, 3), np.uint8), mission=gymnasium.spaces.Text(20)
    )
    action_space = gymnasium.spaces.Discrete(2)
    observation = {"image": np.zeros((7, 7, 3), np.uint8), "mission": "get a key"}  # noqa: RUF012

    def reset(self, *, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        return self.observation, 0.0, False, False, {}


def session(stack: ExitStack, parameters: str, result: str, arguments: str, calls: int) -> Session:
    name = f"helpers_{abs(hash((parameters, result, arguments)))}.py"
    Path(name).write_text("".join(f"def F{at}({parameters}): return {result}\n" for at in range(CALLS)), "utf-8")
    lines = [f'import "{name}"', "domain gymnasium()", "machine Top():", " x = 1", " while True:"]
    lines += [*(f"  assert F{at}({arguments})" for at in range(calls)), "  Act(0)"]
    Path("helped.ham").write_text("\n".join(lines), "utf-8")
    setup = set_up(hamlang.load("helped.ham"), "random", env=Still)
    return stack.enter_context(Session(setup.checked, setup.environment, setup.learner, seed=0))


def burst(playing: Session) -> None:
    playing.run(None, playing.steps + STEPS)


def rows(bench: Bench) -> Iterator[Row]:
    """Each function only returns, so its own time is that of a call from Python."""
    own = 1e6 * min(timeit.repeat("f(1)", "def f(x): return x", number=100_000)) / 100_000
    for what, case in CASES.items():
        with ExitStack() as stack:
            bursts = [partial(burst, session(stack, *case, calls)) for calls in (0, CALLS)]
            _, *rounds = [[*map(cpu_seconds, bursts)] for _ in range(ROUNDS + 1)]
        alone, helped = (figure(1e6 * statistics.median(times) / STEPS) for times in zip(*rounds, strict=True))
        cost = statistics.median(1e6 * (helped - alone) / (STEPS * CALLS) for alone, helped in rounds) - own
        measured = f"{helped} µs a step with {CALLS} calls, and {alone} with none"
        yield Row(f"A helper's call with {what}", measured, cost, most=2, unit="µs")
