"""Python helpers: what reaches them, what comes back, their faults, and the runs that keep them."""

import shutil
from pathlib import Path
from textwrap import dedent, indent

import numpy as np
import pytest
from gymnasium import spaces

import hamlang
import hamrun
from hamrun import HamError
from hamrun.analysis.checking import warnings_of
from hamrun.studies.experiment import read_experiment
from hamrun.studies.trial import Trial, attempt, packed
from runtime.setup import set_up
from tests.own_problems import Scripted, Shifts

PICTURES = spaces.Dict(image=spaces.Box(0, 255, (2, 3), np.uint8), mission=spaces.Text(20), way=spaces.Discrete(4))

GRID = """
import hamrun, numpy as np
class Grid(hamrun.Domain):
    def reset(self, rng): self.time = 0
    @hamrun.sensor
    def Cells(self): return np.full((2, 2), self.time)
    @hamrun.action
    def Pay(self, amount):
        self.time += 1
        return amount, self.time == 3
    def starts(self): return [(1, 0)]
    def actions(self, state): return [("Pay", 0)]
    def outcomes(self, state, action): return [(1, state + 1, action[1], state == 2)]
    def set_state(self, state): self.time = state
"""

TRAIL = """
class Trail(hamrun.Observer):
    def reset(self): self.seen = []
    def observe(self, observation, info): self.seen.append((observation, info))
    @hamrun.sensor
    def Seen(self): return [observation for observation, _ in self.seen]
    @hamrun.sensor
    def Last(self, part): return self.seen[-1][0][part]
    @hamrun.sensor
    def Told(self, key): return self.seen[-1][1][key]
    @hamrun.sensor
    def Count(self) -> int: return len(self.seen)
"""


