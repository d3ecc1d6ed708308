"""The network's arithmetic against finite differences, and its values against exact ones."""

from functools import partial

import numpy as np
import pytest

from runtime import limits
from runtime.learners.decomposed import Decomposed
from runtime.learners.hamq import Hamq, HamqInt
from runtime.native import Singles, Struct, entry
from runtime.values.network import layers
from runtime.values.network.layers import Batch
from tests.runtime.learners.worlds import Till, first_estimates, first_values, frozen_return, session_of

KINDS = [Hamq, HamqInt, Decomposed]
each_kind = pytest.mark.parametrize("kind", [partial(each, values="network", epsilon=0.1) for each in KINDS], ids=KINDS)


class Pass(Struct):
    batch: Batch
    weights: Singles
    gradient: Singles


@entry
def forward_and_back(own: Pass) -> None:
    layers.forward(own.batch, own.weights)
    layers.backward(own.batch, own.weights, own.gradient)


@pytest.mark.parametrize("widths", [[5], [6, 4], [4, 7, 5]])
def test_the_gradient_is_that_of_the_same_layers_in_numpy(widths):
    random, batch, count = np.random.default_rng(0), Batch(widths, 3), 3
    first = batch.starts[-1]
    weights, inputs = random.normal(size=first + 2 * widths[0]), random.normal(size=(count, 2))
    mixture = random.normal(size=(count, widths[-1]))

    def loss(weights):
        hidden = inputs
        for layer, width in enumerate(widths):
            bias, gain, shift, *rows = weights[batch.starts[layer] : batch.starts[layer + 1]].reshape(-1, width)
            sums = hidden @ (np.array(rows) if layer else weights[first:].reshape(2, width)) + bias
            centred = sums - sums.mean(axis=1, keepdims=True)
            hidden = np.maximum(centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5) * gain + shift, 0)
        return (hidden * mixture).sum()

    batch.count, batch.input_ends = count, 2 * np.arange(1, count + 1)
    batch.inputs, batch.input_rows = inputs.ravel(), np.tile([first, first + widths[0]], count)
    batch.errors[-1, : mixture.size] = mixture.ravel()
    forward_and_back(own := Pass(batch=batch, weights=weights, gradient=np.zeros(len(weights))))
    assert (batch.outputs[-1, : mixture.size] * mixture.ravel()).sum() == pytest.approx(loss(weights), abs=1e-4)
    differences = [(loss(weights + step) - loss(weights - step)) / 2e-6 for step in 1e-6 * np.eye(len(weights))]
    assert own.gradient == pytest.approx(differences, abs=1e-3)


def after(steps, text, learner, domain=None):
    session = session_of(text, learner, domain)
    session.run(None, steps)
    return session


@each_kind
def test_values_are_discounted_by_the_time_that_each_alternative_takes(kind):
    text = """
machine Top():
    for _ in range(Choose(1, 4)):
        Pay(1)
    End(Choose(Choose(-3, 8), 2))
"""
    learner = kind(gamma=0.8)
    exact = {(at,): sum(0.8**step for step in range(wait)) + 8 * 0.8**wait for at, wait in enumerate((1, 4))}
    assert first_values(text, learner, after(6000, text, learner)) == pytest.approx(exact, abs=0.1)


XS = tuple(np.random.default_rng(0).uniform(-1, 1, 50))
SIGNS = "machine Top():\n given X() * {}\n for _ in range(50):\n  Pay(X() * Choose(-1, 1) * {})"


@pytest.mark.parametrize(("seen", "paid"), [(1, 1), (1000, 0.001), (0.001, 1000)])
def test_it_needs_no_scale_for_inputs_or_rewards(seen, paid):
    text, learner = SIGNS.format(seen, paid), Decomposed(epsilon=0.1, gamma=0.5)
    assert frozen_return(text, learner, after(4000, text, learner, Till(xs=XS))) > 0.97 * paid * np.abs(XS).sum()


