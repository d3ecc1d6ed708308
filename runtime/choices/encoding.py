"""A choice in numbers, for a learner from outside. No number depends on the order in which states were met."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hamlang.errors import HamError
from hamlang.machine import instructions as ins
from hamlang.machine.stacks import Stack
from hamlang.machine.terms import Register, fold
from hamlang.values import Value
from hamlang.vocabulary import Sensor
from runtime.domains.contract import Environment
from runtime.domains.driver import Driver
from runtime.domains.spaces.observations import Leaf
from runtime.domains.spaces.seats import Seating

_MOST_CATEGORIES = 4096
_MOST_ARGUMENTS = 256
_USUAL_ACTIONS = 16
_EXACT_IN_FLOAT32 = 2**24
_DIGIT_BITS = 22  # so that three digits hold any integer

Numbers = Sequence[float] | np.ndarray[Any, Any]


def state_encoder(environment: Environment, driver: Driver) -> tuple[int, Callable[[int], Numbers]]:
    """How many numbers s takes, and the function that gives them for the effector that chooses."""
    if isinstance(driver.kernel.state, Seating):
        return _own_observation(driver.kernel.state)
    space, port = environment.state_space, driver.port
    if not space.tilings and (calls := [*_readings(environment.vocabulary.sensors)]):
        return len(calls), lambda effector: [_number(driver.sense(sensor, effector, given)) for sensor, given in calls]
    low, high = (
        np.array([end for tiling in space.tilings for end in getattr(tiling, side)]) for side in ("low", "high")
    )
    return space.keys + space.features, lambda effector: np.append(port.key, (port.features - low) / (high - low))


def _own_observation(table: Seating) -> tuple[int, Callable[[int], Numbers]]:
    """A shorter observation than the longest agent's is padded with zeros."""
    plans = [[_leaf_encoder(leaf, leaf.part_of(seat.row)) for leaf in seat.layout.state] for seat in table.seats]
    size = max(sum(len(part()) for part in plan) for plan in plans)

    def encode(effector: int) -> Numbers:
        numbers, end = np.zeros(size), 0
        for part in plans[effector]:
            values = part()
            numbers[end : (end := end + len(values))] = values
        return numbers

    return size, encode


def _leaf_encoder(leaf: Leaf, values: NDArray[Any]) -> Callable[[], Numbers]:
    """Categories become one-hot. Integers that a float32 would round are followed by their digits, as fractions."""
    if not leaf.whole:
        return lambda: values
    columns: list[tuple[int, bool, int]] = []  # each one's place in the leaf, and whether it tests for a category
    wide: list[int] = []
    for at, (low, high) in enumerate(zip(leaf.low.tolist(), leaf.high.tolist(), strict=True)):
        if leaf.categorical and high - low < _MOST_CATEGORIES:
            columns += [(at, True, category) for category in range(low, high + 1)]
        else:
            columns.append((at, False, 0))
            wide += [at] * (max(-low, high) > _EXACT_IN_FLOAT32)
    places, one_hot = np.array([each[0] for each in columns], int), np.array([each[1] for each in columns], bool)
    categories = np.array([each[2] for each in columns], values.dtype)

    def encode() -> Numbers:
        numbers = np.where(one_hot, values[places] == categories, values[places])
        if not wide:
            return numbers
        digits = values.view(np.int64)[wide, None] >> np.arange(0, 64, _DIGIT_BITS)
        return np.append(numbers, digits % 2**_DIGIT_BITS / 2**_DIGIT_BITS)

    return encode


def _readings(sensors: Sequence[Sensor]) -> Iterator[tuple[Sensor, tuple[int, ...]]]:
    """Each sensor with all the arguments that it can take, where those are few."""
    for sensor in sensors:
        spans = [each.high - each.low + 1 if each.kind is int else math.inf for each in sensor.parameters]
        if sensor.returns is not list and math.prod(spans) <= _MOST_ARGUMENTS:
            ranges = (range(int(each.low), int(each.high) + 1) for each in sensor.parameters)
            yield from ((sensor, arguments) for arguments in product(*ranges))


def _number(value: object) -> float:
    """A string or a list becomes a fraction that tells it from others."""
    if value is None or isinstance(value, int | float):
        return float(value or 0)
    return zlib.crc32(repr(value).encode()) / 2**32


class StackEncoder:
    """m: how often each call, fork and choice is on the stack, and then each variable's innermost live value."""

    def __init__(self, codes: Mapping[str, ins.Code]) -> None:
        instructions = [each for code in codes.values() for each in code.instructions]
        stops = [each for each in instructions if isinstance(each, ins.Call | ins.Fork | ins.Choose)]
        slots = [(code, slot) for code in codes.values() for slot in range(code.own_slots)]
        self._places: dict[object, int] = {each: at for at, each in enumerate([*stops, *slots])}
        self.size = len(self._places)

    def encode(self, stack: Stack) -> Numbers:
        numbers = np.zeros(self.size)
        for frame in stack:
            numbers[self._places[frame.instruction]] += 1
            for slot, value in enumerate(frame.values[: frame.code.own_slots]):
                numbers[self._places[frame.code, slot]] = _number(value)
        return numbers


def read_action(action: Any, count: int) -> int | None:
    """An outside learner's action, or None if it is not one of the first so many integers."""
    number = action.item() if hasattr(action, "item") and math.prod(action.shape) == 1 else action
    return int(number) if isinstance(number, int | float) and 0 <= number < count and number % 1 == 0 else None


class ActionNumbers:
    """Written alternatives and constant lists count by position. A list that varies counts by its elements' values."""

    def __init__(self, codes: Mapping[str, ins.Code], driver: Driver, count: int | None) -> None:
        self._known = _domain_actions(driver)
        sizes = {
            each: _size(code, each)
            for code in codes.values()
            for each in code.instructions
            if isinstance(each, ins.Choose)
        }
        if not sizes:
            raise HamError("the program has no Choose, so there is nothing for an environment's steps to decide")
        self._varying = {choose for choose, size in sizes.items() if size is None}
        self.count = count or max(size or len(self._known) or _USUAL_ACTIONS for size in sizes.values())

    def of(self, choose: ins.Choose, positions: list[int], elements: list[Value]) -> list[int]:
        numbers = positions
        if choose in self._varying:
            naturals = [int(each) for each in elements if isinstance(each, int) and each >= 0]
            if all(element in self._known for element in elements):
                numbers = [self._known[element] for element in elements]
            elif len(naturals) == len(elements):
                numbers = naturals
        if max(numbers) >= self.count:
            message = f"this choice needs action {max(numbers)}, but the environment has {self.count}"
            raise HamError(f"{message}; make it with actions={max(numbers) + 1} or more", choose.place)
        return numbers


def _size(code: ins.Code, choose: ins.Choose) -> int | None:
    if choose.targets:
        return len(choose.targets)
    elements = fold(choose.terms[0], [Register(0)] * len(code.slots), None)
    return len(elements) if isinstance(elements, tuple) else None


def _domain_actions(driver: Driver) -> dict[Value, int]:
    """The number of each element that `Actions()` may list."""
    table = driver.kernel.state
    known: dict[Value, None] = {}
    for seat in table.seats if isinstance(table, Seating) else ():
        if seat.controls.listable:
            known |= dict.fromkeys(seat.controls.listing(np.ones_like(seat.mask)))
    return {action: number for number, action in enumerate(known)}
