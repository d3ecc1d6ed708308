"""An action space: from what a program passes to `Act` to what the environment takes, and the list of all of those."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import islice, product
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hamlang.errors import HamError
from hamlang.limits import ALTERNATIVES
from hamlang.values import Value, show
from runtime.domains.foreign import DomainError
from runtime.domains.rewards import described
from runtime.domains.spaces.observations import bounds_of

UNBOUNDED = 1e9  # No range reaches this far: it is how environments spell "no bound" in a finite type.
_HUGE = 6e4  # Every floating type holds it.
_MOST_FLAGS = 2**24  # A space with more values than this has no mask.


class Controls:
    """A mask is one flag for each value of each component, the components end to end."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = space
        self.low, self.high = (np.ravel(bound) for bound in bounds_of(space))
        self.discrete = isinstance(space, spaces.Discrete)
        self.whole = not np.issubdtype(space.dtype, np.floating)
        self.ranges = (
            [range(low, high + 1) for low, high in zip(self.low.tolist(), self.high.tolist(), strict=True)]
            if self.whole and not isinstance(space, spaces.Box)
            else []
        )
        """Each component's values. A Box has no such list."""
        finite = (np.clip(bound, -_HUGE, _HUGE).tolist() for bound in (self.low, self.high) if not self.whole)
        self._real_bounds = list(zip(*finite, strict=True))
        self._size_mask()

    def _size_mask(self) -> None:
        values = sum(map(len, self.ranges))
        self.mask_size = values if values <= _MOST_FLAGS else 0
        self.listable = bool(self.mask_size) and math.prod(map(len, self.ranges)) <= ALTERNATIVES

    def convert(self, value: Value) -> Any:
        """The action as the environment takes it."""
        numbers = _flat(value)
        if len(numbers) == len(self._real_bounds) > 0 and all(
            type(each) is float and low <= each <= high
            for each, (low, high) in zip(numbers, self._real_bounds, strict=True)
        ):  # The usual case, for which NumPy's checks would take longer than most environments' steps.
            return np.array(numbers, self.space.dtype).reshape(self.space.shape or ())
        if len(numbers) == len(self.low) and all(
            isinstance(each, int if self.whole else int | float) for each in numbers
        ):
            # Reals are rounded to the space's own type first: 0.1 is inside a float32 Box that ends at 0.1.
            with np.errstate(over="ignore"):
                action = np.array(numbers, np.int64 if self.whole else self.space.dtype)
            if ((self.low <= action) & (action <= self.high) & np.isfinite(action)).all():
                return (
                    int(action[0]) if self.discrete else action.astype(self.space.dtype).reshape(self.space.shape or ())
                )
        raise self._outside(value)

    def _outside(self, value: Value) -> DomainError:
        return DomainError(f"Act({show(value)}) is outside the action space, {self.space}")

    def numbers(self, action: Any) -> list[Any]:
        """The components of what `convert` has given."""
        return np.ravel(action).tolist()

    def listing(self, mask: NDArray[np.int8]) -> tuple[Value, ...]:
        """`Actions()`."""
        if not self.mask_size:
            advice = (
                "give the range, as in Act(Choose(low=-1, high=1)), or the values to try, as in Act(Choose(-1, 0, 1))"
            )
            raise HamError(f"Actions() cannot list {self.space}: {advice}")
        allowed = self._allowed(mask)
        if self.discrete:
            return tuple(allowed[0])
        if math.prod(map(len, allowed)) > ALTERNATIVES:
            advice = "choose each component by itself, as in Act([Choose(0, 1), Choose(0, 1)])"
            raise HamError(f"Actions() is limited to {ALTERNATIVES:,}, and {self.space} has more; {advice}")
        return tuple(product(*allowed))

    def is_masked(self, action: Any, mask: NDArray[np.int8]) -> bool:
        components = zip(self.numbers(action), self._allowed(mask), strict=False)
        return any(value not in allowed for value, allowed in components)

    def idle(self, mask: NDArray[np.int8]) -> Value:
        """The first action that the mask allows or, in a space with no mask, the one nearest to zero."""
        if self.mask_size:
            return tuple((allowed or every)[0] for allowed, every in zip(self._allowed(mask), self.ranges, strict=True))
        return tuple(np.clip(np.zeros_like(self.low), self.low, self.high).tolist())

    def flags(self, mask: Any) -> NDArray[Any]:
        """A mask as environments give it: one array, or one for each component."""
        nested = len(self.ranges) > 1 and isinstance(mask, tuple | list)
        flags = np.concatenate([np.ravel(part) for part in mask]) if nested else np.ravel(mask)
        if flags.dtype.kind not in "biuf":
            raise DomainError(f"an action mask must be an array of flags, not {described(mask)}")
        if len(flags) != self.mask_size:
            raise DomainError(f"an action mask for {self.space} needs {self.mask_size} flags, not {len(flags)}")
        return flags != 0

    def _allowed(self, mask: NDArray[np.int8]) -> list[list[int]]:
        flags = iter(mask.tolist())
        return [[value for value in values if next(flags)] for values in self.ranges]


