"""The shipped models against known functions, and a stranger's model against the contract."""

from dataclasses import replace
from importlib.metadata import EntryPoint

import numpy as np
import pytest

from hamlang.errors import HamError
from runtime import plugins
from runtime.learners.mbpi import Mbpi
from runtime.learners.mbpi.backprop import Network
from runtime.learners.mbpi.counts import Counts
from runtime.learners.mbpi.model import Arrivals, Starts, Transitions
from runtime.learners.mbpi.networks import Networks
from tests.runtime.learners.worlds import Till, first_values, trained


def starts_of(features, keys=None):
    return Starts(np.zeros(len(features), int) if keys is None else np.array(keys), features, features[:, :0])


def fitted(kind, starts, rewards=0.0, ended=False, points=0, reals=None, earlier=None, **options):
    ones = np.ones(len(starts), int)
    arrivals = Arrivals(points * ones, 0 * ones, ones, starts.features if reals is None else reals, starts.snapshots)
    model = kind(Transitions(starts, rewards * ones, (ended * ones).astype(bool), arrivals), Mbpi(**options), None)
    model.parameters = model.fit(earlier, 1.0, np.random.default_rng(0))
    return model


def cloud(count, seed=0):
    return np.random.default_rng(seed).normal([10, 90, -3], [4, 30, 1], (count, 3))


@pytest.mark.parametrize("logistic", [False, True])
def test_a_backprop_step_follows_the_numerical_gradient(logistic):
    vector = np.random.default_rng(1).normal(size=4 * (1 + 3 + 2) + 1)
    inputs, keys, target = np.array([[0.3, -1.2, 0.7]]), np.array([1]), 1.0

    def loss(point):
        answer = Network.over(point, 3, 4)(inputs, keys)[0]
        return np.logaddexp(0, -answer) if logistic else (answer - target) ** 2 / 2

    gradient = np.array([loss(vector + nudge) - loss(vector - nudge) for nudge in 1e-6 * np.eye(len(vector))]) / 2e-6
    moved = vector.copy()
    Network.over(moved, 3, 4).train(inputs, keys, np.array([target]), np.array([0]), 0.1, logistic)
    assert moved == pytest.approx(vector - 0.1 * gradient, abs=1e-8)


def test_the_reward_network_generalises():
    known, fresh = cloud(500), cloud(200, seed=1)
    model = fitted(Networks, starts_of(known), rewards=0.05 * known[:, 0])
    assert np.std(model.reward(starts_of(fresh)) - 0.05 * fresh[:, 0]) < 0.2 * np.std(0.05 * fresh[:, 0])


def test_rare_endings_weigh_as_much_as_the_rest():
    """Where a third end, against none elsewhere, only a balanced classifier predicts the end."""
    known = cloud(3000)
    risky = known[:, 0] < 5
    model = fitted(Networks, starts_of(known), ended=risky & (np.arange(3000) % 3 == 0))
    predicted = model.termination(starts_of(known))
    assert predicted[risky].mean() > 0.95
    assert predicted[known[:, 0] > 8].mean() < 0.02


@pytest.mark.parametrize("ended", [False, True])
@pytest.mark.parametrize("count", [1, 50])
def test_a_choice_that_always_or_never_ended_is_predicted_to_go_on_so(ended, count):
    model, fresh = fitted(Networks, starts_of(cloud(count)), rewards=2.0, ended=ended), starts_of(cloud(5, seed=1))
    assert model.termination(fresh).tolist() == [ended] * 5
    assert model.reward(fresh).tolist() == [2.0] * 5


def test_networks_keep_their_weights_when_a_new_key_comes_up():
    known = cloud(100)
    first = fitted(Networks, starts_of(known), rewards=known[:, 0])
    more = starts_of(known, keys=[0] * 99 + [1])
    second = fitted(Networks, more, rewards=known[:, 0], earlier=first.parameters, reward_updates=0)
    assert second.reward(starts_of(known)) == pytest.approx(first.reward(starts_of(known)))