def test_an_infinite_reading_does_not_drown_the_others():
    text = "machine Top():\n given X()\n for _ in range(50):\n  Pay(max(-1, min(X(), 1)) * Choose(-1, 1))"
    learner, xs = Decomposed(epsilon=0.1, gamma=0.5), (np.inf, *XS[1:])
    assert frozen_return(text, learner, after(4000, text, learner, Till(xs=xs))) > 0.9 * (1 + np.abs(XS[1:]).sum())


def test_a_live_variable_is_an_input_so_that_its_values_share():
    text = "machine Top():\n n = int(X())\n End(Choose(n, 100 - n))"
    learner, session = Decomposed(values="network"), None
    for seen in (10, 20, 30, 70, 80, 90) * 30:  # Resuming with another X() gives each episode its own.
        session = session_of(text, learner, Till(xs=(seen,)), saved=session and session.snapshot())
        session.run(session.episodes + 15, None)
    assert first_values(text, learner, session, Till(xs=(25,))) == pytest.approx({(0,): 25, (1,): 75}, abs=6)


@each_kind
def test_a_default_is_played_untrained_and_left_for_something_better(kind):
    text, learner = "machine Top():\n End(Choose(1, 2, 5, 3, default=2))", kind()
    assert frozen_return(text, learner, after(1, text, learner), 20) == 2
    assert frozen_return(text, learner, after(1500, text, learner), 20) == 5


def test_a_list_that_varies_offers_only_its_elements_to_the_target():
    text = "machine Top():\n rich = Choose(True, False)\n Pay(0)\n End(Choose([1, 9] if rich else [1, 2]))"
    learner = HamqInt(values="network", gamma=1, epsilon=0.3)
    assert first_values(text, learner, after(5000, text, learner)) == pytest.approx({(0,): 9, (1,): 2}, abs=0.2)


def test_a_rare_disaster_counts_in_full_although_errors_are_weighed():
    text = "machine Top():\n given\n while True:\n  Pay(X() if Choose(True, False) else 0.5)"
    learner, till = Decomposed(values="network", gamma=0, epsilon=1), Till(xs=(1,) * 9 + (-9,))
    values = first_values(text, learner, after(8000, text, learner, till), till)
    assert values == pytest.approx({(0,): 0, (1,): 0.5}, abs=0.2)


TEAM = """
machine Top():
    parallel me in Effectors():
        Work(me)
machine Work(me):
    given X(), me
    for _ in range(10):
        Pay(X() * (2 * me - 1) * Choose(-1, 1))
"""


@pytest.mark.parametrize(
    "learner",
    [HamqInt(), HamqInt(team="independent"), Decomposed(), Decomposed(neighbours="all"), Decomposed(share=False)],
    ids=["joint", "independent", "decomposed", "neighbours", "unshared"],
)
def test_a_team_learns_what_each_thread_should_do(learner):
    session = after(4000, TEAM, learner, Till(effectors=2, xs=XS))
    assert frozen_return(TEAM, learner, session) > 0.9 * 2 * np.abs(XS[:10]).sum()


def test_the_parts_of_a_value_are_the_threads():
    session = after(4000, TEAM, Decomposed(gamma=0), Till(effectors=2, xs=(0.5,)))
    parts = dict(first_estimates(TEAM, Decomposed(gamma=0), session)[0,].parts)
    assert parts == pytest.approx({"Q": 0.5, "other threads": 0.5}, abs=0.05)


@each_kind
@pytest.mark.parametrize("most_bytes", [limits.REPLAY_BYTES, 20_000])
def test_resuming_changes_no_bit_also_once_the_replay_is_full(kind, most_bytes, monkeypatch):
    monkeypatch.setattr(limits, "REPLAY_BYTES", most_bytes)
    learner, domain = kind(), Till(effectors=2, xs=XS, max_steps=7)
    whole, pieces = (session_of(TEAM, learner, domain) for _ in range(2))
    whole.run(None, 500)
    for steps in (3, 150, 301, 500):
        pieces.run(None, steps)
        pieces = session_of(TEAM, learner, domain, saved=pieces.snapshot())
    assert pieces.learned().arrays["network_weights"].tolist() == whole.learned().arrays["network_weights"].tolist()
    replay = whole.policy.pending.replay
    assert (replay.count < 500) == (most_bytes == 20_000)
