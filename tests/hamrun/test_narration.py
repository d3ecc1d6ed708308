"""What domains say of their arguments and outcomes, against what their sensors and rewards show to have happened."""

import json
import re
from itertools import pairwise
from pathlib import Path

import pytest

import hamrun
from runtime import plugins

WAYS = {"North": (0, 1), "East": (1, 0), "South": (0, -1), "West": (-1, 0)}
WALLS_EAST_OF = {(0, 0), (0, 1), (2, 0), (2, 1), (1, 3), (1, 4)}


def train(text, **settings):
    Path("told.ham").write_text(text)
    return hamrun.train("told.ham", **{"episodes": 1} | settings)


def read(readings, *names):
    values = dict(reading.split("()=") for reading in readings)
    return tuple(json.loads(values[name].lower()) for name in names)


@pytest.mark.parametrize("slip", [0, 0.4, 1])
def test_the_taxi_is_said_to_slip_exactly_when_it_does(slip):
    program = "machine Top():\n    while True:\n        Move(Choose(North, East, South, West))\n"
    trace = hamrun.explain(train(f"domain taxi(slip={slip}, max_steps=1000)\n{program}", learner="random")).trace
    slips = hidden = 0
    for step, following in pairwise(trace.steps):
        meant, said = step.acting[0].action[5:-1], re.search(r"slipped (\w+)", step.outcome or "")
        assert not said or sum(one * other for one, other in zip(WAYS[meant], WAYS[said[1]], strict=True)) == 0
        (x, y), (east, north) = read(step.readings, "TaxiX", "TaxiY"), WAYS[said[1] if said else meant]
        walled = (east and (min(x, x + east), y) in WALLS_EAST_OF) or not (0 <= x + east < 5 and 0 <= y + north < 5)
        assert read(following.readings, "TaxiX", "TaxiY") == ((x, y) if walled else (x + east, y + north))
        assert ("hit a wall" in (step.outcome or "")) == bool(walled)
        slips, hidden = slips + bool(said), hidden + bool(said and walled)
    assert slips == pytest.approx(1000 * slip, abs=50 * (0 < slip < 1))
    assert (hidden > 50) == (slip > 0)


def test_steps_that_are_told_as_one_keep_their_outcomes():
    text = str(hamrun.explain(train("domain taxi(max_steps=2)\nmachine Top():\n    while True:\n        Putdown()\n")))
    assert "  in step 1, nobody is riding\n  in step 2, nobody is riding\n  reward -20\n" in text


def test_gather_names_its_directions_and_its_collisions():
    run = hamrun.train(hamrun.shipped_programs()["gather"], episodes=1, learner="random")
    events = ""
    for seed in range(4):
        for step, following in pairwise(hamrun.explain(run, seed=seed).trace.steps):
            outcome, after = step.outcome or "", {thread.effectors: thread.readings for thread in following.acting}
            assert step.reward == -len(step.acting) + 20 * (outcome.count("delivered") - outcome.count("collided"))
            for thread in step.acting:
                worker = f"worker {thread.effectors[0]}"
                if thread.effectors in after:
                    (x, y, had), (*cell, has) = (
                        read(each, "X", "Y", "Loaded") for each in (thread.readings, after[thread.effectors])
                    )
                    moved = thread.action.startswith("Move") and f"{worker} collided" not in outcome
                    east, north = WAYS[thread.meaning] if moved else (0, 0)
                    assert cell == [x + east, y + north]
                    assert (f"{worker} found ore" in outcome) == (has and not had)
                    assert (f"{worker} collided and spilled" in outcome) == (had and not has)
            events += outcome
    assert all(word in events for word in ("spilled", "found ore", "found no ore", "delivered"))


