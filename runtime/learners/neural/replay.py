"""The choices that were made, as the network saw them, each linked to the same agent's next."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from runtime import limits
from runtime.native import Array, Ints, Rows, Struct, compiled, inlined, reserve
from runtime.native.audit import Audit
from runtime.native.interner import MISSING, Interner, begin, intern, push
from runtime.values.network.encoding import Input, Outputs
from runtime.values.network.function import Network

OPEN, ENDED = -1, -2
"""In place of a next choice. One that was only looked at, past a truncation, stays open."""
_CHOICE_BYTES, _INPUT_BYTES = 80, 16
_OUTPUT_UNITS = ("leaf", "slope", "curve", "default")


class Choice:
    inputs: int  # a range of `inputs`
    inputs_end: int
    state: int  # the output that its leaves share
    menu: int
    pick: int  # among its menu's outputs
    greedy: bool  # whether returns run through it. Training revises this.
    reward: float  # until the next, discounted
    discount: float
    next: int
    observations_end: int  # Its observation follows that of the choice before.


class Observations(Struct):
    """What each agent sees now, packed. Only a torch module has any."""

    packed: Annotated[NDArray[np.uint8], Array(np.uint8, 2)]  # [effector, byte]
    sizes: Ints  # [effector]


class Replay(Struct):
    most_bytes: int
    choices: Rows[Choice]
    count: int
    inputs: Rows[Input]
    input_count: int
    observations: Annotated[NDArray[np.uint8], Array(np.uint8)]
    observation_bytes: int
    menus: Interner  # each a list of outputs
    menu_starts: Ints  # [menu], and one more
    outputs: Rows[Outputs]
    output_count: int
    latest: Ints  # [effector]: the open choice of the agent that it stands for, or MISSING

    def __init__(self, effectors: int) -> None:
        super().__init__(
            most_bytes=limits.REPLAY_BYTES, menus=Interner(), menu_starts=[0], latest=np.full(effectors, MISSING)
        )

    def audit(self, audit: Audit) -> None:
        units = audit.beside(Network).units.numbers.count
        choices, inputs = audit.count("count", "choices"), audit.count("input_count", "inputs")
        outputs, menus = audit.count("output_count", "outputs"), self.menus.count
        audit.unchanged("most_bytes")
        audit.same_lengths("latest")
        audit.within("latest", choices.stop, MISSING)
        audit.within("inputs.unit", units, rows=inputs)
        for name in _OUTPUT_UNITS:
            audit.within(f"outputs.{name}", units, MISSING, outputs)
        sizes = np.diff(audit.within("menu_starts", outputs.stop + 1, rows=np.arange(menus + 1)))
        audit.within("choices.pick", sizes[audit.within("choices.menu", menus, rows=choices)], rows=choices)
        audit.within(
            "choices.inputs", audit.within("choices.inputs_end", inputs.stop + 1, rows=choices) + 1, 0, choices
        )
        audit.within("choices.state", units, MISSING, choices)
        packed = audit.count("observation_bytes", "observations")
        ends = audit.within("choices.observations_end", packed.stop + 1, rows=choices)
        audit.require("choices.observations_end", np.diff(ends) >= 0)
        following = audit.within("choices.next", choices.stop, ENDED, choices)
        audit.require("choices.next", (following < 0) | (following >= np.arange(choices.stop)))


@inlined
def begin_menu(replay: Replay) -> None:
    begin(replay.menus)
    replay.output_count = replay.menu_starts[replay.menus.count]


@inlined
def add_to_menu(replay: Replay, outputs: Outputs) -> None:
    reserve(replay, "outputs", replay.output_count + 1)
    replay.outputs[replay.output_count] = outputs
    replay.output_count += 1
    for word in (outputs.leaf, outputs.default, int(np.float64(outputs.along).view(np.int64))):
        push(replay.menus, word)


@inlined
def end_menu(replay: Replay) -> int:
    known, menu = replay.menus.count, intern(replay.menus)
    if menu == known:
        reserve(replay, "menu_starts", menu + 2)
        replay.menu_starts[menu + 1] = replay.output_count
    return menu


@inlined
def add_observation(replay: Replay, choice: Choice, present: Observations, agent: int) -> None:
    first = replay.observation_bytes
    choice.observations_end = replay.observation_bytes = first + present.sizes[agent]
    reserve(replay, "observations", replay.observation_bytes)
    for at in range(present.sizes[agent]):
        replay.observations[first + at] = present.packed[agent, at]


@inlined
def is_full(replay: Replay) -> bool:
    size = _CHOICE_BYTES * replay.count + _INPUT_BYTES * replay.input_count + replay.observation_bytes
    return size > replay.most_bytes


@compiled
def forget_older_half(replay: Replay) -> None:
    dropped = replay.count // 2
    skipped = replay.choices[dropped].inputs
    replay.count, replay.input_count = replay.count - dropped, replay.input_count - skipped
    for at in range(replay.input_count):
        replay.inputs[at] = replay.inputs[at + skipped]
    freed = replay.choices[dropped - 1].observations_end if dropped else 0
    replay.observation_bytes -= freed
    for at in range(replay.observation_bytes):
        replay.observations[at] = replay.observations[at + freed]
    for at in range(replay.count):
        replay.choices[at] = replay.choices[at + dropped]
        own = replay.choices[at]
        own.inputs, own.inputs_end = own.inputs - skipped, own.inputs_end - skipped
        own.observations_end -= freed
        own.next -= dropped * (own.next >= 0)
    for effector in range(len(replay.latest)):
        replay.latest[effector] = max(replay.latest[effector] - dropped, MISSING)
