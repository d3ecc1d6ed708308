"""With no settings, training reaches the right value where that is easily missed, and does no harm."""

import pytest

from benchmarks.generated.judging import judge
from benchmarks.generated.problems import DEFAULTS, ENDINGS, REWARDS, generated
from benchmarks.pitfalls import PITFALLS

SEEDS = range(2000, 2016)


@pytest.mark.parametrize("name", [name for name in PITFALLS if name != "foraging"])  # That needs lbforaging.
def test_a_pitfall_is_avoided(name):
    """Only the hidden button is left to selection. For the others, the learner itself must be right."""
    _, after = PITFALLS[name].returns(seed=100, select=name == "hidden button")
    assert after >= PITFALLS[name].least


def test_the_sample_has_every_kind_of_problem():
    problems = [*map(generated, SEEDS)]
    kinds = {each for problem in problems for each in (problem.ending, problem.reward, problem.default, problem.hidden)}
    assert kinds == {*ENDINGS, *REWARDS, *DEFAULTS, True, False}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_problem_ends_no_worse_and_if_fully_observed_near_the_best(seed):
    result = judge(seed)
    assert not result.is_worse
    assert result.is_near or result.problem.hidden
    assert result.after < 1 + 1e-9
