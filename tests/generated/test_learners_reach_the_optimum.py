"""The solver and the learners share only the lowered program, so each judges the other."""

from functools import partial

import pytest

from runtime.learners.decomposed import Decomposed
from runtime.learners.hamq import Hamq, HamqInt
from runtime.learners.random import Random
from tests.generated.cases import generated

EPISODES = 200_000
SCHEDULE = {"alpha": 0.3, "alpha_halflife": 3_000, "epsilon": 0.7, "lambda_": 0}
CASES = [(seed, 1) for seed in range(5)] + [(seed, 2) for seed in (0, 2, 3, 4)]  # (1, 2) leaves nothing to learn.


@pytest.mark.parametrize(
    "kind", [Hamq, HamqInt, partial(Decomposed, neighbours="all")], ids=["hamq", "hamq-int", "decomposed"]
)
@pytest.mark.parametrize(("seed", "effectors"), CASES)
def test_learning_reaches_the_best_completion(seed, effectors, kind):
    require_the_optimum(generated(seed, effectors), kind(**SCHEDULE), EPISODES)


@pytest.mark.parametrize("seed", range(5))
def test_planning_reaches_it_with_no_settings_in_a_tenth_of_the_episodes(seed):
    require_the_optimum(generated(seed, 1), Decomposed(), EPISODES // 10)


def require_the_optimum(case, learner, episodes):
    best = case.solve().optimal_return
    untrained, _ = case.learned_return(Random(), 0, trials=5_000)
    learned, error = case.learned_return(learner, episodes)
    margin = 4 * error + 0.02 * (best - untrained)
    assert untrained < best - 3 * margin, "this case is too easy to tell learning from none"
    assert best - margin < learned < best + 4 * error