def write(python, body, domain="taxi()", machines="", folder="."):
    """The Python begins on line 2, and the body of Top on line 4."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "helpers.py").write_text(f"import hamrun, numpy as np\n{dedent(python).strip()}\n")
    top = indent(dedent(body).strip(), "    ")
    Path(folder, "main.ham").write_text(f'import "helpers.py"\ndomain {domain}\nmachine Top():\n{top}\n{machines}\n')
    return Path(folder, "main.ham")


def train(path, episodes=1, **settings):
    return hamrun.train(path, episodes=episodes, select=False, **{"learner": "hamq-int"} | settings)


def pictures(count=3):
    images = np.arange(6 * count, dtype=np.uint8).reshape(count, 2, 3)
    return Scripted(PICTURES, [{"image": image, "mission": "get a key", "way": np.int64(2)} for image in images])


@pytest.mark.parametrize(
    ("written", "arrives"),
    [
        ("", ()),
        ("1, 2.5, True, North", (1, 2.5, True, 0)),
        ("-2**62, 'a', None, [1, [2.0]]", (-(2**62), "a", None, (1, (2.0,)))),
        ("TaxiX() * 0, TaxiX() * 0.0, TaxiX() > 9", (0, 0.0, False)),
    ],
)
def test_arguments_arrive_as_pythons_values(written, arrives):
    train(write("def Shown(*arguments): return repr(arguments)", f'assert Shown({written}) == "{arrives!r}"'))


@pytest.mark.parametrize(
    ("returned", "annotation", "printed"),
    [
        ("3", "", "3"),
        ("np.int64(-3)", "", "-3"),
        ("np.int16(3)", "-> int", "3"),
        ("3", "-> float", "3.0"),
        ("np.float32(0.5)", "-> 'float'", "0.5"),
        ("np.bool_(1)", "", "True"),
        ("0", "-> bool", "False"),
        ("None", "", "None"),
        ("4, np.int64(-5)", "", "[4, -5]"),
        ("[1, True, 0.5]", "", "[1, True, 0.5]"),
        ("0.5, np.float32(-2)", "", "[0.5, -2.0]"),
        ("[True, np.bool_(0), True]", "", "[True, False, True]"),
        ("list(range(63))", "", str(list(range(63)))),
        ("[]", "", "[]"),
        ("list(range(64))", "", str(list(range(64)))),
        ("'door'", "-> str", "door"),
        ("np.eye(2, dtype=int)", "", "[[1, 0], [0, 1]]"),
    ],
)
def test_a_result_becomes_a_value(capfd, returned, annotation, printed):
    train(write(f"def F() {annotation}: return {returned}", "print(F())\nPickup()"))
    assert capfd.readouterr().err.splitlines() == [printed]


def test_arrays_and_text_are_passed_as_they_are():
    python = """
    def Form(array): return f"{type(array).__name__} {array.dtype} {array.shape}"
    def Kind(value): return type(value).__name__
    def Flipped(image): return image.T
    def At(array, x, y): return array[x, y]
    """
    body = """
    for time in range(2):
        assert Form(Obs("image")) == "ndarray uint8 (2, 3)" and Form(Flipped(Obs("image"))) == "ndarray uint8 (3, 2)"
        assert [Kind(Obs("mission")), Kind(Obs("way")), Kind(Obs())] == ["str", "int", "dict"]
        assert At(Flipped(Obs("image")), Two(), time) == 6 * time + 3 * time + 2
        assert Kind(Obs("image", time, 1)) == "int"
        listed = Obs("image")
        assert Kind(listed) == "tuple"
        Act(0)
    """
    env = pictures()
    train(write(python, body, "gymnasium()", "machine Two(): return 2"), env=env)
    assert len(env.received) == 2


@pytest.mark.parametrize(
    ("body", "places"),
    [
        ('image = Obs("image")\nsame = image\nAct(Choose(F(image), F(same)))', [(6, 18), (6, 28)]),
        ('Act(Choose(0, Plan(Obs("image"))))', [(5, 30)]),
        ('Act(Choose(0, Plan(seen=Obs("image"))))', [(5, 30)]),
        ('image = Obs("image")\nway = Obs("way")\nAct(Choose(F(image[:]), F(way), F(Obs("image")), Plan(way)))', []),
    ],
)
def test_an_array_that_reaches_a_helper_flat_is_warned_of(body, places):
    path = write("def F(image): return 0", body, "gymnasium()", "machine Plan(seen): return F(seen)" * ("Plan" in body))
    warnings = warnings_of(set_up(hamlang.load(path), env=pictures()))
    assert [(each.place.line, each.place.column) for each in warnings] == places
    assert all("not as an array of shape (2, 3); write Obs('image') here" in each.message for each in warnings)


def test_a_python_domains_array_reaches_a_helper_in_training_and_in_solve():
    Path("grid.py").write_text(GRID)
    body = "while True:\n    Pay(Choose(Trace(Cells()), 1))"
    path = write("def Trace(cells): return cells.trace()", body, '"grid.py"()')
    assert (
        hamrun.solve(path).optimal_return
        == train(path, 300, overrides={"learner.alpha": 1}).evaluate(1).mean_return
        == 1 + 2 + 4
    )


def test_helpers_serve_wherever_a_pure_machine_does():
    """The same program with machines in their place is the reference."""
    functions = {
        "Far(x, y)": "x + y > 4",
        "Zone(x)": "x // 2",
        "Guess(x)": "1 if x < 2 else 3",
        "Ways(y)": "[0, 1, 2 + y % 2]",
    }
    body = """
    given Zone(TaxiX()), TaxiY()
    while True:
        until Far(TaxiX(), TaxiY()):
            Choose(Walk(), Pickup(), name="task")
        Putdown()
    """
    walk = """
machine Walk():
    if Zone(TaxiX()) != 1:
        Move(Choose(Ways(TaxiY()), name="way", default=Guess(TaxiX())))
    else:
        Move(Choose(0, 2, name="other"))
