"""Programs whose best completions can be worked out by hand."""

import math

import numpy as np
import pytest

from hamlang.errors import HamError
from runtime.domains.exact import Outcome, Transitions
from runtime.solver import limits
from tests.generated.cases import Case
from tests.generated.domains import Maze
from tests.runtime.learners.worlds import Till


class ExactTill(Till, Transitions):
    """Its state is how many steps were taken, up to `memory`."""

    def __init__(self, effectors=1, memory=0, chance=1.0):
        super().__init__(effectors)
        self.memory, self.chance = memory, chance

    def transitions(self):
        return self

    def starts(self):
        return [(1.0, 0)]

    def outcomes(self, state, actions):
        ended = any(action.name == "End" for action, _ in actions.values())
        return [Outcome(self.chance, min(state + 1, self.memory), sum(pay for _, (pay,) in actions.values()), ended)]

    def sense(self, state, sensor, effector, arguments):  # Never run, it has no use for Till's own.
        return state

    def actions(self, state):
        return [{0: (self.vocabulary.actions[1], (0,))}]


def solved(text, gamma=1.0, **options):
    return Case(text, ExactTill(**options)).solve(gamma)


def values_at(solution, choice):
    return {each.picks[0].alternative: each for each in solution.values if each.picks[0].choice == choice}


@pytest.mark.parametrize(
    ("body", "gamma", "value"),
    [
        ("Choose([0])\n Pay(1)\n Pay(2)\n Choose([0])\n End(10)", 0.9, 1 + 0.9 * 2 + 0.81 * 10),
        ("while True:\n  Pay(1)", 0.9, 10),
        ("while True:\n  Pay(1)", 1, math.inf),
        ("while True:\n  Pay(Choose(-1, -2))", 1, -math.inf),
        ("while True:\n  Pay(1)\n  Pay(-1)", 1, math.nan),
        ("while True:\n  if Choose(0, 1):\n   End(-1)", 1, -1),
        ("while True:\n  if Choose(0, 1):\n   End(-1)", 0.5, -1),
        ("while Choose(0, 1):\n  Pay(-1)", 1, 0),
        ("Pay(3)\n Choose(Pay(1), Pay(2))", 1, 5),
        ("pass", 1, 0),
        ("print('unseen')\n until True:\n  Pay(Choose(1, 2))\n  Pay(100)\n End(1)", 1, 3),
    ],
)
def test_best_completions(body, gamma, value, capsys):
    assert solved(f"machine Top():\n {body}", gamma).optimal_return == pytest.approx(value, nan_ok=True)
    assert not capsys.readouterr().out


def test_a_choice_is_worth_the_best_of_those_that_follow_it():
    solution = solved('machine Top():\n a = Choose(0, 1, name="a")\n End([[1, 2], [4, 3]][a][Choose(0, 1)])')
    assert {name: each.q for name, each in values_at(solution, "a").items()} == {"0": 2, "1": 4}


DOORS = """
machine Top():
    End(-10 if Leave() == "left" else -1)
machine Leave():
    door = Choose("left", "right", name="door")
    Pay(-1 if door == "left" else -2)
    return door
"""


@pytest.mark.parametrize("gamma", [1, 0.5])
def test_the_parts_divide_where_the_choosing_machine_returns(gamma):
    solution = solved(DOORS, gamma)
    left, right = values_at(solution, "door").values()
    assert (left.during, left.after, right.during, right.after) == (-1, -10 * gamma, -2, -gamma)
    assert (solution.optimal_return, solution.unsafe) == (-2 - gamma, ())


def test_a_machine_that_is_called_again_at_once_has_still_returned():
    solution = solved('machine Top():\n while True:\n  Once()\nmachine Once():\n Pay(Choose([1], name="pay"))', 0.5)
    assert values_at(solution, "pay")["1"][2:] == (2, 1, 1)


def test_a_machine_that_is_abandoned_has_returned():
    text = 'machine Top():\n until Time() == 2:\n  Toil()\n End(7)\nmachine Toil():\n Choose([0], name="start")\n'
    assert values_at(solved(f"{text} while True:\n  Pay(1)", memory=2), "start")["0"][2:] == (9, 2, 7)


