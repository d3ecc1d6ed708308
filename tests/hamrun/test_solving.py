import json
from pathlib import Path

import pytest

import hamrun

PROGRAMS = hamrun.shipped_programs()
AUTHORS = PROGRAMS["taxi-authors"].read_text(encoding="utf-8")
STRIDE_2 = AUTHORS.replace('Choose(1, 2, name="stride")', "2")
DRIVER = """domain taxi()
machine Top():
    while True:
        Navigate(Passenger())
        Pickup()
        Navigate(Destination())
        Putdown()
machine Navigate(target):
    given {}
    given after {}
    while not At(target):
        Move(Choose(North, East, South, West, name="way"))
"""
SAFE = ("TaxiX(), TaxiY()", "Passenger(), Destination()")


def written(text):
    Path("case.ham").write_text(text, encoding="utf-8")
    return "case.ham"


@pytest.mark.parametrize(
    ("text", "slip", "best", "flat"),
    [
        (PROGRAMS["taxi"].read_text(encoding="utf-8"), 0, 7.93, 7.93),
        (PROGRAMS["taxi"].read_text(encoding="utf-8"), 0.2, 3.954575, 3.954575),
        (AUTHORS, 0.2, 3.954575, 3.954575),
        (STRIDE_2, 0.2, 0.375078, 3.954575),
        (STRIDE_2.replace(" and not At(target)", ""), 0.2, -1.053125, 3.954575),
    ],
    ids=["no slip", "slip", "authors", "stride 2", "stride 2 past the target"],
)
def test_taxi_to_six_digits(text, slip, best, flat):
    solution = hamrun.solve(written(text), overrides={"domain.slip": slip})
    assert (round(solution.optimal_return, 6), round(solution.flat_optimal_return, 6)) == (best, flat)


def test_a_drive_costs_the_same_whoever_waits():
    solution = hamrun.solve(written(DRIVER.format(*SAFE)))
    drives = {}
    for each in solution.values:
        if each.state[:2] == (2, 2) and each.picks[0].stack[-1] == "Navigate(target=0):12":
            drives[each.state] = max(drives.get(each.state, -99), round(each.during, 6))
    assert list(drives.values()) == [-5.820532] * 4
    assert solution.unsafe == ()


@pytest.mark.parametrize(
    ("lines", "gamma", "parts"),
    [
        (("TaxiX()", SAFE[1]), 1, {"Q": 9, "Qr + Qc": 9}),
        ((SAFE[0], "Passenger()"), 1, {"Q": 9, "Qe": 10}),
        (("TaxiX()", f"TaxiY(), {SAFE[1]}"), 1, {"Qr + Qc": 9}),
        (SAFE, 0.9, {"Qe": 10}),  # Discounted, what follows depends on how far there is to drive.
    ],
)
def test_unsafe_lines_are_found(lines, gamma, parts):
    unsafe = hamrun.solve(written(DRIVER.format(*lines)), overrides={"learner.gamma": gamma}).unsafe
    assert {merge.part: merge.place.line for merge in unsafe} == parts


def test_the_command_shows_the_cost_and_one_merged_pair(cli):
    assert "structure costs   3.579497" in cli(f"solve {written(STRIDE_2)}").stdout
    name = written(DRIVER.format("TaxiX()", SAFE[1]))
    shown, [merge, _] = cli(f"solve {name}").stdout, json.loads(cli(f"solve {name} --json").stdout)["unsafe"]
    assert "case.ham:9:5: warning: unsafe abstraction" in shown
    low, high = merge["pair"]
    assert low["value"] < high["value"] and low["picks"] == high["picks"]
    assert all(f"{each['value']:.6f} in {each['state']}" in shown for each in merge["pair"])


def test_an_unbounded_return_is_valid_json(cli):
    name = written("domain taxi()\nmachine Top():\n while True:\n  Move(North)")
    found = json.loads(cli(f"solve {name} --json --set domain.slip=0").stdout, parse_constant=pytest.fail)
    assert (found["optimal_return"], found["optimal_return_is"]) == (None, "unbounded below")
    assert found["flat_optimal_return"] == pytest.approx(7.93)
    assert "unbounded below" in cli(f"solve {name}").stdout
    assert "-10.000000" in cli(f"solve {name} --set learner.gamma=0.9").stdout


@pytest.mark.parametrize(
    ("program", "settings", "message"),
    [
        ("keepaway", "", "keepaway offers no exact transitions"),
        ("taxi", "--set domain.size=10000", "more than 100,000 states"),
        ("gather", "--set domain.workers=1000", "more than 100,000 states"),
        ("gather", "--set domain.workers=4 --set domain.size=2", "more than 1,000,000 pairs"),
    ],
)
def test_refusals(cli, program, settings, message):
    name = written(PROGRAMS[program].read_text(encoding="utf-8"))
    assert message in cli(f"solve {name} {settings}", status=1).stderr
