"""The pre-summed windows and the grids, against a tile coder written the plain way."""

import math
import random
from collections import defaultdict

import numpy as np
import pytest

from hamlang.errors import HamError
from runtime.learners.decomposed import Decomposed
from runtime.learners.hamq import HamqInt
from tests.runtime.learners.worlds import Till, first_values, trained

ONE_UPDATE = "machine Top():\n given tiles(X(), low=-4, high=4, bins=8)\n End(Choose([8]))"


@pytest.mark.parametrize(("x", "q"), [(0, 4), (0.5, 2), (1, 0), (-0.25, 3), (-1, 0)])
def test_one_update_spreads_over_one_tile_width(x, q):
    learner = HamqInt(alpha=0.5, averaging=False)
    session = trained(ONE_UPDATE, learner, 1)
    assert first_values(ONE_UPDATE, learner, session, Till(xs=[x])) == {(8,): pytest.approx(q)}


@pytest.mark.parametrize(("bound", "beyond"), [(4, 1e300), (4, math.inf), (-4, -9)])
def test_a_value_past_a_bound_lands_in_the_edge_tile(bound, beyond):
    learner = HamqInt(alpha=0.5, averaging=False)
    session = trained(ONE_UPDATE, learner, 1, Till(xs=[beyond]))
    assert first_values(ONE_UPDATE, learner, session, Till(xs=[bound])) == {(8,): pytest.approx(4)}


def plain_tiles(x, y):
    """Each active tile, with its share of an update."""
    tiles = {("x", k, math.floor(x * 4 + k / 32)): 1 / 64 for k in range(32)}
    return tiles | {("xy", k, math.floor(x * 3 + k / 8), math.floor(y * 3 + 3 * k % 8 / 8)): 1 / 16 for k in range(8)}


def test_sarsa_with_replacing_traces_matches_a_plain_tile_coder():
    text = """
machine Top():
    given tiles(X(), low=0, high=1, bins=4), tiles(X(), Y(), low=0, high=1, bins=3)
    while True:
        Choose([0])
        End(5) if Time() == 11 else Pay(Y())
"""
    rng = random.Random(3)
    xs, ys = ([rng.random() for _ in range(12)] for _ in range(2))
    alpha, gamma, decay, initial = 0.3, 0.95, 0.7, 2.0
    weights = defaultdict(float)

    def q(x, y):
        return initial + sum(weights[tile] for tile in plain_tiles(x, y))

    for _ in range(5):
        traces = {}
        for time, (x, y) in enumerate(zip(xs, ys, strict=True)):
            traces |= {tile: (1.0, share) for tile, share in plain_tiles(x, y).items()}
            error = (5 if time == 11 else y + gamma * q(xs[time + 1], ys[time + 1])) - q(x, y)
            for tile, (trace, share) in traces.items():
                weights[tile] += alpha * error * trace * share
            traces = {
                tile: (e * gamma * decay, share) for tile, (e, share) in traces.items() if e * gamma * decay >= 0.01
            }

    learner = HamqInt(alpha=alpha, gamma=gamma, lambda_=decay, initial_q=initial, method="sarsa", averaging=False)
    session = trained(text, learner, 5, Till(xs=xs, ys=ys))
    for x, y in [*zip(xs, ys, strict=True), *((rng.random(), rng.random()) for _ in range(8))]:
        assert first_values(text, learner, session, Till(xs=[x], ys=[y]))[0,] == pytest.approx(q(x, y), rel=1e-5)


@pytest.mark.parametrize("kind", [HamqInt, Decomposed])
def test_frozen_play_uses_the_mean_of_weights_that_noise_shakes(kind):
    text = "machine Top():\n given tiles(X(), low=0, high=1)\n while True:\n  Choose([0])\n  Pay(Y())"
    tosses = random.Random(0).choices([0.0, 8.0], k=1000)
    session = trained(text, kind(alpha=1, gamma=0), 3, Till(ys=tosses))
    assert first_values(text, kind(averaging=False), session)[0,] == pytest.approx(tosses[-1], abs=1e-4)
    assert first_values(text, kind(), session)[0,] == pytest.approx(4, abs=2)


def test_a_real_that_would_key_a_table_shows_how_to_get_a_network():
    text = "machine Top():\n Go(X())\nmachine Go(x):\n given x\n End(Choose(1, 2))"
    with pytest.raises(HamError, match=r"case\.ham:5:8: .*x is a real value.*values=.network"):
        trained(text, HamqInt(), 1, Till(xs=[0.5]))


def test_a_real_that_the_program_spells_out_is_a_key():
    text = "machine Top():\n Go(Choose(0.5, 1.5))\nmachine Go(x):\n given x\n End(x * Choose([2]))"
    learner = HamqInt(alpha=1, epsilon=1)
    assert first_values(text, learner, trained(text, learner, 20)) == {(0, 2): 1, (1, 2): 3}


def test_nan_never_reaches_the_tiles():
    with pytest.raises(HamError, match=r"case\.ham:3:14: .*NaN"):
        trained(ONE_UPDATE, HamqInt(), 1, Till(xs=[math.nan]))


@pytest.mark.parametrize("width", [3, 50])
def test_the_saved_weights_give_the_values_as_the_run_format_says(width):
    text = f"""
machine Top():
    given tiles(X(), low=0, high=4, bins=4, tilings=32), tiles(X(), Y(), low=0, high=4, bins=3, tilings=5)
    while Time() < 5:
        Pay(Choose(range({width})) * X() - Y())
    End(0)
"""
    learner, (x, y) = HamqInt(epsilon=1, averaging=False), (1.37, 2.9)
    session = trained(text, learner, 300, Till(xs=[1.2, 1.5, 2.2], ys=[2.5, 3.3]))
    tables = session.snapshot().learned.arrays
    pages = {(page["feature"], page["tile"]): page for page in tables["pages"]}
    columns, cell = np.arange(width), int(x / 4 * 4 * 32)
    page = pages[0, cell // 32]
    within = width * (cell % 32) + columns if page["by_cell"] else 32 * columns + cell % 32
    values = tables["values"] + tables["weights"][page["first_weight"] + within]
    for k in range(5):
        h = 0
        for d, real in enumerate((x, y)):
            h = ((h ^ (int(real / 4 * 3 * 5) + k * (2 * d + 1) % 5) // 5) * 0x9E3779B97F4A7C15 + 1) % 2**64
            h ^= h >> 32
        if (key := (1 + k, h - 2**64 * (h >= 2**63))) in pages:
            values += tables["weights"][pages[key]["first_weight"] + columns]
    assert list(first_values(text, learner, session, Till(xs=[x], ys=[y])).values()) == pytest.approx(values, rel=1e-5)
