"""Every command and API call, on a usual input and on one ten times as large."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import gymnasium

import hamrun
from benchmarks.speed.measuring import HAMRUN, Bench, Task, cpu_seconds, python
from benchmarks.speed.scaling import MOST, SCALES, TAXI_SIZES, long_program
from benchmarks.speed.table import Row, figure

_NUMBERS = count()


class Case(NamedTuple):
    call: Task
    command: str = ""


def fresh_folder() -> str:
    return f"out-{next(_NUMBERS)}"


def study(program: str, seeds: int, budget: str) -> str:
    """Writes an experiment file of one arm."""
    path = Path(f"{fresh_folder()}.toml")
    path.write_text(f'seeds = {seeds}\n{budget}\n[[arm]]\nname = "only"\nprogram = "{program}"\n', encoding="utf-8")
    return str(path)


def cases(scale: int) -> dict[str, Case]:
    episodes, steps, size = 10_000 * scale, 100 * scale, TAXI_SIZES[scale]
    program, experiment = long_program(300 * scale), study("taxi.ham", 5 * scale, "episodes = 100")
    train = partial(hamrun.train, learner="hamq-int")
    taxi = train("taxi.ham", episodes=episodes, out=fresh_folder())
    long = train(program, episodes=20, out=fresh_folder())
    endless = {"domain.loads": steps, "domain.max_steps": steps}
    yard = hamrun.train("gather.ham", steps=1_000, overrides=endless, select=False, out=fresh_folder())
    model = train("taxi.ham", learner="mbpi", episodes=50 * scale, out=fresh_folder())
    lake = train("frozen-lake.ham", steps=5_000)

    def copy() -> Path:
        return Path(shutil.copytree(str(taxi.path), fresh_folder()))

    return {
        "`train`, from 10,000 episodes": Case(
            lambda: train("taxi.ham", episodes=episodes, out=fresh_folder()),
            f"train taxi.ham --learner hamq-int --episodes {episodes}",
        ),
        "`--resume` of that run": Case(
            lambda: hamrun.train(copy(), episodes=episodes + 1, resume=True),
            f"train {copy()} --resume --episodes {episodes + 1}",
        ),
        "`load`, `save` and `to_frame` of it": Case(
            lambda: hamrun.load(str(taxi.path)).save(fresh_folder()).to_frame()
        ),
        "`plot` of it": Case(lambda: hamrun.plot(taxi, out="curves.png"), f"plot {taxi.path}"),
        "`eval`, from 10,000 episodes": Case(
            partial(taxi.evaluate, episodes), f"eval {taxi.path} --episodes {episodes}"
        ),
        "`check`, from 300 lines": Case(partial(hamrun.check, program), f"check {program}"),
        "`rules` of that program": Case(lambda: hamrun.load(str(long.path)).rules, f"rules {long.path} --all"),
        "`explain`, from 100 steps of 4 threads": Case(lambda: str(hamrun.explain(yard)), f"explain {yard.path}"),
        "`watch` of those": Case(partial(hamrun.watch, yard), f"watch {yard.path}"),
        "`model`, from 1 batch": Case(lambda: hamrun.load(str(model.path)).model_report(), f"model {model.path}"),
        "`compare`, from 5 runs": Case(
            lambda: hamrun.compare(experiment, out=fresh_folder(), jobs=1),
            f"compare {experiment} --jobs 1 --out {fresh_folder()}",
        ),
        "`solve`, from 6 x 6 Taxi": Case(
            partial(hamrun.solve, "taxi.ham", overrides={"domain.size": size}),
            f"solve taxi.ham --set domain.size={size}",
        ),
        "`choice_env`, from 1,000 choices": Case(partial(_choose, 1_000 * scale)),
        "`controller`, from 1,000 steps": Case(partial(_control, lake, 1_000 * scale)),
        "`programs --copy`, from 1 program": Case(
            lambda: hamrun.copy_programs(fresh_folder(), list(hamrun.shipped_programs())[:scale]),
            f"programs --copy {fresh_folder()} {' '.join(list(hamrun.shipped_programs())[:scale])}",
        ),
    }


def _choose(choices: int) -> None:
    env = hamrun.choice_env("taxi.ham")
    env.reset(seed=0)
    for choice in range(choices):
        if any(env.step(choice % 2)[2:4]):
            env.reset()


def _control(run: hamrun.Run, steps: int) -> None:
    env, controller = gymnasium.make(str(run.settings.options["domain.id"])), run.controller()
    observation, _ = env.reset(seed=0)
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(controller.act(observation))
        if terminated or truncated:
            observation, _ = env.reset()
            controller.reset()


def rows(bench: Bench) -> Iterator[Row]:
    """A command is timed once, since some leave a folder that a second call would find."""
    small, large = map(cases, SCALES)
    for command in ("taxi.ham --steps 1000", f"compare {study('taxi.ham', 1, 'episodes = 10')}"):
        python(*HAMRUN, *command.split())  # Compiles the bytecode.
    for name in small:
        pair = small[name], large[name]
        pair[0].call()
        times = {"API": bench.seconds(*(case.call for case in pair))}
        if pair[0].command:
            times["command"] = [cpu_seconds(partial(python, *HAMRUN, *case.command.split())) for case in pair]
        measured = "; ".join(f"{way} {figure(short)} to {figure(long)} s" for way, (short, long) in times.items())
        yield Row(f"Ten times: {name}", measured, max(long / short for short, long in times.values()), most=MOST)
