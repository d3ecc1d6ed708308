"""Recipes, which stand in m for the sensed reals that choices have shaped.

m drops a sensed real, so after `X() * Choose(1, 2, 3)` it would be the same whatever was chosen. Such a variable has a
second slot for its recipe: the *steps* by which choices went into its value. A step is the text of an assignment, with
`{0}`, `{1}`, ... for the chosen values that it read, followed by those values. Saved runs hold these texts.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import TypeAlias, cast

from hamlang import limits
from hamlang.values import Value, has_real, show

Step: TypeAlias = tuple[Value, ...]
Recipe: TypeAlias = tuple[Step, ...] | None

NO_REAL, REAL_BY_VALUE = -2, -1
"""How a chosen element is known, if not by its position."""

_EARLIER = "earlier "


def single(text: Value, *values: Value) -> Recipe:
    """A recipe of one step. Its reals become text, or m would drop them too once the recipe is in a register."""
    return ((text, *(show(value) if has_real(value) else value for value in values)),)


def of_known(name: str, value: Value) -> Recipe:
    """A value that is known without sensing is its own recipe, whichever way led to it."""
    return single(step_text(name, "{0}"), value)


def step_text(name: str, expression: str) -> str:
    return f"{name} = {expression}" if name else expression


def joined(*recipes: Recipe) -> Recipe:
    steps = [step for recipe in recipes for step in recipe or ()]
    if len(steps) > limits.RECIPE_STEPS:  # Repeats go first: `x = x + y` doubles the steps if y came from x.
        steps = [*dict.fromkeys(reversed(steps))][: limits.RECIPE_STEPS][::-1]
    return tuple(steps) or None


def aged(looping: Collection[str], recipe: Recipe) -> Recipe:
    """At the end of a turn, so that m stays small: of the steps with these texts, only one turn's are kept."""
    steps = [(cast("str", text), values) for text, *values in recipe or ()]
    fresh = [(_EARLIER + text, *values) for text, values in steps if text in looping]
    others = [(text, *values) for text, values in steps if not fresh or text.removeprefix(_EARLIER) not in looping]
    return joined(tuple(dict.fromkeys(others)), tuple(fresh))


def spell_recipe(recipe: Recipe) -> str:
    spelled = []
    for text, *values in recipe or ():
        for at, value in enumerate(values):
            text = cast("str", text).replace(f"{{{at}}}", value if isinstance(value, str) else show(value))
        spelled.append(cast("str", text))
    return "; ".join(spelled)
