"""An observation space laid out as a row of numbers, in the space's own order."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hamlang.errors import HamError, suggestion
from hamlang.limits import INTEGER_RANGE
from hamlang.values import Value, show
from runtime.domains.readings import as_value, key_word

MASK = "action_mask"
"""The key of a mask, in an observation or in `info`."""

Reals = NDArray[np.float64]
Path = tuple[int | str, ...]

_NUMERIC = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box)
_text_key = lru_cache(1024)(key_word)


class Row(NamedTuple):
    """Each number has its place in both, and is kept in one: a double cannot hold every integer."""

    reals: Reals
    integers: NDArray[np.int64]


class Misfit(Exception):
    """What is wrong with an observation, in words that follow its name."""


@dataclass(frozen=True, eq=False)
class Leaf:
    """A space of numbers, with no others inside it."""

    path: Path
    start: int
    shape: tuple[int, ...]
    whole: bool  # its numbers are integers
    low: NDArray[Any]  # flat, like `high`
    high: NDArray[Any]
    categorical: bool
    dtype: Any  # the space's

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
        return _spelled((*self.path, at) if self.shape else self.path)


@dataclass(frozen=True, eq=False)
class Foreign:
    """A space of anything else, such as text or a graph. Such a part stays in the observation until it is read."""

    path: Path
    key_place: int | None  # Text belongs to s, by a hash that has this place among the row's integers.

    def part_of(self, observation: Any) -> Any:
        try:
            return part_at(observation, self.path)
        except (TypeError, LookupError):
            raise HamError(f"the observation lacks {_spelled(self.path)}, which its space has") from None


Node = Leaf | Foreign | dict[Any, Any]
"""A Tuple or a Dict is a dict from each position or key to its node."""


class Layout:
    def __init__(self, space: spaces.Space[Any]) -> None:
        self.leaves: list[Leaf] = []
        self.foreign: list[Foreign] = []
        self.size = 0
        self.root = self._add(space, ())
        self.has_mask = isinstance(space, spaces.Dict) and MASK in space.spaces
        self.state = [leaf for leaf in self.leaves if leaf.path[:1] != (MASK,)]
        """The leaves that make up s."""
        self.texts = [(part.path, part.key_place) for part in self.foreign if part.key_place is not None]
        """The rest of s."""
        root = self.root
        self.plain_shape = root.shape if isinstance(root, Leaf) and len(root.shape) <= 1 and not root.unsigned else None
        """The shape of an observation that can be assigned to its row as it is."""

    def _add(self, space: spaces.Space[Any], path: Path) -> Node:
        if isinstance(space, spaces.Dict | spaces.Tuple):
            parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
            return {key: self._add(part, (*path, key)) for key, part in parts}
        if not isinstance(space, _NUMERIC):
            is_text = getattr(space.dtype, "kind", None) == "U"  # as it is in `Text`, and in MiniGrid's missions
            self.foreign.append(Foreign(path, self.size if is_text else None))
            self.size += is_text
            return self.foreign[-1]
        low, high = bounds_of(space)
        whole = not np.issubdtype(space.dtype, np.floating)
        flat = (np.ravel(bound).astype(space.dtype if whole else float) for bound in (low, high))
        categorical = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)
        leaf = Leaf(path, self.size, np.shape(low), whole, next(flat), next(flat), categorical, space.dtype)
        self.leaves.append(leaf)
        self.size = leaf.end
        return leaf

    @property
    def depth(self) -> int:
        """The most arguments that `Obs` can take."""
        return max([self.flat_depth, *(len(leaf.path) + len(leaf.shape) for leaf in self.leaves)])

    @property
    def flat_depth(self) -> int:
        """The most that it takes if each array gets one index."""
        depths = (len(leaf.path) + bool(leaf.shape) for leaf in self.leaves)
        return max([0, *depths, *(len(part.path) for part in self.foreign)])

    @property
    def number_kind(self) -> type:
        """`int` or `float` if `Obs(i)` is simply the ith number of the row; else `object`."""
        root = self.root
        if self.foreign:
            return object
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
        texts = self.texts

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
                for path, place in texts:
                    row.integers[place] = _text_key(str(part_at(observation, path)))
            except (TypeError, ValueError, LookupError, OverflowError) as error:
                raise Misfit(f"does not fit its space ({type(error).__name__}: {error})") from error
            if reals != reals:
                place = int(np.isnan(row.reals).argmax())
                leaf = next(leaf for leaf in self.leaves if place < leaf.end)
                raise Misfit(f"has NaN as {leaf.spell(place - leaf.start)}")

        return write

    def read(self, row: Row, observation: Any, path: Sequence[Value]) -> Value:
        """`Obs(*path)`."""
        node, at = self.find(path)
        if isinstance(node, Leaf):
            return _numbers(node, row, at)
        return _foreign_value(node, observation) if isinstance(node, Foreign) else _value(node, row, observation)

    def find(self, path: Sequence[Value]) -> tuple[Node, int | slice | None]:
        """The node that a path leads to and, if it goes on into an array, the number or numbers of that, flat."""
        node, depth = self.root, 0
        while isinstance(node, dict) and depth < len(path):
            _require_part(path, depth, node)
            node, depth = node[path[depth]], depth + 1
        if not (indices := path[depth:]):
            return node, None
        if not isinstance(node, Leaf):
            name = _named(path[:depth])
            raise HamError(
                f"{name} is no array, so it has no part {show(indices[0])}; index its value, as in {name}[0]"
            )
        shape = (len(node.low),) if len(indices) == 1 and node.shape else node.shape
        start = 0
        for axis, index in enumerate(indices):
            if axis == len(shape):
                raise HamError(f"{_named(path[: depth + axis])} is a single number, so it has no part {show(index)}")
            _require_part(path, depth + axis, range(shape[axis]))
            start = start * shape[axis] + int(index)  # type: ignore[arg-type]
        count = math.prod(shape[len(indices) :])
        return node, start if len(indices) == len(shape) else slice(start * count, (start + 1) * count)

    def blank(self) -> Any:
        """What an agent sees before its first observation."""
        return _blank(self.root)


def part_at(observation: Any, path: Sequence[Any]) -> Any:
    for step in path:
        observation = observation[step]
    return observation


def bounds_of(space: spaces.Space[Any]) -> tuple[Any, Any]:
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
    usable = "Discrete, MultiDiscrete, MultiBinary or Box, or a Tuple or Dict of those"
    raise HamError(f"an action space must be {usable}, not {space}; convert it with a wrapper, named in wrappers=")


def _spelled(path: Path) -> str:
    return f"Obs({', '.join(map(json.dumps, path))})"


def _named(path: Sequence[Value]) -> str:
    return f"Obs({', '.join(map(show, path))})"


def _require_part(path: Sequence[Value], depth: int, known: range | dict[Any, Any]) -> None:
    if isinstance(step := path[depth], float) or step not in known:
        whole = _named(path[:depth]) if depth else "the observation"
        raise HamError(f"{whole} has no part {show(step)}{_parts(step, known)}")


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


def _value(node: Node, row: Row, observation: Any) -> Value:
    """Within a larger value, a part that is neither numbers nor text is None."""
    if isinstance(node, dict):
        return tuple(_value(part, row, observation) for part in node.values())
    if isinstance(node, Foreign):
        return None if node.key_place is None else _foreign_value(node, observation)
    return _numbers(node, row, None)


def _foreign_value(node: Foreign, observation: Any) -> Value:
    try:
        return as_value(node.part_of(observation))
    except ValueError as problem:
        name = _spelled(node.path)
        raise HamError(f"{name} gives {problem}. A Python helper can take it as it is, as in Helper({name})") from None


def _numbers(leaf: Leaf, row: Row, at: int | slice | None) -> Value:
    numbers = leaf.part_of(row)
    if isinstance(at, int) or not leaf.shape:
        at = at if isinstance(at, int) else 0
        return _number(leaf, at, numbers.item(at))
    span = at or slice(0, None)
    listed = numbers[span].tolist()
    return tuple((_number(leaf, *each) for each in enumerate(listed, span.start)) if leaf.unsigned else listed)


def _blank(node: Node) -> Any:
    if isinstance(node, Foreign):
        return None if node.key_place is None else ""
    if isinstance(node, Leaf):
        return np.zeros(node.shape, node.dtype)
    parts = {key: _blank(part) for key, part in node.items()}
    return tuple(parts.values()) if list(parts) == list(range(len(parts))) else parts


def _number(leaf: Leaf, at: int, number: float) -> float:
    if leaf.whole and number not in INTEGER_RANGE:
        raise HamError(f"{leaf.spell(at)} is {number}, and a program's integers end at {INTEGER_RANGE[-1]}")
    return number
