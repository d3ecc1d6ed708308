"""Which variables are part of the machine state, and which of them are counters."""

import pytest

from hamlang.machine.instructions import Assign
from tests.hamlang.machine.clock import Clock

HELPER = "\nmachine Inner(p):\n    Go(Choose(1, 2))\n    return p"


@pytest.mark.parametrize(
    ("body", "live"),
    [
        ("Go(Choose(1, 2))", {}),
        ("Go(Choose(1, 2)); Go(b)", {"b": 2}),
        ("Go(Choose(1, 2)); a = 5; Go(a)", {}),
        ("Go(Choose(a, 7))", {"a": 1}),
        ("Go(Choose(1, 2, default=b))", {"b": 2}),
        ("while True: Go(a * 0); Go(Choose(1, 2))", {"a": 1}),
        ("until Time() > b: Go(Choose(1, 2))", {"b": 2}),
        ("Inner(a); Go(b)", {"b": 2, "p": 1}),
        ("parallel e in Effectors(): Go(Choose(1, 2) + a)", {"a": 1}),
    ],
)
def test_only_what_may_still_be_read_is_held_at_a_choice(body, live):
    team = Clock(f"machine Top():\n    a, b = 1, 2\n    {body}{HELPER}").start()
    if team.actions():
        team.stepped()
    (choice,) = team.choices()
    held = (each for frame in choice.member.event.stack for each in zip(frame.code.slots, frame.values, strict=True))
    assert {name: value for name, value in held if name and value is not None} == live


@pytest.mark.parametrize(
    ("body", "counters"),
    [
        ("a += 1", {"a"}),
        ("a = 2 * a + Choose(0, 1)", {"a"}),
        ("a = Inner(a)", {"a"}),
        ("a, b = b, a + b", {"a", "b"}),
        ("b = a + 1; a = b", {"a", "b"}),
        ("a = Choose(0, 90); b = a + 1", set()),
    ],
)
def test_a_counter_feeds_on_itself_by_any_route(body, counters):
    top = Clock(f"machine Top():\n    a = b = 1\n    while True: {body}; Go(a + b){HELPER}").codes["Top"]
    counting = {top.slots[each.result] for each in top.instructions if isinstance(each, Assign) and each.counts}
    assert counting - {""} == counters
