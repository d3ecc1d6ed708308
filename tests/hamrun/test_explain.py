import json
import re
from pathlib import Path

import pytest

import hamrun

TILL = """
import hamrun

class Till(hamrun.Domain):
    def __init__(self, hands: int = 1) -> None:
        self.effectors = hands

    def reset(self, rng) -> None:
        pass

    @hamrun.sensor
    def Price(self) -> int:
        return 3

    @hamrun.sensor
    def Cost(self, count: int) -> int:
        return 3 * count

    @hamrun.sensor
    def Hand(self, effector) -> int:
        return 10 + effector

    @hamrun.action
    def Pay(self, amount) -> tuple[float, bool]:
        return amount, True
"""
EXACT = {"learner.alpha": 1, "learner.epsilon": 1}


def till_run(machines, episodes=200, learner=None, **overrides):
    Path("till.py").write_text(TILL)
    Path("till.ham").write_text(f'domain "till.py"()\n{machines}')
    return hamrun.train("till.ham", episodes=episodes, learner=learner, overrides=EXACT | overrides)


NESTED = """machine Top():
    Choose(Pay(1), Shop(), name="outer")
machine Shop():
    if Price() > 2:
        print("inside")
        Pay(Choose([4, 7], name="amount"))
    else:
        Pay(0)
"""


def test_values_visits_and_rules_on_a_case_with_exact_answers(capsys):
    run = till_run(NESTED, learner="hamq-int")
    capsys.readouterr()
    explanation = hamrun.explain(run)
    assert capsys.readouterr().err == "inside\n"  # Looking at an alternative prints nothing.
    tried = {amount: f"tried {int((run.log['reward'] == amount).sum())} times" for amount in (1, 4, 7)}
    assert str(explanation).splitlines()[3:] == [
        "step 1  Hand()=10  Price()=3",
        "  outer in Top (till.ham:3), seen 200 times",
        f"      Pay(1)  Q 1.000  {tried[1]}",
        "    * Shop()  Q 7.000  rule: when Price() > 2 is True, to amount in Top > Shop",
        f"          4   Q 4.000  {tried[4]}",
        f"        * 7   Q 7.000  {tried[7]}",
        "  does Pay(7) in Top > Shop($1=7) (till.ham:7)",
        "  reward 7",
        "",
        "The episode ended after 1 step, with a return of 7.",
    ]


def test_a_learner_without_rules_makes_one_choice_after_another():
    [[outer], [inner]] = hamrun.explain(till_run(NESTED, learner="hamq")).trace.steps[0].decisions
    assert [(each.text, each.value, each.then) for each in outer.choice.alternatives] == [
        ("Pay(1)", 1, None),
        ("Shop()", 7, None),
    ]
    assert inner.choice.label == "amount"


@pytest.mark.parametrize(("team", "values"), [("joint", [[21, 22], [12, 22]]), ("independent", [[1, 2], [10, 20]])])
def test_a_threads_values_hold_the_others_picks(team, values):
    program = "machine Top():\n    parallel e in Effectors():\n        Pay(Choose(1, 2) * (1 + 9 * e))\n"
    run = till_run(program, **{"domain.hands": 2, "learner.team": team})
    [threads] = hamrun.explain(run).trace.steps[0].decisions
    assert [[each.value for each in thread.choice.alternatives] for thread in threads] == values


@pytest.mark.parametrize(
    ("amounts", "printed"),
    [
        ("1, 2.5", ["1.000", "2.500"]),
        ("13.00001, 13.00002, 2", ["13.00001", "13.00002", "2.00000"]),
        ("1e-12, 3e-12", ["1.00e-12", "3.00e-12"]),
        ("13.000000001, 13.000000002", ["13.000000001", "13.000000002"]),
    ],
)
def test_values_have_the_digits_to_tell_the_pick_from_the_rest(amounts, printed):
    run = till_run(f"machine Top():\n    Pay(Choose({amounts}))\n")
    assert re.findall(r" Q +(\S+)", str(hamrun.explain(run))) == printed


def test_a_tie_is_called_one():
    lines = str(hamrun.explain(till_run("machine Top():\n    Pay(abs(Choose(-2, 2, 1)))\n"))).splitlines()
    tied = [line for line in lines if "ties with the pick" in line]
    assert len(tied) == 1 and "Q 2.000" in tied[0] and "*" not in tied[0]


