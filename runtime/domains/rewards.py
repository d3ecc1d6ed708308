"""Reading what a domain in Python says of a step: its reward, and whether the episode has ended."""

from __future__ import annotations

import reprlib
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from runtime.domains.foreign import DomainError

PLAIN_REWARDS = frozenset({float, int, np.float64, np.float32, np.int64})
"""Types that a hot loop may take as they are."""
BOOLEANS = frozenset({bool, np.bool_})
_FOR_VECTORS = (
    "; a learner maximises one number, so weigh the parts into one, in your own code "
    'or in a reward wrapper that the domain line names, as in wrappers=["weights:Weighted"]'
)


def read_reward(reward: object, what: str = "the reward") -> float:
    """A number, or an array or list that holds one. It may be NaN or infinite."""
    number = reward if type(reward) in PLAIN_REWARDS else _sole(reward)
    if not isinstance(number, Real | Decimal):
        advice = _FOR_VECTORS * (isinstance(number, list | tuple) and len(number) > 1)
        raise DomainError(f"{what} must be one number, not {described(reward)}{advice}")
    return float(number)


def read_shares(reward: Any, count: int) -> list[float]:
    """A reward for each of a team, or one that is split evenly."""
    if has_one_each(reward, count):
        return [read_reward(share, "an agent's reward") for share in reward]
    return [
        read_reward(reward, f"a reward that is not a list of {count}" if count > 1 else "the reward") / count
    ] * count


def has_one_each(value: Any, count: int) -> bool:
    """Whether it is a list or an array with an element for each member of a team."""
    return count > 1 and (len(value) == count if isinstance(value, list | tuple) else np.shape(value)[:1] == (count,))


def read_ending(flag: object, reward: object, what: str) -> bool:
    """A flag such as `terminated`. 0 and 1 will do, unless the reward is a boolean: then the two were swapped."""
    truth = flag if type(flag) in BOOLEANS else _sole(flag)
    if type(truth) in BOOLEANS:
        return bool(truth)
    problem = f"{what} must be True or False, not {described(flag)}"
    if isinstance(truth, Real) and isinstance(_sole(reward), bool):
        raise DomainError(f"{problem}, and the reward is {reward}: are the two swapped?")
    if truth not in (0, 1):
        raise DomainError(problem)
    return bool(truth)


def described(value: object) -> str:
    """A value that is out of place, briefly."""
    if shape := getattr(value, "shape", None):
        return f"an array of shape {tuple(shape)}"
    return reprlib.repr(value)


def _sole(value: Any) -> object:
    """The element of an array, of any library, or of a list, if it has just one."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return _sole(value[0]) if isinstance(value, list | tuple) and len(value) == 1 else value
