"""Suiting a learner to a program that names none, and the program to the values that its learner has."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from hamlang import syntax
from hamlang.checked import Checked
from hamlang.checks.given import neighbours_of
from hamlang.values import Value
from runtime.learners.contract import Needs, Problem


def usual_learner(program: syntax.Program, effectors: int, problem: Problem | None, given: Mapping[str, Value]) -> str:
    """A team's choices are weighed all together, which is exact, until the program says who matters to whom.

    A network learns sooner if each thread has a part of its own, since the threads then share what they learn.
    """
    if effectors == 1 or any(map(neighbours_of, program.machines)):
        return "decomposed"
    values = given.get("learner.values") or (problem and problem.usual_values)
    is_network = values == "network" or ".py:" in str(values)
    return "decomposed" if is_network and "learner.team" not in given else "hamq-int"


def suited(problem: Problem, needs: Needs) -> Checked:
    checked = problem.checked
    if checked.ranges and (needs.numbers or problem.tiled):  # Only a table is quick to learn a second, finer pick.
        checked = replace(checked, finer_picks=False)
    if needs.numbers:
        checked = replace(checked, program=_seeing(checked.program, problem.environment.telling_sensors))
    return checked


def _seeing(program: syntax.Program, sensors: tuple[str, ...]) -> syntax.Program:
    """The program as if `Top` had a `given` line of these sensors, unless it has one of its own."""
    top = next(machine for machine in program.machines if machine.name == "Top")
    if top.given or not sensors:
        return program
    line = syntax.Given(top.place, tuple(syntax.Call(top.place, name, ()) for name in sensors))
    seeing = syntax.Machine(top.place, top.name, top.parameters, top.body, line, top.given_after)
    return replace(program, machines=tuple(seeing if machine is top else machine for machine in program.machines))