@pytest.mark.parametrize("kind", [Counts, Networks])
def test_a_finite_state_is_counted(kind):
    keys = [0, 1, 0, 0, 1, 0, 0]
    rewards, points = np.array([1, 5, 2, 3, 7, 4, 5.0]), np.array([7, 9, 7, 8, 9, -1, 7])
    model = fitted(kind, starts_of(np.zeros((7, 0)), keys), rewards, points < 0, points)
    both = starts_of(np.zeros((2, 0)), [0, 1])
    assert (model.reward(both).tolist(), model.termination(both).tolist()) == ([3, 6], [0.2, 0])
    drawn = model.arrivals(both[np.arange(8000) % 2], np.random.default_rng(0)).choice_points
    assert np.bincount(drawn)[7:] / 4000 == pytest.approx([0.75, 0.25, 1], abs=0.03)


def test_real_features_are_regressed():
    def moved(features):
        return features @ [[1, 0, 0], [0.1, 1, 0], [0, -2, 0.5]] + [1, 2, 3]

    known, fresh = cloud(5000), cloud(20, seed=1)
    arrivals = fitted(Counts, starts_of(known), reals=moved(known)).arrivals(starts_of(fresh), np.random.default_rng(0))
    assert arrivals.reals == pytest.approx(moved(fresh), abs=0.5)


def test_the_report_counts_only_what_the_model_had_not_seen():
    """Within an episode the rewards are 1, 3, and the second ends it: the model says 2, and a half."""
    text = """
machine Top():
    while True:
        Choose([7], name="only")
        if Time() == 0:
            Pay(1)
        else:
            End(3)
"""
    [row] = trained(text, Mbpi(batch=5, updates=10), 12).snapshot().learned.index["model_report"]
    errors = {"features": None, "discrete": 0, "terminal": 0.5, "non-terminal": 0.5, "reward": 1}
    assert row == {"choice": "only=7", "recorded": 24, "tested": 14, **errors}


class Generous(Counts):
    def fit(self, earlier, effort, random):
        return [self.known.rewards.max() + 100]

    def reward(self, starts):
        return np.full(len(starts), self.parameters[0])


class Undefined(Counts):
    def reward(self, starts):
        return np.full(len(starts), np.nan)


class Misshapen(Counts):
    def termination(self, starts):
        return 0.0


class Lost(Counts):
    def arrivals(self, starts, random):
        arrivals = super().arrivals(starts, random)
        arrivals.choice_points[:] = 999
        return arrivals


@pytest.fixture
def plugged_in(monkeypatch):
    def plug_in(kind):
        entry = EntryPoint("mine", f"{__name__}:{kind.__name__}", "hamrun.models")
        monkeypatch.setitem(plugins.installed("model"), "mine", entry)
        return Mbpi(model="mine", batch=2, updates=500, alpha=0.5)

    return plug_in


def test_a_plugged_in_model_is_what_is_learned_from(plugged_in):
    text, learner = "machine Top():\n End(Choose([3]))", plugged_in(Generous)
    assert first_values(text, learner, trained(text, learner, 2))[3,] == pytest.approx(103)


@pytest.mark.parametrize(("enough", "value"), [(2, 103), (3, 3)])
def test_a_leaf_with_too_few_cases_over_reals_is_replayed(plugged_in, enough, value):
    text = "machine Top():\n given tiles(X(), low=0, high=1, bins=2)\n End(Choose([3]))"
    learner = replace(plugged_in(Generous), enough=enough)
    assert first_values(text, learner, trained(text, learner, 2))[3,] == pytest.approx(value, abs=0.01)


@pytest.mark.parametrize(("kind", "fault"), [(Undefined, "not finite"), (Misshapen, "shape"), (Lost, "was shown")])
def test_a_faulty_model_is_named(plugged_in, kind, fault):
    with pytest.raises(HamError, match=f"the model 'mine' .*{fault}"):
        trained("machine Top():\n while True:\n  Pay(Choose([1]))", plugged_in(kind), 2, Till(max_steps=3))


@pytest.mark.parametrize(
    "options", [{"model": "netwroks"}, {"depth": 4}, {"batch": 0}, {"reward_hidden": 0}, {"alpha": 2}]
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(HamError, match=f"'{next(iter(options))}'"):
        Mbpi(**options)
