import random

import pytest

import hamrun
from runtime.domains.driver import Driver
from runtime.domains.gather import Gather
from runtime.domains.gather.exact import HOME, Worker
from runtime.domains.gather.names import DEPOT, MINE
from runtime.domains.gather.yard import put
from runtime.native.random import Stream

NORTH, EAST, SOUTH, WEST = range(4)
STEPS = {NORTH: (0, 1), EAST: (1, 0), SOUTH: (0, -1), WEST: (-1, 0), None: (0, 0)}
MOVE, DIG, UNLOAD, WAIT = Gather.vocabulary.actions
SENSORS = {sensor.name: sensor for sensor in Gather.vocabulary.sensors}
PROGRAM = """domain gather(workers=2)
learner hamq-int(alpha=0.3, epsilon=0.3, alpha_halflife=10000)
machine Top():
    parallel worker in Effectors():
        while LoadsLeft() > 0:
            goal = Depot if Loaded() else Mine
            if not At(goal):
                Choose(Move(Choose(WaysTo(goal))), Wait())
            elif Loaded():
                Unload()
            else:
                Dig()
"""


def plain_moves(places, ways, width, size):
    """The rule as the manual has it, pair by pair until nothing changes: where each ends, and who collided."""
    aims = [(x + STEPS[way][0], y + STEPS[way][1]) for (x, y), way in zip(places, ways, strict=True)]
    aims = [aim if 0 <= aim[0] < width and 0 <= aim[1] < size else at for aim, at in zip(aims, places, strict=True)]
    stopped, team = set(), range(len(places))
    while more := {
        one
        for one in team
        for other in team
        if one != other and aims[one] != places[one]
        if aims[one] == aims[other] or (aims[one], aims[other]) == (places[other], places[one])
    }:
        stopped |= more
        aims = [places[one] if one in more else aims[one] for one in team]
    return aims, stopped


def test_collisions_in_a_crowd():
    gather, draw = Gather(workers=5, width=5, size=2, crash=7), random.Random(0)
    driver, crashes = Driver(gather, Stream.seeded(0)), []
    yard = driver.kernel.state
    for _ in range(3_000):
        driver.reset()
        places = [divmod(cell, 2) for cell in draw.sample(range(8), 5)]
        ways = draw.choices(list(STEPS), k=5)
        for worker, (x, y) in enumerate(places):
            put(yard, worker, 2 * x + y)
        yard.loaded[:] = True
        reward, _ = driver.step({worker: (MOVE, (way,)) for worker, way in enumerate(ways) if way is not None})
        ends, stopped = plain_moves(places, ways, 5, 2)
        assert [divmod(cell, 2) for cell in yard.cell] == ends
        assert [ends.index(divmod(cell, 2)) if divmod(cell, 2) in ends else -1 for cell in range(10)] == [
            *yard.occupant
        ]
        assert {worker for worker in range(5) if not yard.loaded[worker]} == stopped
        assert [*driver.port.shares] == [-8 if worker in stopped else -1 for worker in range(5)]
        assert reward == -5 - 7 * len(stopped)
        crashes.append(len(stopped))
    assert set(crashes) >= {0, 1, 2, 3, 4}


def test_a_worker_goes_home_with_its_last_load_and_costs_no_more():
    exact = Gather(workers=2, loads=2).transitions()
    [first] = exact.outcomes((Worker(0, 0, True, 1), Worker(1, 0, True, 2)), {0: (UNLOAD, ()), 1: (UNLOAD, ())})
    assert first == (1, (HOME, Worker(1, 0, True, 2)), 18, False, (19, -1))
    [last] = exact.outcomes((HOME, Worker(0, 0, True, 1)), {0: (MOVE, (NORTH,)), 1: (UNLOAD, ())})
    assert last == (1, (HOME, HOME), 19, True, (0, 19))


@pytest.mark.parametrize(
    ("name", "arguments", "readings"),
    [
        ("Lane", (), [0, 1, 1, 0, -1]),
        ("At", (MINE,), [False, True, False, False, False]),
        ("At", (DEPOT,), [False, False, False, True, False]),
        ("WaysTo", (MINE,), [(NORTH, EAST, WEST), (), (NORTH,), (NORTH, EAST), ()]),
        ("WaysTo", (DEPOT,), [(SOUTH,), (EAST, SOUTH, WEST), (EAST, SOUTH, WEST), (), ()]),
        ("Blocked", (WEST,), [True, False, False, True, True]),
        ("Near", (9,), [(2, 1), (0,), (0, 3), (2,), ()]),
        ("Near", (0,), [()] * 5),
        ("Nearest", (), [(2,), (0,), (0,), (2,), ()]),
        ("GapX", (), [-1, -1, 1, 1, 0]),
        ("GapY", (), [0, -1, 0, 1, 0]),
    ],
)
def test_sensors(name, arguments, readings):
    state = (*(Worker(x, y, False, 1) for x, y in [(2, 1), (3, 2), (1, 1), (0, 0)]), HOME)
    exact = Gather(workers=5).transitions()
    assert [exact.sense(state, SENSORS[name], worker, arguments) for worker in range(5)] == readings


def test_keys_tell_all_states_apart_and_the_count_is_right():
    gather = Gather(workers=2, size=2, loads=2)
    exact, keys = gather.transitions(), set()
    states = [state for _, state in exact.starts()]
    for state in states:
        onward = {
            each.state for act in exact.actions(state) for each in exact.outcomes(state, act) if not each.terminated
        }
        states += onward - set(states)
        exact.enter(state)
        exact.driver.kernel.observe(exact.yard, exact.driver.port)
        keys.add(tuple(exact.driver.port.key))
    assert len(keys) == len(states) == exact.state_count


def test_one_worker_earns_what_a_trip_is_worth(tmp_path):
    (tmp_path / "case.ham").write_text(PROGRAM)
    solution = hamrun.solve(tmp_path / "case.ham", overrides={"domain.workers": 1, "domain.luck": 0.25})
    trip = 2 + 4 + 3 + 1  # to the mine on average, digging, back, and unloading
    assert (solution.optimal_return, solution.flat_optimal_return) == pytest.approx((20 - trip, 20 - trip))


def test_two_workers_learn_what_solve_finds(tmp_path):
    (path := tmp_path / "case.ham").write_text(PROGRAM)
    learned = hamrun.train(path, steps=600_000, seed=3).evaluate(5_000)
    assert learned.mean_return == pytest.approx(hamrun.solve(path).optimal_return, rel=0.02)
