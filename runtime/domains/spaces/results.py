"""The form of what `reset` and `step` return. A team's has a dict by agent in each place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from runtime.domains.foreign import DomainError
from runtime.domains.rewards import described

_SEQUENCES = (tuple, list)
_PARTS = {"reset": ("observation", "info"), "step": ("observation", "reward", "terminated", "truncated", "info")}
_TEAM_PARTS = {
    "reset": ("observations", "infos"),
    "step": ("observations", "rewards", "terminations", "truncations", "infos"),
}


def checked(result: Any, env: object, method: str, team: bool = False) -> Sequence[Any]:
    names = (_TEAM_PARTS if team else _PARTS)[method]
    if not isinstance(result, _SEQUENCES) or len(result) != len(names):
        found = f"{len(result)} values" if isinstance(result, _SEQUENCES) else described(result)
        if method == "step" and found == "4 values":
            found += f": split the older API's done into {names[2]} and {names[3]}"
        raise DomainError(f"{_form(env, method, names)}, not {found}")
    for at in range(len(names)) if team else (-1,):
        part = result[at]
        if type(part) is not dict and not isinstance(part, Mapping) and (part is not None or names[at] != names[-1]):
            wanted = f"a dict{' by agent' * team} as {names[at]}"
            raise DomainError(f"{_form(env, method, names)}, with {wanted}, not {described(part)}")
    return result


def _form(env: object, method: str, names: Sequence[str]) -> str:
    return f"{type(env).__name__}.{method} must return ({', '.join(names)})"
