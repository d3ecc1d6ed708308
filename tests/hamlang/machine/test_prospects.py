"""Looking ahead in the plain interpreter."""

import pytest

import hamlang
from hamlang.errors import HamError
from hamlang.machine.lowering import lower
from hamlang.machine.team import Team
from tests.hamlang.vocabularies import TOY


def test_forty_choices_that_lead_nowhere_are_not_tried_in_every_combination():
    text = (
        "domain toy()\nmachine Top():\n while True:\n  for _ in range(40):\n   Choose(0, 1)\n  if At(0):\n   Pickup()"
    )
    codes = lower(hamlang.check(hamlang.parse({"case.ham": text}), TOY))
    with pytest.raises(HamError, match="no alternative of this choice can reach an action"):
        Team(codes, 1, lambda sensor, effector, arguments: False, print).choices()