def test_threads_choose_together():
    text = """
machine Top():
    parallel e in Effectors():
        if Choose("stop", "go") == "stop":
            End(3)
        else:
            Pay(0)
            End(4 if Choose(0, 1) == Self() == 0 else 0)
"""
    solution = solved(text, effectors=2)
    first = {tuple(pick.alternative for pick in each.picks): each.q for each in solution.values}
    assert (solution.optimal_return, first["'stop'", "'stop'"], first["'go'", "'go'"]) == (6, 6, 4)


def test_threads_may_not_all_do_nothing():
    text = "machine Top():\n while True:\n  parallel e in Effectors():\n   if Choose(0, 1):\n    End(-1 - e)"
    solution = solved(text, effectors=2)
    assert (solution.optimal_return, sorted(each.q for each in solution.values)) == (-1, [-3, -2, -1])


WAGES = """
machine Top():
    Work()
    Work()
    End(0)
machine Work():
    {}
    {}
    Choose([0])
    Pay(Time() + 1)
"""


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        (("given Time()", "given after"), []),
        (("given", "given after Time()"), [("Qr + Qc", 8, (1, 2))]),
        (("given Time() // 2", "given after"), [("Qr + Qc", 8, (1, 2))]),
    ],
)
def test_calls_that_share_what_they_learn_must_earn_the_same(lines, found):
    unsafe = solved(WAGES.format(*lines), memory=2).unsafe
    assert [(merge.part, merge.place.line, merge.values) for merge in unsafe] == found


@pytest.mark.parametrize(("after", "parts"), [("Time()", []), ("", ["Qe"])])
def test_what_follows_a_return_needs_its_own_line(after, parts):
    text = f"machine Top():\n while Time() < 2:\n  Work()\nmachine Work():\n given Time()\n given after {after}\n"
    assert [merge.part for merge in solved(f"{text} Pay(Choose([1]))", memory=2).unsafe] == parts


@pytest.mark.parametrize(("given", "found"), [("Time()", []), ("", [("Q", (2, 4))])])
def test_a_team_is_judged_by_its_joint_key(given, found):
    text = f"machine Top():\n given {given}\n parallel e in Effectors():\n  while Time() < 2:\n   Pay(Choose([1]))"
    assert [(merge.part, merge.values) for merge in solved(text, effectors=2, memory=2).unsafe] == found


@pytest.mark.parametrize(
    ("body", "options", "line", "message"),
    [
        ("Pay(1)\n End(Choose(1, 1 // (Time() - 1)))", {"memory": 1}, 4, "zero"),
        ("if Choose(0, 1):\n  assert Time() == 5\n End(1)", {}, 4, "assertion failed"),
        ("while True:\n  if Choose(0, 1) == Time() + 2:\n   End(1)", {}, 4, "no alternative"),
        ("End(1)", {"chance": 0.5}, 1, "sum to 1"),
        ("n = 0\n while True:\n  n += 1\n  Pay(n)", {}, 6, "more than 50 machine states"),
        ("while True:\n  Pay(0)", {"memory": 10**9}, 1, "more than 60 states"),
        ("while True:\n  Pay(Choose(range(40)))", {"memory": 30}, 1, "more than 500 pairs"),
    ],
)
def test_faults_and_refusals_are_located(body, options, line, message, monkeypatch):
    for name, limit in {"MACHINE_STATES": 50, "DOMAIN_STATES": 60, "PAIRS": 500}.items():
        monkeypatch.setattr(limits, name, limit)
    with pytest.raises(HamError, match=message) as caught:
        solved(f"machine Top():\n {body}", **options)
    assert caught.value.place.line == line


@pytest.mark.parametrize("effectors", [1, 2])
@pytest.mark.parametrize("seed", range(5))
def test_a_program_that_leaves_everything_open_costs_nothing(seed, effectors):
    maze = Maze(seed, effectors)
    idling = (np.indices((4,) * (1 + effectors))[1:] == 3).any(axis=0).ravel()
    maze.shares[idling] = -100  # No thread of this program is ever idle.
    text = "machine Top():\n parallel e in Effectors():\n  while True:\n   Act(Choose(0, 1, 2))"
    solution = Case(text, maze).solve(0.9)
    rooms = [0.0] * 4
    for _ in range(200):
        q = maze.shares.sum(1) + 0.9 * (maze.chances[:, :2] * [[rooms[a], rooms[b]] for a, b, _ in maze.rooms]).sum(1)
        rooms = q.reshape(4, -1).max(1)
    assert [solution.optimal_return, solution.flat_optimal_return] == pytest.approx([rooms.mean()] * 2, abs=1e-9)
