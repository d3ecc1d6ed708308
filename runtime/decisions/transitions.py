"""A transition of the semi-Markov decision process, from one choice to the next, and the buffer that keeps them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime.decisions.choice_points import ChoicePoints, number_of, width_of
from runtime.decisions.decision import Decision, Reached, has_menus
from runtime.native import Reals, Rows, inlined, reserve
from runtime.native.tables import Integers, SavedTables, Tables, Tabulated, fill


class Transition:
    """It is *open* from its choice until the next, while its reward is still coming in."""

    state: int  # in a buffer, where it began. It arrives at the state after that one.
    pick: int  # the joint leaf
    entry: int  # the Q-function's number for that leaf in that state
    reward: float  # R: the sum of the rewards since, each discounted
    discount: float  # gamma^t
    elapsed: int  # t, in steps


@inlined
def open_transition(transition: Transition, pick: int, entry: int) -> None:
    transition.pick, transition.entry = pick, entry
    transition.reward, transition.discount, transition.elapsed = 0.0, 1.0, 0


@inlined
def extend(transition: Transition, decision: Decision, reward: float) -> None:
    """Adds the steps since the last decision, which earned this reward."""
    transition.reward += transition.discount * reward
    transition.discount *= decision.discount
    transition.elapsed += decision.elapsed


class RecordedState:
    choice_point: int  # or, where there was no choice, minus what was `Reached`
    reals_end: int  # Its reals follow those of the state before.


class Buffer(Tabulated):
    """Every transition so far. Each state can be decided again, by `choice_points.restore`."""

    points: ChoicePoints
    states: Rows[RecordedState]
    state_count: int
    reals: Reals
    real_count: int
    widest: int  # the most reals that a state has
    transitions: Rows[Transition]
    count: int

    def __init__(self) -> None:
        super().__init__(points=ChoicePoints())

    def recorded(self) -> NDArray[Any]:
        return np.asarray(self.transitions)[: self.count]

    def prepare(self) -> None:
        """Call it before states are restored, whenever there may be new ones."""
        self.points.prepare()
        self.points.replayed.grow("reals", self.widest)

    def gather(self, states: Integers) -> tuple[Integers, NDArray[np.float64]]:
        """Their choice points, and their reals filled up with zeros."""
        first, end = self.real_ranges(states)
        at = first[:, None] + np.arange(self.widest)
        points = np.asarray(self.states)["choice_point"][states]
        return points, np.where(at < end[:, None], self.reals.take(at, mode="clip"), 0.0)

    def real_ranges(self, states: Integers) -> tuple[Integers, Integers]:
        ends = np.asarray(self.states)["reals_end"]
        return np.where(states > 0, ends[states - 1], 0), ends[states]

    def export(self) -> Tables:
        return self.points.export() | {
            "recorded_states": np.asarray(self.states)[: self.state_count],
            "recorded_reals": self.reals[: self.real_count],
            "transitions": self.recorded(),
        }

    def load(self, saved: SavedTables) -> None:
        self.reals = saved.reals("recorded_reals", finite=False)
        points = saved.integers("recorded_states:choice_point", saved.count("choice_points"), -Reached.TERMINAL)
        ends = saved.integers("recorded_states:reals_end", len(self.reals) + 1)
        widths = np.diff(ends, prepend=0)
        saved.require("recorded_states:reals_end", widths >= 0)
        self.state_count, self.real_count, self.widest = len(ends), widths.sum(), widths.max(initial=0)
        fill(self, "states", choice_point=points, reals_end=ends)
        self.points.load(saved, self.widest)

        starts = saved.integers("transitions:state", self.state_count - 1)
        saved.require("transitions:state", points[starts] >= 0)
        self.count = len(starts)
        fill(
            self,
            "transitions",
            state=starts,
            pick=saved.integers("transitions:pick", self.points.joint_leaves(points[starts])),
            entry=saved.rows("transitions:entry", "values"),
            reward=saved.reals("transitions:reward", finite=False),
            discount=saved.reals("transitions:discount"),
            elapsed=saved.integers("transitions:elapsed"),
        )


@inlined
def add_state(buffer: Buffer, decision: Decision) -> None:
    point, width = -decision.reached, 0
    if has_menus(decision):
        point = number_of(buffer.points, decision)
        width = width_of(buffer.points, decision)
    reserve(buffer, "states", buffer.state_count + 1)
    reserve(buffer, "reals", buffer.real_count + width)
    for at in range(width):
        buffer.reals[buffer.real_count + at] = decision.reals[at]
    buffer.real_count += width
    state = buffer.states[buffer.state_count]
    state.choice_point, state.reals_end = point, buffer.real_count
    buffer.state_count, buffer.widest = buffer.state_count + 1, max(buffer.widest, width)


@inlined
def add_transition(buffer: Buffer, transition: Transition) -> None:
    reserve(buffer, "transitions", buffer.count + 1)
    buffer.transitions[buffer.count] = transition
    buffer.count += 1


@inlined
def bytes_in(buffer: Buffer) -> int:
    return 8 * buffer.real_count + 16 * buffer.state_count + 48 * buffer.count