@pytest.mark.parametrize("learner", ["random", "hamq-int"])
def test_a_receivers_rank_is_named_as_the_keeper_who_has_it(learner):
    run, named = hamrun.train(hamrun.shipped_programs()["keepaway"], steps=200, learner=learner), 0
    for step in (step for seed in range(4) for step in hamrun.explain(run, seed=seed, steps=60).trace.steps):
        keepers = {read(thread.readings, "MyRank")[0]: thread.effectors[0] for thread in step.acting}
        pending = [each.choice for joint in step.decisions for each in joint if each.effectors[0] == keepers[0]]
        for choice in filter(None, pending):
            pending += [each.then for each in choice.alternatives]
            for each in choice.alternatives if choice.label in ("receiver", "speed") else ():
                assert each.meaning == (f"to keeper {keepers[int(each.text)]}" if choice.label == "receiver" else None)
                named += bool(each.meaning)
            for given in choice.given:
                if rank := re.fullmatch(r"Clearance\((\d)\)", given.term):
                    keeper = step.acting[int(given.meaning.removeprefix("keeper "))]
                    assert read(keeper.readings, "MyRank", "MyClearance") == (int(rank[1]), float(given.value))
    assert named > 10


DOORS = """
import hamrun

class Doors(hamrun.Domain):
    def reset(self, rng):
        self.opened = None

    @hamrun.action
    def Open(self, door: int):
        self.opened = door
        return door, True

    def explain_call(self, effector, name, arguments):
        return ["the red door", "the blue door"][arguments[0]]

    def explain_step(self):
        return f"door {self.opened} creaked"

    def explain_ending(self):
        return "the hall was left"
"""


def doors_run(domain=DOORS):
    Path("doors.py").write_text(domain)
    return train('domain "doors.py"()\nmachine Top():\n    Open(Choose(0, 1))\n', episodes=200)


def test_a_python_domain_has_its_say_in_the_text_and_in_json(cli):
    doors_run().save("run")
    text, told = cli("explain run").stdout, json.loads(cli("explain run --json").stdout)
    for part in (
        "  0 [the red door] ",
        "does Open(1) [the blue door] in",
        "\n  door 1 creaked\n",
        ": the hall was left.",
    ):
        assert part in text
    step = told["steps"][0]
    meanings = [each["meaning"] for each in (*step["decisions"][0][0]["choice"]["alternatives"], *step["acting"])]
    assert meanings == ["the red door", "the blue door", "the blue door"]
    assert (step["outcome"], told["cause"]) == ("door 1 creaked", "the hall was left")


def test_a_domain_explains_itself_among_its_own_files(monkeypatch):
    Path("sound.txt").write_text("a bell rang")
    methods = "    def reset(self, rng):\n        self.opened = open('sound.txt').read()\n"
    methods += "    def explain_step(self):\n        return open('sound.txt').read()\n"
    run = doors_run(DOORS + methods).save(Path("run").resolve())
    Path("sound.txt").unlink()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert hamrun.explain(run.path).trace.steps[0].outcome == "a bell rang"
    hamrun.watch(run.path, "here.html")
    assert "a bell rang" in Path("here.html").read_text()


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("def explain_step(self): return 3", "explain_step must return text or None, not 3"),
        ("def explain_call(self, *call): return 1 / 0", r"(?s)explain_call raised ZeroDivisionError.*doors\.py:\d+"),
        ("def draw_actions(self, actions): return 'here'", "draw_actions must return a list of shapes, not 'here'"),
    ],
)
def test_a_faulty_explanation_is_named_and_training_never_meets_it(addition, message):
    run = doors_run(f"{DOORS}\n    {addition}\n")
    with pytest.raises(hamrun.HamError, match=message):
        hamrun.watch(run)


def test_a_plug_in_has_its_say(monkeypatch):
    Path("site/cliff-1.dist-info").mkdir(parents=True)
    Path("site/cliff-1.dist-info/METADATA").write_text("Name: cliff\nVersion: 1\n")
    Path("site/cliff-1.dist-info/entry_points.txt").write_text("[hamrun.domains]\ncliff = cliff_plugin:Cliff\n")
    for folder in (Path("site").resolve(), Path(__file__).parents[2] / "examples" / "plugin"):
        monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(plugins, "installed", plugins.installed.__wrapped__)  # without its cache
    run = train("domain cliff(length=12)\nmachine Top():\n    while True:\n        Run()\n")
    traces = [hamrun.explain(run, seed=seed).trace for seed in range(12)]
    assert {(trace.steps[-2].reward, trace.cause) for trace in traces} == {
        (-20, "the runner fell"),
        (-1, "the path's end was reached"),
    }
    assert [step.acting[0].meaning for step in traces[0].steps[:5]] == [None] * 4 + ["beside the edge"]
