from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import pytest

from runtime.options import OptionError, Options


@dataclass
class Knobs:
    count: int = 1
    lambda_: float = 0.5
    on: bool = False
    name: str = ""
    method: Literal["q", "sarsa"] = "q"
    halflife: float | None = None


class Wrapper:
    def __init__(self, id: str, shape: tuple[int, ...] = (), **rest) -> None:
        pass


@pytest.mark.parametrize(
    ("name", "value", "accepted"),
    [
        ("count", 3, 3),
        ("count", 1e6, 1_000_000),
        ("lambda", 1, 1.0),
        ("on", True, True),
        ("name", "x", "x"),
        ("method", "sarsa", "sarsa"),
        ("halflife", None, None),
        ("halflife", 10, 10.0),
    ],
)
def test_a_value_takes_the_annotated_type(name, value, accepted):
    assert repr(Options(Knobs).accept(name, value)) == repr(accepted)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("count", 1.5, "'count' must be an integer, not 1.5"),
        ("count", True, "'count' must be an integer, not True"),
        ("count", 1e30, "'count' must be an integer, not 1e+30"),
        ("count", None, "'count' must be an integer, not None"),
        ("lambda", float("nan"), "'lambda' must be a finite number, not nan"),
        ("lambda", (1, 2), "'lambda' must be a finite number, not [1, 2]"),
        ("on", 1, "'on' must be True or False, not 1"),
        ("name", 3, "'name' must be a string, not 3"),
        ("method", "sarza", "'method' must be 'q' or 'sarsa', not 'sarza'; did you mean 'sarsa'?"),
        ("halflife", "x", "'halflife' must be a finite number or None, not 'x'"),
    ],
)
def test_a_value_of_another_type_is_refused(name, value, message):
    with pytest.raises(OptionError) as raised:
        Options(Knobs).accept(name, value)
    assert str(raised.value) == message


def test_a_trailing_underscore_is_dropped():
    options = Options(Knobs)
    assert options["lambda"].parameter == "lambda_"
    assert "lambda_" not in options


def test_kwargs_and_unknown_annotations_are_left_to_the_constructor():
    options = Options(Wrapper)
    assert "anything" in options
    assert options.accept("anything", (1, "a")) == (1, "a")
    assert options.accept("shape", (2, 3)) == (2, 3)
    assert options["id"].required
    assert not options["shape"].required
