"""Variable elimination and max-plus, against listing every joint choice."""

import itertools

import networkx as nx
import numpy as np
import pytest

from runtime.learners.decomposed.coordination import WIDEST, Graph, add_factor, add_table, link, maximise, start
from runtime.native import Ints, Struct, entry
from runtime.native.random import Stream


class Layout(Struct):
    sizes: Ints
    scopes: Ints  # each factor's variables, ended by -1


@entry
def lay_out(graph: Graph, layout: Layout) -> int:
    start(graph, len(layout.sizes))
    for number in range(len(layout.sizes)):
        graph.variables[number].count = layout.sizes[number]
    for at in range(len(layout.scopes)):
        if at == 0 or layout.scopes[at - 1] < 0:
            add_factor(graph)
        if layout.scopes[at] < 0:
            add_table(graph)
        else:
            link(graph, layout.scopes[at])
    return 0


def best_picks(sizes, factors, widest=WIDEST, seed=0):
    graph = Graph(widest=widest)
    lay_out(graph, Layout(sizes=sizes, scopes=[variable for scope, _ in factors for variable in (*scope, -1)]))
    graph.numbers[: graph.number_count] = np.concatenate([np.ravel(table, order="F") for _, table in factors])
    exact = maximise(graph, Stream.seeded(seed))
    return tuple(graph.variables.pick[: len(sizes)].tolist()), bool(exact)


def total(factors, picks):
    return sum(np.asarray(table)[tuple(picks[variable] for variable in scope)] for scope, table in factors)


def brute_force(sizes, factors):
    return max(total(factors, picks) for picks in itertools.product(*map(range, sizes)))


def random_factors(rng, sizes, scopes):
    return [(scope, rng.normal(size=[sizes[variable] for variable in scope])) for scope in scopes]


def test_a_chain_of_two_factors():
    factors = [((0, 1), [[4, 0], [0, 3]]), ((1, 2), [[0, 1], [5, 0]])]
    assert best_picks([2, 2, 2], factors) == ((1, 1, 0), True)
    assert total(factors, (1, 1, 0)) == 8


@pytest.mark.parametrize("seed", range(40))
def test_elimination_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 5, size=rng.integers(1, 7)).tolist()
    scopes = [tuple(rng.permutation(len(sizes))[: rng.integers(1, 4)].tolist()) for _ in range(rng.integers(1, 8))]
    factors = random_factors(rng, sizes, scopes)
    picks, exact = best_picks(sizes, factors)
    assert exact
    assert total(factors, picks) == pytest.approx(brute_force(sizes, factors))


def test_ties_break_at_random_but_consistently():
    agree = [((0, 1), np.eye(3))]
    assert {best_picks([3, 3], agree, seed=seed)[0] for seed in range(40)} == {(0, 0), (1, 1), (2, 2)}


@pytest.mark.parametrize("team", [nx.cycle_graph(40), nx.ladder_graph(20), nx.balanced_tree(3, 3), nx.wheel_graph(40)])
def test_the_order_is_as_narrow_as_the_min_fill_order_of_networkx(team):
    width, _ = nx.approximation.treewidth_min_fill_in(team)
    sizes = [3] * len(team)
    factors = random_factors(np.random.default_rng(0), sizes, team.edges)
    assert best_picks(sizes, factors, widest=3 ** (width + 1))[1]
    assert not best_picks(sizes, factors, widest=3**width)[1]


@pytest.mark.parametrize("seed", range(10))
def test_max_plus_is_exact_on_a_tree(seed):
    sizes = [3] * 7
    factors = random_factors(np.random.default_rng(seed), sizes, nx.random_labeled_tree(7, seed=seed).edges)
    picks, exact = best_picks(sizes, factors, widest=1)
    assert not exact
    assert total(factors, picks) == pytest.approx(brute_force(sizes, factors))


def test_max_plus_comes_close_on_a_dense_graph():
    sizes, found, best = [3] * 10, 0, 0
    for seed in range(20):
        factors = random_factors(np.random.default_rng(seed), sizes, nx.gnp_random_graph(10, 0.6, seed=seed).edges)
        found += total(factors, best_picks(sizes, factors, widest=1)[0])
        best += total(factors, best_picks(sizes, factors, widest=3**10)[0])
    assert 0.9 * best < found <= best
