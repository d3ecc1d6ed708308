import random
import subprocess
import sys
from pathlib import Path

import pytest

import hamrun
from hamrun import HamError
from tests.own_problems import program

SHOP = """\
import hamrun

class Shop(hamrun.Domain):
    def __init__(self, capacity: int = 3) -> None:
        self.capacity = capacity

    def reset(self, rng) -> None:
        self.rng, self.stock, self.day = rng, 0, 0

    @hamrun.sensor
    def Stock(self) -> int:
        return self.stock

    @hamrun.sensor
    def Day(self) -> int:
        return self.day

    @hamrun.sensor
    def Share(self, n: int) -> int:
        return 6 // n

    @hamrun.action
    def Order(self, n: int) -> tuple[float, bool]:
        self.stock, reward = self.sell(self.stock, n, self.rng.integers(3))
        self.day += 1
        return reward, self.day == 3

    def sell(self, stock, n, demand):
        stock = min(stock + n, self.capacity)
        return stock - min(stock, demand), 4 * min(stock, demand) - n
"""
EXACT = """
    def starts(self):
        yield 1, (0, 0)

    def actions(self, state):
        return [("Order", n) for n in range(3)]

    def outcomes(self, state, action):
        for demand in range(3):
            stock, reward = self.sell(state[0], action[1], demand)
            yield 1 / 3, (stock, state[1] + 1), reward, state[1] == 2

    def set_state(self, state):
        self.stock, self.day = state
"""
CREW = """\
import hamrun

class Crew(hamrun.Domain):
    effectors = 2
    constants = {"Left": 0, "Right": 1}

    def reset(self, rng):
        self.state = [Side(rng), Side(rng)]

    @hamrun.sensor
    def Load(self, effector):
        return self.state[effector]

    @hamrun.action
    def Lift(self, effector, side):
        return float(["left", "right"][side] == self.state[effector]), False

    def idle(self, effector):
        return -100, False

    def tick(self):
        return [10, 20], True

def Side(rng):
    return rng.choice(["left", "right"])
"""
ORDERING = "while True:\n    Order(Choose(0, 1, 2))"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("work").mkdir()

    def both(python=SHOP, body=ORDERING, options=""):
        Path("work/shop.py").write_text(python, encoding="utf-8")
        return program("work", body, f'"shop.py"({options})')

    return both


def best(stock=0, day=0):
    def value(n):
        held = min(stock + n, 3)
        return sum(4 * min(held, want) - n + best(held - min(held, want), day + 1) for want in range(3)) / 3

    return 0 if day == 3 else max(map(value, range(3)))


def test_solve_and_training_reach_the_best_return(write):
    path = write(SHOP + EXACT)
    solution = hamrun.solve(path)
    assert solution.optimal_return == pytest.approx(best()) and solution.flat_optimal_return == pytest.approx(best())
    run = hamrun.train(path, episodes=6000, overrides={"learner.epsilon": 0.5, "learner.alpha_halflife": 300})
    evaluation = run.evaluate(3000)
    assert evaluation.mean_return == pytest.approx(best(), abs=3 * evaluation.standard_error + 0.1)
    with pytest.raises(HamError, match="lacks the methods starts, actions, outcomes, set_state"):
        hamrun.solve(write())


def test_options_reach_the_constructor_and_max_steps_is_always_one(write):
    path = write(body="Order(9)\nassert Stock() > 6\nOrder(0)\nOrder(0)", options="capacity=9, max_steps=2")
    assert hamrun.train(path, episodes=1).log["steps"].tolist() == [2]
    with pytest.raises(HamError, match=r"no option 'capacty'; did you mean 'capacity'\?"):
        hamrun.check(write(options="capacty=1"))