"""
    python = "\n".join(f"def {call}: return {result}" for call, result in functions.items())
    machines = "\n".join(f"machine {call}: return {result}" for call, result in functions.items())
    helped = train(write(python, body, machines=walk), 30)
    plain = train(write("", body, machines=walk + machines), 30)
    assert helped.log.tolist() == plain.log.tolist()
    assert "Zone(TaxiX()) != 1" in repr(helped.rules)
    assert "Zone(TaxiX())=" in str(hamrun.explain(helped))


def test_a_call_with_the_same_arguments_is_made_once_a_step(capfd):
    python = """
    def Twice(x):
        print("twice", x)
        return 2 * x
    def Corner(image):
        print("corner")
        return image[0, 0]
    """
    body = """
    given Twice(2), Corner(Obs("image"))
    while Twice(2) == Twice(Twice(1)):
        Act(Choose(Corner(Obs("image")) % 2, Twice(Obs("way")) - 2, default=Twice(2) - 2))
    """
    run = train(write(python, body, "gymnasium()"), env=pictures(4))
    assert run.steps == 3
    assert sorted(capfd.readouterr().out.splitlines()) == sorted(["twice 1", "twice 2", "corner"] * 3)


def test_an_exception_shows_the_python_line_and_the_programs():
    python = "def Outer(x): return x\ndef Share(n):\n    return 1 // n"
    path = write(python, "Move(Pick(1))\nMove(Pick(0))", machines="machine Pick(n): return Outer(Share(n))")
    with pytest.raises(HamError) as raised:
        train(path)
    assert str(raised.value).splitlines() == [
        "main.ham:6:25: Share raised ZeroDivisionError: integer division or modulo by zero",
        "    machine Pick(n): return Outer(Share(n))",
        "                            ^",
        "  in Pick, called by Top at main.ham:5:10",
        "helpers.py:4:12: raised here",
        "        return 1 // n",
        "               ^",
    ]


@pytest.mark.parametrize(
    ("python", "message"),
    [
        ("def F(): return {1}", "F returned a set"),
        ("def F(): return np.nan", "F returned NaN"),
        ("def F(): return 0.5, np.nan", "F returned NaN"),
        ("def F(): return 2**63", "does not fit in a 64-bit integer"),
        ("def F(): return 1, 2**63", "does not fit in a 64-bit integer"),
        ("def F() -> int: return 1, 2", "F is annotated '-> int'"),
        ("def F() -> int: return 0.5", "F is annotated '-> int', but it returned 0.5"),
        ("def F(): return [0] * 100_001", "limited to 100,000 elements"),
        ("def F(): raise SystemExit(0)", r"F called sys.exit\(0\)"),
    ],
)
def test_a_bad_result_is_located(python, message):
    with pytest.raises(HamError, match=f"main.ham:4:10: .*{message}"):
        train(write(python, "Move(F())"))


def test_a_fault_counts_only_where_the_program_really_goes():
    path = write("def Bad(): return 1 // 0", "Move(Choose(0, Bad(), default=0))")
    assert train(path, overrides={"learner.epsilon": 0}).steps == 1


@pytest.mark.parametrize(
    ("python", "body", "message"),
    [
        ("def F(:", "Move(F())", r"(?s)main.ham:1:8: .*helpers.py is not valid Python.*helpers.py:2:"),
        ("import nowhere", "Move(F())", r"(?s)main.ham:1:8: .*No module named 'nowhere'.*helpers.py:2:1"),
        ("def Route(): pass", "Move(Rout())", "4:10: .*did you mean 'Route'"),
        ("def F(a, b=1): pass", "Move(F())", r"4:10: expected F\(a\) or F\(a, b\)"),
        ("def _F(): pass", "Move(_F())", "unknown machine"),
        ("from os import getpid", "Move(getpid())", "unknown machine"),
        ("def Move(): pass", "Pickup()", "1:8: a helper cannot be named 'Move': that is an action"),
        ("def len(): pass", "Pickup()", "1:8: a helper cannot be named 'len': that is a built-in"),
        ("def Top(): pass", "Pickup()", "a machine cannot be named 'Top': that is a helper"),
        (f"{TRAIL}\ndef Count(): pass", "Pickup()", "1:8: there are two helpers named 'Count'"),
        (TRAIL.replace("def observe", "def see"), "Pickup()", "1:8: Trail needs the method 'observe'"),
        ("def F(*a): pass", "F(F(), Pickup())", "4:12: this argument of F may act"),
    ],
)
def test_check_finds_a_fault(python, body, message):
    with pytest.raises(HamError, match=message):
        hamrun.check(write(python, body))


def test_all_names_the_helpers_and_one_may_hide_a_built_in():
    python = "from math import hypot\ndef floor(x): return 7\n__all__ = ['hypot', 'floor']"
    assert train(write(python, "assert hypot(3, 4) == 5 and floor(0.5) == 7\nPickup()")).steps == 1


def test_a_real_helper_in_a_given_line_brings_a_network():
    path = write("def Angle(x) -> float: return x / 7", "given Angle(TaxiX())\nMove(Choose(0, 1))")
    assert set_up(hamlang.load(path)).settings.options["learner.values"] == "network"


def test_an_observer_sees_each_reset_and_step_and_the_controller_shows_it_the_same():
    body = """
    for time in range(3):
        assert Seen() == [4, 2, 3][: time + 1] and Told("depth") == 7
        Act(Choose([Seen()[-1] % 3]))
    """
    env = Scripted(observations=[4, 2, 3, 0], info={"depth": 7})
    controller = train(write(TRAIL, body, "gymnasium()"), 2, env=env).controller()
    assert env.received == [1, 2, 0] * 2
    for _ in range(2):
        controller.reset()
        assert [controller.act(seen, {"depth": 7}) for seen in (4, 2, 3)] == [1, 2, 0]


def test_each_of_a_team_has_an_observer_that_sees_only_its_own_observations():
    body = """
    parallel agent in Effectors():
        for _ in range(4):
            Act(0)
        assert Seen() == [[0, 1, 2], [0, 1, 2, 3, 4], [3, 4]][agent]
        Act(0)
    """
    assert train(write(TRAIL, body, "pettingzoo()"), 2, env=Shifts).steps == 10
    with pytest.raises(HamError, match="4:11: Count is for one effector, but this thread owns 3"):
        train(write(TRAIL, "print(Count())", "pettingzoo()"), env=Shifts)


def test_on_a_compiled_domain_an_observer_sees_the_sensors_and_a_resumed_run_begins_a_new_episode():
    body = """
    for time in range(10):
        assert Last("TaxiX") == TaxiX() and Count() == time + 1
        Move(Choose(East, West))
    """
    hamrun.train(write(TRAIL, body), steps=15, out="run", select=False, learner="hamq-int")
    assert hamrun.train("run", steps=36, resume=True).log["steps"].tolist() == [10] * 3
    with pytest.raises(HamError, match=r"main.ham:1:8: \w+ reads an observer's memory"):
        hamrun.solve("main.ham")


@pytest.mark.parametrize(("count", "place"), [(0, "1:8"), (1, "4:5")])
def test_an_observers_exception_is_located(count, place):
    python = TRAIL.replace("self.seen.append(", f"1 / (len(self.seen) - {count}); self.seen.append(")
    with pytest.raises(HamError, match=rf"(?s)main.ham:{place}: Trail.observe raised ZeroDiv.*helpers.py:4:"):
        train(write(python, "Move(Count())"))
    assert train(write(python, "Pickup()")).steps == 1  # It runs only if the program reads it.


@pytest.mark.parametrize(
    ("domain", "action"), [("taxi(max_steps=9)", "Move"), ('gymnasium(id="FrozenLake-v1", max_steps=9)', "Act")]
)
def test_what_an_observer_draws_follows_the_seed(capfd, domain, action):
    python = """
    class Particle(hamrun.Observer):
        def observe(self, observation, info): self.way = np.random.randint(4)
        @hamrun.sensor
        def Guess(self) -> int: return self.way
    """
    path = write(python, f"while True:\n    print(Guess())\n    {action}(Choose(Guess(), 1))", domain)
    outcomes = []
    for own_seed in (1, 2):
        np.random.seed(own_seed)
        run = hamrun.train(path, episodes=3, learner="hamq-int")
        outcomes.append((capfd.readouterr().err, run.log.tolist(), run.selection))
        callers = np.random.RandomState(own_seed)
        if action == "Act":  # The controller draws from the caller's generator, as it finds it.
            run.controller().act(0)
            assert int(capfd.readouterr().err) == callers.randint(4)
        assert np.random.rand() == callers.rand()
    assert outcomes[0] == outcomes[1]


def paying(folder):
    """Its helper lies in a folder of its own, was saved on Windows, and imports and reads more when it is called."""
    Path(folder, "lib").mkdir(parents=True)
    python = """\ufefffrom pathlib import Path