class CompoundControls(Controls):
    """A Tuple or a Dict. Its components are those of its parts, end to end in the space's own order."""

    def __init__(self, space: Any) -> None:
        self.space, self._keys = space, list(space.spaces) if isinstance(space, spaces.Dict) else None
        self._parts = [controls_of(part) for part in self._listed(space.spaces)]
        self.low = np.concatenate([part.low for part in self._parts])
        self.high = np.concatenate([part.high for part in self._parts])
        self.discrete, self.whole = False, any(part.whole for part in self._parts)
        has_ranges = all(part.ranges for part in self._parts)
        self.ranges = [values for part in self._parts for values in part.ranges] if has_ranges else []
        self._size_mask()

    def convert(self, value: Value) -> Any:
        """From an element for each part, or from one flat list, as `Actions()` has them."""
        elements = value if isinstance(value, tuple) else (value,)
        if len(elements) == len(self.low) and not any(isinstance(each, tuple) for each in elements):
            rest = iter(elements)
            elements = tuple(tuple(islice(rest, len(part.low))) for part in self._parts)
        if len(elements) != len(self._parts):
            raise self._outside(value)
        try:
            actions = [part.convert(element) for part, element in zip(self._parts, elements, strict=True)]
        except DomainError:
            raise self._outside(value) from None
        return tuple(actions) if self._keys is None else dict(zip(self._keys, actions, strict=True))

    def numbers(self, action: Any) -> list[Any]:
        pairs = zip(self._parts, self._listed(action), strict=True)
        return [number for part, own in pairs for number in part.numbers(own)]

    def idle(self, mask: NDArray[np.int8]) -> Value:
        if self.mask_size:
            return super().idle(mask)
        return tuple(part.idle(np.ones(part.mask_size, np.int8)) for part in self._parts)

    def flags(self, mask: Any) -> NDArray[Any]:
        """Also a mask for each part, as the space's `sample` takes."""
        if isinstance(mask, Mapping) and mask.keys() == set(self._keys or ()):
            mask = self._listed(mask)
        if isinstance(mask, tuple | list) and len(mask) == len(self._parts):
            return np.concatenate([part.flags(own) for part, own in zip(self._parts, mask, strict=True)])
        return super().flags(mask)

    def _listed(self, parts: Any) -> Sequence[Any]:
        return parts if self._keys is None else [parts[key] for key in self._keys]


def controls_of(space: spaces.Space[Any]) -> Controls:
    return CompoundControls(space) if isinstance(space, spaces.Tuple | spaces.Dict) else Controls(space)


def shared_box(controls: Sequence[Controls]) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
    """What `Choose(Actions())` ranges over, if all the agents have the same bounded Box of reals."""
    boxes = {(tuple(each.low.tolist()), tuple(each.high.tolist())) for each in controls}
    is_bounded = all(-UNBOUNDED < end < UNBOUNDED for box in boxes for ends in box for end in ends)
    return boxes.pop() if len(boxes) == 1 and is_bounded and not any(each.whole for each in controls) else None


def _flat(value: Value) -> list[Value]:
    return [number for part in value for number in _flat(part)] if isinstance(value, tuple) else [value]
