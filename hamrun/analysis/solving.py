"""Exact answers on a finite domain: what the best completion of a program earns, and what its structure costs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import hamlang
from hamlang.errors import HamError, Place
from hamlang.machine import instructions as ins
from hamlang.machine.lowering import lower
from hamlang.machine.stacks import Frame
from hamlang.machine.team import Member
from hamlang.values import Value, show
from hamrun.analysis.garbage import collecting_seldom
from runtime.domains.exact import Exact
from runtime.setup import Setup, set_up

if TYPE_CHECKING:
    from runtime.solver.joint import Option
    from runtime.solver.merges import Merge
    from runtime.solver.world import World


class Pick(NamedTuple):
    """What one thread picks."""

    effector: int  # the first that it owns
    stack: tuple[str, ...]  # its calls from Top inward, each with its line and live variables
    choice: str
    alternative: str


class ChoiceValue(NamedTuple):
    """An alternative of a joint choice in one state. It has no parts inside `parallel`, or if `q` is not finite."""

    state: Hashable
    picks: tuple[Pick, ...]  # one for each thread that is choosing
    q: float
    during: float | None  # Qr + Qc: until the choosing machine returns
    after: float | None  # Qe


@dataclass(frozen=True)
class UnsafeMerge:
    """Two situations for which a learner keeps one value of `part`, although their exact ones differ."""

    part: str  # "Q", which every learner keeps; or "Qr + Qc" or "Qe", which those that decompose keep
    place: Place  # a `given` line that merges them; the choice, if there is none
    pair: tuple[ChoiceValue, ...]
    values: tuple[float, float]


@dataclass(frozen=True)
class Solution:
    """A return is expected over start states, with no step limit. It is infinite if unbounded, and NaN if undefined."""

    optimal_return: float
    flat_optimal_return: float
    gamma: float
    states: int  # the domain's, that a flat policy can reach
    joint_states: int  # at a choice, an action or the end
    unsafe: tuple[UnsafeMerge, ...]  # for each part that is not safely keyed, the pair that differs most
    _list_values: Callable[[], tuple[ChoiceValue, ...]] = field(repr=False, compare=False)

    @cached_property
    def values(self) -> tuple[ChoiceValue, ...]:
        """Every alternative of every choice that the program can reach."""
        return self._list_values()


def solve(program: str | Path, *, overrides: Mapping[str, object] | None = None, env: object = None) -> Solution:
    """Solves a program exactly, at its learner's `gamma`. Its domain must offer exact transitions."""
    setup = set_up(hamlang.load(Path(program)), None, overrides, env=env, opens_learner=False)
    with setup.folder:
        return solve_setup(setup)


@collecting_seldom()
def solve_setup(setup: Setup) -> Solution:
    environment, gamma, line = setup.environment, setup.learner.needs.gamma, setup.checked.program.domain
    for place in setup.checked.ranges:
        raise HamError("a choice of reals has endless alternatives, so it cannot be solved; train instead", place)
    for sensor in setup.checked.observer_sensors:
        memory = f"{sensor.name} reads an observer's memory, which is no part of the domain's states"
        raise HamError(f"{memory}, so the program cannot be solved; train instead", sensor.place)
    if not isinstance(environment, Exact):
        raise HamError(f"{line.name} offers no exact transitions, so it cannot be solved; train instead", line.place)

    from runtime.solver.joint import JointProcess
    from runtime.solver.merges import worst_merges
    from runtime.solver.optimum import optimum
    from runtime.solver.process import explore
    from runtime.solver.world import World

    try:
        world = World(environment.transitions())
        joint = JointProcess(lower(setup.checked), environment.effectors, world, gamma)
        flat, states = explore(world.starts, world.flat_rows, gamma)
    except HamError as fault:
        raise fault.at(line.place) from fault.__cause__
    options = joint.options()
    return Solution(
        optimal_return=joint.optimum.expected(joint.process.start),
        flat_optimal_return=optimum(flat).expected(flat.start),
        gamma=gamma,
        states=len(states),
        joint_states=len({(state, position.machine_state) for state, position in joint.nodes}),
        unsafe=tuple(_unsafe_merge(merge, world) for merge in worst_merges(joint, options)),
        _list_values=lambda: tuple(_choice_value(option, world) for option in options),
    )


def _unsafe_merge(merge: Merge, world: World) -> UnsafeMerge:
    written = [member.event.stack[line[0]].code.instructions[line[1].pc] for member, line in merge.lines if line]
    chooser = merge.options[0].position.choosers[0].event
    pair = tuple(_choice_value(option, world) for option in merge.options)
    return UnsafeMerge(merge.part, (written[0] if written else chooser.instruction).place, pair, merge.values)


def _choice_value(option: Option, world: World) -> ChoiceValue:
    picks = tuple(map(_pick, option.position.choosers, option.picks))
    after = None if option.during is None else option.q - option.during
    return ChoiceValue(world.states[option.state], picks, option.q, option.during, after)


def _pick(member: Member, picked: Value) -> Pick:
    choose = member.event.instruction
    assert isinstance(choose, ins.Choose)
    alternative = choose.texts[cast("int", picked)] if choose.targets else show(picked)
    return Pick(member.thread.owned[0], tuple(map(_call, member.event.stack)), choose.label, alternative)


def _call(frame: Frame) -> str:
    variables = zip(frame.code.slots, cast("tuple[Value, ...]", frame.values), strict=True)
    live = ", ".join(f"{name}={show(value)}" for name, value in variables if name and value is not None)
    return f"{frame.code.name}({live}):{frame.instruction.place.line}"