def Best():
    import offset
    return offset.VALUE + int(Path(__file__).with_name("best.txt").read_text())
"""
    Path(folder, "lib/skills.py").write_bytes(python.replace("\n", "\r\n").encode())
    Path(folder, "lib/offset.py").write_text("VALUE = 1")
    Path(folder, "lib/best.txt").write_text("1")
    Path(folder, "lib/skills.ham").write_text('import "skills.py"')
    domain = 'domain gymnasium(id="FrozenLake-v1", is_slippery=False, desc=["SG"])'
    Path(folder, "main.ham").write_text(f'import "lib/skills.ham"\n{domain}\nmachine Top(): Act(Choose([Best()]))')
    return Path(folder, "main.ham")


def test_a_run_keeps_its_helpers_and_what_they_read():
    path = paying("work")
    train(path, 2, out="run")
    Path("work/lib/skills.py").write_text("def Best(): return 0")
    assert hamrun.load("run").evaluate(1).mean_return == 1
    with pytest.raises(HamError, match=r"skills.py:1:1: cannot resume: the program has changed"):
        hamrun.train(path, episodes=4, out="run", resume=True)
    shutil.rmtree("work")
    assert hamrun.load("run").controller().act(0) == 2
    assert hamrun.train("run", episodes=4, resume=True).log["reward"].tolist() == [1] * 4


def test_helpers_travel_to_a_machine_that_lacks_them():
    Path("e.toml").write_text(f'seeds = 1\nepisodes = 2\n[[arm]]\nname = "a"\nprogram = "{paying("work")}"\n')
    recipe = packed(read_experiment(Path("e.toml")).arms[0].recipe)
    shutil.rmtree("work")
    assert attempt(Trial(recipe, 0)).curve.returns == [1, 1]


def test_a_domain_and_the_program_share_one_module_of_helpers():
    Path("grid.py").write_text(f"import helpers\nhelpers.PAY = 5\n{GRID}")
    assert train(write("PAY = 1\ndef Rate(): return PAY", "Pay(Rate())", '"grid.py"()')).log["reward"].tolist() == [5]


def test_reading_a_run_executes_no_helper(cli):
    Path("marks").mkdir()
    python = f"open({str(Path('marks/ran').resolve())!r}, 'w').close()\ndef Zero(): return 0"
    train(write(python, "Move(Choose(Zero(), 1))"), 3, out="run")
    Path("marks/ran").unlink()
    Path("helpers.py").unlink()  # so that this process would execute the run's copy anew
    cli("rules run")
    assert "no length in time" in cli("plot run --x hours", status=1).output
    assert not Path("marks/ran").exists()
    hamrun.load("run").evaluate(1)
    assert Path("marks/ran").exists()
