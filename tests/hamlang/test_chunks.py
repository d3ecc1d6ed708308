"""Runs chunks/*.ham: small programs split by `---`, with each expected message after `###` on the line at fault.

A message that is missing fails the test, and so does one that is not expected. Every chunk is put on the toy domain.
"""

from pathlib import Path

import pytest

import hamlang
from hamlang.errors import CheckError
from tests.hamlang.vocabularies import TOY


def test_real_terms_with_no_tiles_are_listed_for_a_learner_that_has_no_network():
    lines = "given Speed(), int(Speed()), abs(Obs(0))\n given after Passenger() / 2"
    text = f"domain toy()\nmachine Top():\n {lines}\n Pickup()"
    faults = hamlang.check(hamlang.parse({"main.ham": text}), TOY).unranged
    assert [fault.message.partition(" is a real value")[0] for fault in faults] == [
        "Speed()",
        "abs(Obs(0))",
        "Passenger() / 2",
    ]


def chunks():
    for path in sorted(Path(__file__).with_name("chunks").glob("*.ham")):
        start = 1
        for text in path.read_text(encoding="utf-8").split("\n---\n"):
            yield pytest.param(text, path.stem == "warnings", id=f"{path.stem}:{start}")
            start += text.count("\n") + 2


@pytest.mark.parametrize(("text", "with_warnings"), list(chunks()))
def test_a_chunk_gets_exactly_its_messages(text, with_warnings):
    lines = [line.split(" ### ") for line in text.split("\n")]
    expected = [(number, message) for number, (_, *messages) in enumerate(lines, 1) for message in messages]
    program = "\n".join(["domain toy()", *(code.rstrip() for code, *_ in lines)])
    try:
        warnings = hamlang.check(hamlang.parse({"main.ham": program}), TOY).warnings
        reported = warnings if with_warnings else ()
    except CheckError as error:
        assert not with_warnings
        reported = error.faults
    found = [(fault.place.line - 1, fault.message) for fault in reported]
    assert [line for line, _ in found] == [line for line, _ in expected], found
    for (_, message), (_, part) in zip(found, expected, strict=True):
        assert part in message