def test_the_run_keeps_the_file_and_resumes_exactly(write):
    path = write(SHOP.replace("capacity: int = 3", "capacity: int = 3, prices: dict = {}"))
    whole = hamrun.train(path, episodes=40, seed=3)
    hamrun.train(path, episodes=15, seed=3, out="run")
    Path("work/shop.py").write_text("raise SystemExit\n", encoding="utf-8")
    with pytest.raises(HamError, match=r"shop.py:1:1: cannot resume: the program has changed"):
        hamrun.train(path, episodes=40, out="run", resume=True)
    assert hamrun.train("run", episodes=40, resume=True).log.tolist() == whole.log.tolist()


def test_only_playing_a_run_executes_its_python(write):
    hamrun.train(write(SHOP + "\nopen('executed', 'w').close()\n"), episodes=5, out="run")
    for line, executes in (
        ("rules run", False),
        ("plot run --out curve.png", False),
        ("plot run --x hours --out curve.png", False),
        ("eval run --episodes 1", True),
    ):
        Path("executed").unlink(missing_ok=True)
        result = subprocess.run([sys.executable, "-m", "hamrun", *line.split()], capture_output=True, text=True)
        assert Path("executed").exists() == executes
        assert result.returncode == ("hours" in line), result.stderr


def test_the_file_finds_its_neighbours(write):
    Path("work/shop_prices.py").write_text("PRICE = 4\n", encoding="utf-8")
    Path("work/capacity.txt").write_text("2", encoding="utf-8")
    python = "import pathlib, shop_prices\n" + SHOP.replace(
        "= capacity", "= int(pathlib.Path(__file__).with_name('capacity.txt').read_text())"
    )
    assert hamrun.train(write(python), episodes=2).evaluate(2).mean_steps == 3


@pytest.mark.parametrize(
    ("old", "new", "body", "ham_place", "python_place"),
    [
        ("", "", "Order(Share(Stock()))", "3:11: Share raised ZeroDivisionError", "20:16"),
        ("4 * min(stock, demand) - n", "1 / n", "Order(1)\nOrder(0)", "4:5: Order raised ZeroDivisionError", "30:44"),
        ("return self.day\n", "return self.dai\n", ORDERING, "4:15: Day raised AttributeError", "16:16"),
        ("= capacity", "= capacity.x", ORDERING, r"1:\d+: Shop\(\) raised AttributeError", "5:25"),
        ("import hamrun", "import hamrun, nothing", ORDERING, r"1:\d+: .*No module named 'nothing'", "1:1"),
        ("def sell(self,", "def sell(self", ORDERING, r"1:\d+: .*shop.py is not valid Python", "28:19"),
    ],
)
def test_an_exception_shows_both_lines(write, old, new, body, ham_place, python_place):
    with pytest.raises(HamError, match=rf"(?s)main.ham:{ham_place}.*work/shop.py:{python_place}: raised here"):
        hamrun.train(write(SHOP.replace(old, new), body), episodes=1)


def test_a_sensors_fault_counts_only_down_the_alternative_that_is_taken(write):
    body = """
        while True:
            if Choose(True, False, default=False):
                Order(1 if Share(Stock()) else 2)
            Order(0)
    """
    assert hamrun.train(write(body=body), episodes=3, overrides={"learner.epsilon": 0}).steps == 9


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return reward, self.day == 3", "return reward", r"4:9: Order must return \(reward, done\)"),
        ("return reward, self.day == 3", "pass", r"4:9: Order must return \(reward, done\), not None"),
        ("return reward, self.day == 3", "return True, 1.0", "4:9: Order must .* are the two swapped"),
        ("return reward, self.day == 3", "return 0, 2.5", "done must be True or False, not 2.5"),
        ("return reward,", "return '1',", "the reward must be one number, not '1'"),
        ("return reward,", "return [1, 2],", r"the reward must be one number, not \[1, 2\]"),
        ("return reward,", "return float('nan'),", "4:9: Order returned a reward of nan"),
        ("return self.stock\n", "return float('nan')\n", "Stock returned NaN"),
        ("return self.stock\n", "return 0.5\n", "Stock is annotated '-> int', but it returned 0.5"),
        ("int:\n        return self.stock", "dict:\n        return {}", "Stock returned a dict"),
        ("hamrun.Domain", "", "one subclass of hamrun.Domain, but it has none"),
        ("def reset", "def restart", "Shop needs the method 'reset'"),
        ("@hamrun.action", "", "Shop has no action"),
    ],
)
def test_a_broken_contract_is_a_clear_error(write, old, new, message):
    with pytest.raises(HamError, match=message):
        hamrun.train(write(SHOP.replace(old, new)), episodes=1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Stock(self) -> int", "Stock(self) -> float"),
        (" -> int:\n        return self.stock", ":\n        return [0.5]"),
    ],
)
@pytest.mark.parametrize("learner", ["maxq-0", "maxq-q", "mbpi", "replay"])
def test_a_learner_with_no_network_is_told_which_have_one(write, old, new, learner):
    with pytest.raises(HamError, match=r"\.ham:\d+:\d+: this sees the whole state.* decomposed, hamq or hamq-int"):
        hamrun.train(write(SHOP.replace(old, new)), episodes=1, learner=learner)


