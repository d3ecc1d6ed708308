import numpy as np
import pytest

import hamlang
from hamlang.errors import CheckError, HamError
from runtime.setup import Budget, set_up

TOP = "\nmachine Top():\n    while True:\n        Move(Choose(North, East))\n"


def program(header, body=TOP):
    return hamlang.parse({"p.ham": header + body})


def faults(header, body=TOP, **arguments):
    with pytest.raises(CheckError) as raised:
        set_up(program(header, body), **arguments)
    return [f"{fault.place}: {fault.message}" for fault in raised.value.faults]


def test_an_override_beats_the_program_which_beats_a_saved_default():
    parsed = program("const N = 6\ndomain taxi(size=N + 1, slip=0)")
    defaults = {"domain.size": 3, "domain.max_steps": 50, "domain.gone": 1}
    setup = set_up(parsed, overrides={"N": np.int64(8), "domain.slip": 0.5}, defaults=defaults)
    taxi = setup.environment
    assert (taxi.size, taxi.slip, taxi.max_steps) == (9, 0.5, 50)
    assert setup.settings.overrides == {"N": 8, "domain.slip": 0.5}


def test_the_settings_hold_every_option():
    options = set_up(program("domain taxi()"), "random").settings.options
    assert options == {"domain.size": 5, "domain.slip": 0.2, "domain.max_steps": 128, "learner.defaults": False}


def test_another_learner_keeps_the_options_that_it_has():
    parsed = program('domain taxi()\nlearner hamq-int(alpha=0.25, lambda=0.5, rules="seen")')
    options = set_up(parsed, "hamq").settings.options
    assert (options["learner.alpha"], options["learner.lambda"]) == (0.25, 0.5)
    assert "learner.rules" not in options


def test_a_const_can_be_set_to_one_of_the_domains_constants():
    setup = set_up(program("domain taxi()\nconst WAY = North"), overrides={"WAY": "South"})
    assert setup.checked.constants["WAY"] == 2


@pytest.mark.parametrize(
    ("line", "budget"),
    [
        ("", Budget(steps=1_000_000)),
        ("train(episodes=7)", Budget(episodes=7)),
        ("train(steps=10**3)", Budget(steps=1000)),
    ],
)
def test_the_budget(line, budget):
    assert set_up(program(f"domain taxi()\n{line}")).budget == budget


def test_all_faults_are_reported_at_once_and_in_place():
    header = "domain taxi(sise=4, slip=2, size=1, max_steps=0)\nlearner hamq(alpha='x')"
    assert faults(header, "\nmachine Top():\n    Pikup()\n")[:-1] == [
        "p.ham:1:13: taxi has no option 'sise'; did you mean 'size'?",
        "p.ham:1:21: 'slip' must be from 0 to 1, not 2.0",
        "p.ham:1:29: 'size' must be from 3 to 10,000, not 1",
        "p.ham:1:37: 'max_steps' must be an integer of 1 or more, not 0",
        "p.ham:2:14: 'alpha' must be a finite number or None, not 'x'",
    ]
    assert "did you mean 'Pickup'?" in faults(header, "\nmachine Top():\n    Pikup()\n")[-1]


def test_a_bad_override_is_not_blamed_on_the_program():
    overrides = {"domain.size": 1, "SPEDE": 2, "size": 4}
    assert faults("domain taxi(size=4)\nconst SPEED = 1", overrides=overrides, learner="hamq-in") == [
        "None: cannot set 'SPEDE': the program has no such const; did you mean 'SPEED'?",
        "None: cannot set 'size': the program has no such const; an option is set as domain.NAME or learner.NAME",
        "None: 'size' must be from 3 to 10,000, not 1",
        "None: there is no learner 'hamq-in'; did you mean 'hamq-int'?",
    ]


def test_an_unknown_domain_and_learner_are_both_located():
    assert [fault[:7] for fault in faults("domain taxy()\nlearner hamk()")] == ["p.ham:1", "p.ham:2"]


def test_a_faulty_const_is_reported_once():
    assert len(faults("const N = 1 // 0\ndomain taxi(size=N)")) == 1


@pytest.mark.parametrize("value", [2**63, {"a": 1}])
def test_an_override_must_be_a_value_of_the_language(value):
    with pytest.raises(HamError, match=r"'domain\.size'"):
        set_up(program("domain taxi()"), overrides={"domain.size": value})
