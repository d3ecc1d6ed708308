"""The two episodes that a page holds, and what it marks in their pictures. These need no browser."""

import cmath
import math
from pathlib import Path

import pytest

import hamrun

WORN = """
import hamrun

class Worn(hamrun.Domain):
    '''How an episode starts depends on chance, and on all that was done in earlier ones.'''

    max_steps, wear = 600, 0

    def reset(self, rng):
        self.luck = int(rng.integers(1000))

    @hamrun.sensor
    def Start(self):
        return self.luck, self.wear

    @hamrun.action
    def Use(self, force: int):
        self.wear += force
        return force, False
"""


def worn_run(choice, domain=WORN):
    Path("worn.py").write_text(domain)
    Path("worn.ham").write_text(f'domain "worn.py"()\nmachine Top():\n    given\n    while True:\n        {choice}\n')
    return hamrun.train("worn.ham", episodes=2, learner="hamq-int")


def start_of(side):
    first = side["steps"][0]
    picture = {kind: part for kind, part in (first["picture"] or {}).items() if kind != "marks"}
    return picture, first["readings"], [thread["readings"] for thread in first["acting"]]


@pytest.mark.parametrize("program", ["taxi", "gather", "keepaway", "lift", "acrobot", "spread", "worn"])
def test_both_sides_start_where_that_episode_of_eval_does(page_data, shipped, program):
    run = worn_run("Use(Choose(1, 2, 3))") if program == "worn" else shipped(program)
    starts = []
    for episode in (1, 3):
        data = page_data(run, seed=4, episode=episode, steps=2)
        before, after = data["sides"]
        assert start_of(before) == start_of(after)
        assert "start differently" not in " ".join(data["notes"])
        told = hamrun.explain(run, seed=4, episode=episode, steps=2).trace.steps
        assert [step["readings"] for step in after["steps"]] == [list(step.readings) for step in told]
        starts.append(start_of(after))
    assert starts[0] != starts[1]


def test_a_domain_that_draws_from_a_global_generator_is_replayed_as_eval_plays_it(page_data):
    domain = WORN.replace("int(rng.integers(1000))", "random.randrange(1000)").replace("600", "5")
    run = worn_run("Use(Choose(1, 2))", "import random" + domain.replace("return force", "return random.random()"))
    before, after = page_data(run, episode=2)["sides"]
    assert start_of(before) == start_of(after)
    second = 2 * run.evaluate(2).mean_return - run.evaluate(1).mean_return
    assert float(after["steps"][-1]["total"]) == pytest.approx(second, rel=1e-5)


def test_the_page_says_so_if_a_domain_ignores_its_seed(page_data):
    run = worn_run("Use(1)", WORN.replace("int(rng.integers(1000))", "__import__('time').perf_counter_ns()"))
    assert "start differently" in " ".join(page_data(run, steps=1)["notes"])


@pytest.mark.parametrize(
    "choice", ["Choose(Use(0), Use(Choose(range(1, 10))))", "Choose(Use(Choose(1, 2)), Use(Choose(3, 0, default=0)))"]
)
def test_before_learning_each_choice_takes_its_default_or_is_even(page_data, choice):
    actions = [step["acting"][0]["action"] for step in page_data(worn_run(choice))["sides"][0]["steps"][:-1]]
    assert actions.count("Use(0)") / 600 == pytest.approx(0.5, abs=0.07)


def scene(step):
    """The ball, each keeper by the number on its disc, and the centres of the rings."""
    discs = [shape for shape in step["picture"]["shapes"] if shape[0] == "Disc"]
    keepers = {label: complex(x, y) for _, x, y, _, _, label in discs if label.isdigit()}
    rings = [complex(*shape[1:3]) for shape in step["picture"]["marks"] if shape[0] == "Ring"]
    return complex(*discs[-1][1:3]), keepers, rings


@pytest.mark.parametrize("game", [{}, {"keepers": 5, "takers": 4, "size": 30}])
def test_the_ball_flies_toward_the_keeper_who_is_named_and_marked(page_data, shipped, game):
    misses, rank_differs = [], 0
    for seed in range(6):
        for side in page_data(shipped("keepaway", **game), seed=seed, steps=80)["sides"]:
            for step, following in zip(side["steps"], side["steps"][1:], strict=False):
                (ball, keepers, rings), (later, moved, _) = scene(step), scene(following)
                kicks = [thread for thread in step["acting"] if thread["action"].startswith("KickTo")]
                contested = any(
                    abs(complex(*shape[1:3]) - ball) < 1.1 for shape in step["picture"]["shapes"] if shape[-1] == "T"
                )
                # A kick that leaves the ball near the passer only sets it up.
                if len(kicks) == 1 and abs(later - moved[str(kicks[0]["effector"])]) > 1.3 and not contested:
                    receiver = kicks[0]["meaning"].removeprefix("to keeper ")
                    assert rings == [keepers[receiver]]
                    misses.append(abs(math.degrees(cmath.phase((later - ball) / (keepers[receiver] - ball)))))
                    rank_differs += not kicks[0]["action"].startswith(f"KickTo({receiver},")
    assert rank_differs > 10
    assert max(misses) < 15


def test_keepaway_says_how_the_ball_was_lost(page_data, shipped):
    told = set()
    for seed in range(12):
        before = page_data(shipped("keepaway"), seed=seed, steps=200)["sides"][0]
        ball = scene(before["steps"][-1])[0]
        is_out = max(abs(ball.real), abs(ball.imag)) >= 10
        assert ("the ball went out" if is_out else "the takers won the ball") in before["conclusion"]
        told.add(is_out)
    assert told == {True, False}