def test_a_reward_may_be_an_array_of_one_but_solve_refuses_a_swap_too(write):
    boxed = SHOP.replace("return reward,", "return __import__('numpy').array([[reward]]),")
    assert hamrun.train(write(boxed), episodes=9).log.tolist() == hamrun.train(write(), episodes=9).log.tolist()
    with pytest.raises(HamError, match="are the two swapped"):
        hamrun.solve(write(SHOP + EXACT.replace("reward, state[1] == 2", "state[1] == 2, reward")))


def test_integers_keep_all_their_bits(write):
    python = SHOP.replace("6 // n", "n - 2**60").replace("self.sell(self.stock, n,", "(0, n - 2**60) or (")
    path = write(python, f"big = {2**60} + 1 + Day()\nassert Share(big) == 1\nOrder(big + 2)")
    assert hamrun.train(path, episodes=1).log["reward"].tolist() == [3]


def test_the_seed_decides_the_global_generators_too(write):
    draw = "(random.random() + numpy.random.rand())"
    python = f"import random, numpy\nAT_IMPORT = {draw}\n" + SHOP.replace("= capacity", f"= capacity + {draw}")
    python = python.replace("return reward,", f"return reward + AT_IMPORT + self.capacity + {draw},")
    python, logs, state = python.replace("n, self.capacity", "n, 3"), [], random.getstate()
    for seed in (1, 1, 2):
        python += "\n"  # so that it is imported anew
        logs.append(hamrun.train(write(python), episodes=5, seed=seed).log.tolist())
    assert logs[0] == logs[1] != logs[2]
    assert random.getstate() == state


def test_a_missing_file(tmp_path):
    with pytest.raises(HamError, match=r"main.ham:1:\d+: cannot read '.*shop.py'"):
        hamrun.check(program(tmp_path, ORDERING, '"shop.py"()'))


def test_annotations_give_ranges_and_defaults_give_shorter_calls(write):
    python = "from typing import Annotated\n" + SHOP.replace(
        "Order(self, n: int", "Order(self, n: Annotated[int, range(3)] = 0"
    )
    assert hamrun.train(write(python, "Order()\nassert Stock() == 0\nOrder(2)"), episodes=1).steps == 2
    with pytest.raises(HamError, match="Order's 'n' must be an integer from 0 to 2"):
        hamrun.check(write(python, "Order(3)"))


@pytest.mark.parametrize("team", ["joint", "independent"])
def test_a_team_learns_from_sensors_of_any_type(write, team):
    path = write(CREW, "parallel hand in Effectors():\n    Lift(Choose(Left, Right))")
    hamrun.train(
        path, episodes=400, overrides={"learner.team": team, "learner.epsilon": 0.5, "learner.alpha": 1}, out="run"
    )
    assert hamrun.load("run").evaluate(20).mean_return == 32


def test_an_effector_with_no_thread_is_idle(write):
    path = write(CREW, 'parallel hand in [1]:\n    Lift(Left if Load() == "left" else Right)')
    assert hamrun.evaluate(path, 5).mean_return == 31 - 100
