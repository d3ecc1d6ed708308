"""Which choices of reals go to the optimiser. In these programs, those are the ones that are named "tuned"."""

import pytest

import hamlang
from hamlang import syntax
from hamlang.spelling import spell
from tests.hamlang.vocabularies import TOY

TUNED, PICKED = 'Choose(low=0, high=1, name="tuned")', "Choose(low=0, high=1)"
CONTROL = "machine Control(k):\n    while True: Move(int(k * Speed()))"
PROGRAMS = {
    "arguments": f"Control(k={TUNED} + {TUNED})",
    "a helper": f"a, b = Gains()\n    Control(a + b + {TUNED})\nmachine Gains(): return {TUNED}, 1",
    "a helper that is called twice": f"Control(Gain() + Gain())\nmachine Gain(): return {PICKED}",
    "after an action": f"k = {TUNED}\n    Pickup()\n    Control(k + {PICKED})",
    "after a sensor": f"Control({TUNED} + Speed() + {PICKED})",
    "after another choice": f"Control(Choose(1, 2) + {PICKED})",
    "in a loop": f"while True: Control({PICKED})",
    "in a branch": f"Control({PICKED} if At(0) else 0)",
    "sensed bounds": "Control(Choose(low=0, high=Speed()))",
    "a sensed default": "Control(Choose(low=0, high=1, default=Speed()))",
    "a given line": f"given Passenger()\n    Control({PICKED})",
    "a Top that recurses": f"Control({PICKED})\n    Top()",
}


def check(text):
    checked = hamlang.check(hamlang.parse({"p.ham": f"domain toy()\nmachine Top():\n    {text}\n"}), TOY)
    nodes = [node for machine in checked.program.machines for node in syntax.walk(machine)]
    choices = [node for node in nodes if isinstance(node, syntax.Choose) and node.low]
    assert [checked.ranges[node.place].tuned for node in choices] == [node.label == "tuned" for node in choices]
    return choices


@pytest.mark.parametrize("case", PROGRAMS)
def test_only_what_every_episode_opens_with_is_tuned(case):
    assert check(f"{PROGRAMS[case]}\n{CONTROL}")


def test_a_program_that_senses_nothing_leaves_the_state_to_the_learner_unless_it_says_otherwise():
    check(f"Move(int({PICKED}))")
    check(f"given\n    Move(int({TUNED}))")


def test_a_choice_of_reals_is_spelled_so_that_it_parses_back():
    (choice,) = check("print(Choose(high=[1, 2], default=Speed(), low=0, name='k'))")
    assert check(f"print({spell(choice)})") == [choice]
