"""Small decision processes, against trying every policy."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.solver.optimum import optimum
from runtime.solver.process import Row, explore

END = None


def best_values(table, gamma=1.0):
    """`table[node]` lists (reward, where it goes), with the same chance for each of those places."""

    def rows_at(node):
        for reward, places in table[node]:
            onward = [(1 / len(places), place) for place in places if place is not END]
            yield Row(onward, reward, places.count(END) / len(places), timed=True)

    process, _ = explore([(1 / len(table), node) for node in range(len(table))], rows_at, gamma)
    return optimum(process).values


def long_sums(table, gamma, doublings):
    """The most that any fixed policy earns in 2**doublings steps."""
    best = np.full(len(table), -np.inf)
    for policy in product(*table):
        total = np.array([reward for reward, _ in policy], float)
        moves = gamma * np.array([[to.count(node) / len(to) for node in range(len(table))] for _, to in policy])
        for _ in range(doublings):
            total, moves = total + moves @ total, moves @ moves
        best = np.maximum(best, total)
    return best


@st.composite
def tables(draw):
    nodes = draw(st.integers(1, 4))
    places = st.lists(st.sampled_from([*range(nodes), END]), min_size=1, max_size=2)
    options = st.lists(st.tuples(st.sampled_from([-3, -1, 0, 0, 1, 2]), places), min_size=1, max_size=3)
    return [draw(options) for _ in range(nodes)]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(tables(), st.sampled_from([1.0, 1.0, 1.0, 0.9, 0.0]))
def test_values_are_those_of_the_best_policy_in_the_long_run(table, gamma):
    for value, total in zip(best_values(table, gamma), long_sums(table, gamma, 20), strict=True):
        if math.isfinite(value):
            assert value == pytest.approx(total, abs=1e-6)
        elif math.isinf(value):
            assert math.copysign(1, value) * total > 1_000
        else:
            assert gamma == 1
            assert {reward > 0 for options in table for reward, _ in options if reward} == {True, False}


@pytest.mark.parametrize(
    ("table", "value"),
    [
        pytest.param([[(1, [0]), (5, [END])]], math.inf, id="earning for ever"),
        pytest.param([[(-1, [0])]], -math.inf, id="paying for ever"),
        pytest.param([[(-1, [0]), (-50, [END])]], -50, id="a dear way out"),
        pytest.param([[(0, [0]), (-1, [END])]], 0, id="resting beats paying"),
        pytest.param([[(0, [0]), (1, [END])]], 1, id="resting ties at each step, but never earns"),
        pytest.param([[(9, [1, END])], [(-1, [1])]], -math.inf, id="a risk of paying for ever"),
        pytest.param([[(3, [1]), (0, [END])], [(-2, [0])]], math.inf, id="a circle that gains"),
        pytest.param([[(2, [1]), (0, [END])], [(-3, [0]), (0, [END])]], 2, id="a circle that loses"),
        pytest.param([[(1, [1])], [(-1, [0])]], math.nan, id="a sum that swings"),
        pytest.param([[(1, [1]), (7, [END])], [(-1, [0])]], 7, id="a swing that ending beats"),
        pytest.param([[(0, [1, 2])], [(1, [1])], [(-1, [2])]], math.nan, id="infinities of both signs"),
    ],
)
def test_policies_that_never_end(table, value):
    assert best_values(table)[0] == pytest.approx(value, nan_ok=True)


def test_a_long_corridor_where_the_wrong_way_also_leads_out():
    """Walking backwards ends too, after some 3**200 steps: no policy like that may be evaluated on the way."""
    ahead, behind = [*range(1, 200), END], [0, *range(199)]
    table = [[(-1, [b, b, b, a]), (-1, [a, a, a, b])] for a, b in zip(ahead, behind, strict=True)]
    assert best_values(table)[0] == pytest.approx(-399)