def test_given_terms_are_shown_with_their_arguments_at_the_choice_that_reads_them():
    program = """machine Top():
    given Price(), Cost(Price() + 1), Price() > 2
    Choose(Shop(2), Shop(5), name="outer")
machine Shop(count):
    given count, Twice(count), tiles(Cost(count) / 2, low=0, high=9)
    Pay(Choose(0, count, name="amount"))
machine Twice(number):
    return 2 * number
"""
    text = str(hamrun.explain(till_run(program, learner="hamq-int")))
    assert [line.strip() for line in text.splitlines() if "given" in line] == [
        "given Cost(4)=12  (Price() > 2)=True",
        "given count=2  Twice(count)=4  (Cost(count) / 2)=3.0",
        "given count=5  Twice(count)=10  (Cost(count) / 2)=7.5",
    ]


def test_each_thread_has_its_own_readings_whether_or_not_it_chooses():
    program = "machine Top():\n    parallel e in Effectors():\n        Pay(Choose(1, 2) if e else 0)\n"
    explanation = hamrun.explain(till_run(program, **{"domain.hands": 2}))
    assert [thread.readings for thread in explanation.trace.steps[0].acting] == [("Hand()=10",), ("Hand()=11",)]
    assert [str(explanation).count(f"    Hand()={number}\n") for number in (10, 11)] == [1, 1]


def test_a_long_menu_lists_its_best_and_counts_the_rest():
    text = str(hamrun.explain(till_run("machine Top():\n    Pay(Choose(range(50)))\n", episodes=1000)))
    assert [line.split(" Q ")[0].strip(" *") for line in text.splitlines() if " Q " in line] == [
        *map(str, range(10, 50))
    ]
    assert "... and 10 more" in text


@pytest.mark.parametrize(
    "program",
    ["taxi", "taxi-authors", "taxi-tuned", "taxi-maxq", "keepaway", "keepaway-mbpi", "gather", "lift", "acrobot"],
)
def test_the_episodes_are_those_that_eval_plays(program):
    run = hamrun.train(hamrun.shipped_programs()[program], steps=3000)
    traces = [hamrun.explain(run, seed=5, episode=episode).trace for episode in (1, 2)]
    evaluation = run.evaluate(2, seed=5)
    assert sum(trace.total for trace in traces) / 2 == pytest.approx(evaluation.mean_return)
    assert sum(len(trace.steps) - 1 for trace in traces) / 2 == evaluation.mean_steps


def test_each_rule_holds_in_the_state_where_it_is_shown(trained):
    places, shown = [(0, 0), (0, 4), (3, 0), (4, 4)], 0
    for step in hamrun.explain(trained, seed=2).trace.steps:
        x, y, passenger, destination = (int(reading.partition("=")[2]) for reading in step.readings[:4])
        for [thread] in step.decisions:
            if thread.choice.label == "task":
                for alternative, target in zip(thread.choice.alternatives, (passenger, destination), strict=True):
                    away = target < 4 and places[target] != (x, y)
                    assert [(each.predicate, each.value) for each in alternative.when] == [
                        (f"At({target})", False)
                    ] * away
                    shown += away
    assert shown > 1


def test_the_command_filters_and_says_where_it_stops(cli, folder):
    cut = cli("explain run --steps 2").stdout
    assert "was cut off here after 2 steps" in cut and "step 3" not in cut
    assert "cut off" not in cli(f"explain run {re.search(r'--steps [0-9]+', cut)[0]}").stdout
    assert len(json.loads(cli("explain run --steps 2 --json").stdout)["steps"]) == 3
    tasks = cli("explain run --choice task").stdout
    assert tasks.count("\nstep ") == tasks.count("task in Top (") > 0
    assert "did you mean 'task'?" in cli("explain run --choice tasks", 1).stderr


def test_rules_says_what_the_cache_saved(cli):
    run = till_run(NESTED).save("saved")
    inside = int((run.log["reward"] > 1).sum())
    first, second, *_ = cli("rules saved").stdout.splitlines()
    assert first.startswith(f"Internal transitions: {inside} of all {inside + 200} ({inside / (inside + 200):.1%})")
    assert second.startswith("Values that needed no learning: those of 1 pair ")
    till_run(NESTED, learner="hamq").save("plain")
    assert "hamq uses no rules" in cli("rules plain").stdout
