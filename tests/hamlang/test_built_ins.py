"""The built-ins give what Python's do, and step aside for a program's or a domain's own names."""

import math

import pytest

import hamlang
from hamlang.errors import HamError
from hamlang.machine.lowering import lower
from hamlang.machine.stacks import start
from hamlang.machine.thread import Thread
from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary

ANYTHING = (Parameter("x", object),)
SAY = Action("Say", ANYTHING)
PLAIN = Vocabulary((), (SAY,))


def first_action(text, vocabulary=PLAIN):
    """Its name and argument. Every sensor reads "sensed"."""
    checked = hamlang.check(hamlang.parse({"main.ham": f"domain toy\n{text}"}), vocabulary)
    event = Thread(lambda *asked: "sensed", (0,)).run(start(lower(checked)["Top"]))
    return event.instruction.action.name, *event.terms


@pytest.mark.parametrize(
    "expression",
    [
        *("exp(1)", "log(10)", "log(8, 2)", "tanh(-0.5)", "2 * pi", "floor(-0.5)", "ceil(0.1)"),
        *("round(2.5)", "round(3.5)", "round(pi, 2)", "round(1250, -2)", "sum([])", "sum([1, 2.5, True])"),
        *("any([0, 2])", "any([])", "all([1, 0])", "all([])"),
    ],
)
def test_a_built_in_is_pythons(expression):
    expected = repr(eval(expression, dict(vars(math))))
    assert repr(first_action(f"machine Top(): Say({expression})")[1]) == expected
    assert repr(first_action(f"const X = {expression}\nmachine Top(): Say(X)")[1]) == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("log(0)", "'log' has no result for 0"),
        ("exp(1000)", "'exp' has no result for 1000"),
        ("floor(1e30)", "integer overflow"),
        ("sum(['a'])", "cannot apply 'sum' to a list"),
        ("any(1)", "cannot apply 'any' to an integer"),
    ],
)
def test_a_built_in_with_no_result_is_located(expression, message):
    with pytest.raises(HamError, match=f"main.ham:2:20: {message}"):
        first_action(f"machine Top(): Say({expression})")


def test_rounding_to_absurdly_few_digits_is_quick():
    assert first_action("machine Top(): Say(round(5, -10**18))") == ("Say", 0)


@pytest.mark.parametrize(
    ("text", "vocabulary", "expected"),
    [
        ("machine Top(): Say(sum([1, 2]))\nmachine sum(xs): return xs[0]", PLAIN, ("Say", 1)),
        ("machine Top():\n sum = sum([1, 2])\n Say(sum)", PLAIN, ("Say", 3)),
        ("const pi = 3\nconst Turn = 2 * pi\nmachine Top(): Say([pi, Turn])", PLAIN, ("Say", (3, 6))),
        ("machine Top(): Say([Own(1), pi])\nmachine Own(pi): return pi", PLAIN, ("Say", (1, math.pi))),
        ("const X = pi\nmachine Top(): Say([pi, X])", Vocabulary((), (SAY,), {"pi": 7}), ("Say", (7, 7))),
        ("machine Top(): Say(floor())", Vocabulary((Sensor("floor", (), object),), (SAY,)), ("Say", "sensed")),
        ("machine Top(): Say(log(1))", Vocabulary((), (SAY, Action("log", ANYTHING))), ("log", 1)),
    ],
)
def test_an_own_name_hides_a_built_in(text, vocabulary, expected):
    assert first_action(text, vocabulary) == expected


def test_a_domains_option_may_use_pi():
    program = hamlang.parse({"main.ham": "const Turn = 2 * pi\ndomain toy(angle=Turn)\nmachine Top(): pass"})
    assert hamlang.constants(program, {}) == {"Turn": math.tau}
