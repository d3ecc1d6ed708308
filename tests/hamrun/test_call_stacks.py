"""A run-time error shows the calls that led to it. The engine's tests hold these to the plain interpreter's too."""

from pathlib import Path

import pytest

import hamrun

HEAD = """domain taxi()
machine Top():
    parallel taxi in Effectors():
        Errand(1)
machine Errand(n):
    Move(North)
    Leg(n)
machine Inverse(x):
    return 1 // (x - x)
machine Leg(n):
"""
OUTER = ["  in Leg, called by Errand at in/p.ham:7:5", "  in Errand, called by Top at in/p.ham:4:9"]


def calls_in_error(body, more=""):
    Path("in").mkdir()
    Path("in/p.ham").write_text(HEAD + "".join(f"    {line}\n" for line in body.split("\n")) + more)
    with pytest.raises(hamrun.HamError) as raised:
        hamrun.train("in/p.ham", episodes=1)
    return str(raised.value).splitlines()[3:]


@pytest.mark.parametrize(
    "body",
    [
        "assert TaxiX() < 0",
        "Move(TaxiX() + 9)",
        "Move(TaxiX() // (TaxiY() * 0))",
        "Move(Choose(range(TaxiX() * 0)))",
        "given [0.5 + TaxiX()][TaxiY() * 0]\nMove(Choose(North, South))",
    ],
)
def test_each_kind_of_fault_has_its_calls(body):
    assert calls_in_error(body) == OUTER


def test_an_until_condition_belongs_to_the_machine_that_wrote_it():
    body, wander = "until Inverse(TaxiX()):\n    Wander()", "machine Wander():\n    Move(East)\n    Move(East)\n"
    assert calls_in_error(body, wander) == ["  in Inverse, called by Leg at in/p.ham:11:11", *OUTER]


def test_recursion_is_counted_and_not_listed():
    body = "assert n < 50\nMove(North)\nLeg(n + 1)"
    assert calls_in_error(body) == ["  in Leg, called by Leg at in/p.ham:13:5 (49 times)", *OUTER]


def test_a_python_domains_fault_has_the_calls_and_the_python_line():
    Path("d.py").write_text(
        "import hamrun\nclass D(hamrun.Domain):\n    def reset(self, rng): pass\n"
        "    @hamrun.action\n    def Go(self): return 1 / 0\n"
    )
    Path("p.ham").write_text('domain "d.py"()\nmachine Top():\n    Leg()\nmachine Leg():\n    Go()\n')
    with pytest.raises(hamrun.HamError, match=r"(?s)p.ham:5:5: Go .*in Leg, called by Top at p.ham:3:5\nd.py:5:26"):
        hamrun.train("p.ham", episodes=1)
