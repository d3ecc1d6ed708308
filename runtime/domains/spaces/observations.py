"""An observation space laid out as a row of numbers, in the space's own order."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hamlang.errors import HamError, suggestion
from hamlang.limits import INTEGER_RANGE
from hamlang.values import Value, show

MASK = "action_mask"
"""The key of a mask, in an observation or in `info`."""

Reals = NDArray[np.float64]
Path = tuple[int | str, ...]


class Row(NamedTuple):
    """Each number has its place in both, and is kept in one: a double cannot hold every integer."""

    reals: Reals
    integers: NDArray[np.int64]


class Misfit(Exception):
    """What is wrong with an observation, in words that follow its name."""


@dataclass(frozen=True, eq=False)
class Leaf:
    """A space with no others inside it."""

    path: Path
    start: int
    shape: tuple[int, ...]
    whole: bool  # its numbers are integers
    low: NDArray[Any]  # flat, like `high`
    high: NDArray[Any]
    categorical: bool

    @property
    def end(self) -> int:
        return self.start + len(self.low)

    @property
    def unsigned(self) -> bool:
        """Whether its integers need all 64 bits."""
        return self.whole and self.low.dtype == np.uint64

    def part_of(self, row: Row) -> NDArray[Any]:
        """A flat view."""
        numbers = (row.integers if self.whole else row.reals)[self.start : self.end]
        return numbers.view(np.uint64) if self.unsigned else numbers

    def spell(self, at: int) -> str:
        """How a program reads one of its numbers."""
        steps = (*self.path, at) if self.shape else self.path
        return f"Obs({', '.join(map(json.dumps, steps))})"


Node = Leaf | dict[Any, Any]
"""A Tuple or a Dict is a dict from each position or key to its node."""


class Layout:
    def __init__(self, space: spaces.Space[Any]) -> None:
        self.leaves: list[Leaf] = []
        self.size = 0
        self.root = self._add(space, ())
        self.has_mask = isinstance(space, spaces.Dict) and MASK in space.spaces
        self.state = [leaf for leaf in self.leaves if leaf.path[:1] != (MASK,)]
        """The leaves that make up s."""
        root = self.root
        self.plain_shape = root.shape if isinstance(root, Leaf) and len(root.shape) <= 1 and not root.unsigned else None
        """The shape of an observation that can be assigned to its row as it is."""

    def _add(self, space: spaces.Space[Any], path: Path) -> Node:
        if isinstance(space, spaces.Dict | spaces.Tuple):
            parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
            return {key: self._add(part, (*path, key)) for key, part in parts}
        low, high = bounds_of(space, "observation")
        whole = not np.issubdtype(space.dtype, np.floating)
        flat = (np.ravel(bound).astype(space.dtype if whole else float) for bound in (low, high))
        categorical = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)
        leaf = Leaf(path, self.size, np.shape(low), whole, next(flat), next(flat), categorical)
        self.leaves.append(leaf)
        self.size = leaf.end
        return leaf

    @property
    def depth(self) -> int:
        """The most arguments that `Obs` can take."""
        return max((len(leaf.path) + bool(leaf.shape) for leaf in self.leaves), default=0)

    @property
    def number_kind(self) -> type:
        """`int` or `float` if `Obs(i)` is simply the ith number of the row; else `object`."""
        root = self.root
        if isinstance(root, dict) and (
            list(root) != list(range(len(root))) or any(isinstance(part, dict) or part.shape for part in root.values())
        ):
            return object
        kinds = {object if leaf.unsigned else int if leaf.whole else float for leaf in self.leaves}
        return kinds.pop() if len(kinds) == 1 else object

    def writer(self, row: Row) -> Callable[[Any], None]:
        """A function that copies an observation into the row, or raises `Misfit`."""
        views = [(leaf, leaf.whole, leaf.part_of(row).reshape(leaf.shape)) for leaf in self.leaves]
        reals = row.reals[: 0 if all(leaf.whole for leaf in self.leaves) else None].data

        def write(observation: Any) -> None:
            try:
                for leaf, whole, view in views:
                    part = observation
                    for step in leaf.path:
                        part = part[step]
                    if getattr(part, "shape", ()) != view.shape or type(part) is list:
                        part = np.reshape(part, view.shape)
                    if whole and type(part) is not int and (part := np.asarray(part)).dtype.kind not in "iub":
                        _require_integers(leaf, part)
                    view[...] = part
            except (TypeError, ValueError, LookupError, OverflowError) as error:
                raise Misfit(f"does not fit its space ({type(error).__name__}: {error})") from error
            if reals != reals:
                place = int(np.isnan(row.reals).argmax())
                leaf = next(leaf for leaf in self.leaves if place < leaf.end)
                raise Misfit(f"has NaN as {leaf.spell(place - leaf.start)}")

        return write

    def read(self, row: Row, path: Sequence[Value]) -> Value:
        """`Obs(*path)`."""
        node, at = self.find(path)
        if at is None:
            return _value(node, row)
        assert isinstance(node, Leaf)
        return _number(node, at, node.part_of(row).item(at))

    def find(self, path: Sequence[Value]) -> tuple[Node, int | None]:
        """The node at the end of a path, and the position in it if the path leads to one number of an array."""
        node, at = self.root, None
        for depth, step in enumerate(path):
            name = f"Obs({', '.join(map(show, path[:depth]))})"
            if isinstance(node, Leaf) and (at is not None or not node.shape):
                raise HamError(f"{name} is a single number, so it has no part {show(step)}")
            known = node if isinstance(node, dict) else range(len(node.low))
            if isinstance(step, float) or step not in known:
                raise HamError(f"{name if depth else 'the observation'} has no part {show(step)}{_parts(step, known)}")
            node, at = (node[step], None) if isinstance(node, dict) else (node, int(step))  # type: ignore[arg-type]
        return node, at


def bounds_of(space: spaces.Space[Any], role: str) -> tuple[Any, Any]:
    """The least and the greatest values of a space with no others inside it, in its own shape and type."""
    match space:
        case spaces.Discrete():
            return space.start, space.start + (space.n - 1)
        case spaces.MultiDiscrete():
            return space.start, space.start + (space.nvec - 1)
        case spaces.MultiBinary():
            return np.zeros(space.shape, np.int8), np.ones(space.shape, np.int8)
        case spaces.Box():
            return space.low, space.high
    usable = "Discrete, MultiDiscrete, MultiBinary or Box" + ", or a Tuple or Dict of those" * (role == "observation")
    raise HamError(f"an {role} space must be {usable}, not {space}; wrap the environment to convert it")


def _parts(step: Value, known: range | dict[Any, Any]) -> str:
    names = [name for name in known if isinstance(name, str)] if isinstance(known, dict) else []
    listed = ", ".join(map(repr, known)) if isinstance(known, dict) else f"0 to {len(known) - 1}"
    return f"; it has {listed}{suggestion(step, names) if isinstance(step, str) else ''}"


def _require_integers(leaf: Leaf, part: NDArray[Any]) -> None:
    """Reals may stand for integers, if no cast would change them."""
    reals = part.astype(float).ravel()
    sound = (reals == np.floor(reals)) & (np.abs(reals) < 2**63)
    if not sound.all():
        at = int(sound.argmin())
        if math.isnan(reals[at]):
            raise Misfit(f"has NaN as {leaf.spell(at)}")
        raise Misfit(f"has {part.flat[at]!s} as {leaf.spell(at)}, but its space holds integers there")


def _value(node: Node, row: Row) -> Value:
    if isinstance(node, dict):
        return tuple(_value(part, row) for part in node.values())
    numbers = node.part_of(row).tolist()
    if node.unsigned:
        numbers = [_number(node, at, number) for at, number in enumerate(numbers)]
    return tuple(numbers) if node.shape else numbers[0]


def _number(leaf: Leaf, at: int, number: float) -> float:
    if leaf.whole and number not in INTEGER_RANGE:
        raise HamError(f"{leaf.spell(at)} is {number}, and a program's integers end at {INTEGER_RANGE[-1]}")
    return number
