"""Small random domains that run compiled, have exact transitions, and end whatever is done."""

from itertools import product

import numpy as np

from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary
from runtime.domains.contract import Environment, StateSpace
from runtime.domains.exact import Outcome, Transitions
from runtime.domains.kernel import GOES_ON, IDLE, TERMINATED, Kernel, Port
from runtime.native import IntMatrix, RealMatrix, Struct, entry
from runtime.native.random import below, uniform

ROOMS, MOVES, OUTCOMES, END = 4, 3, 3, -1
ACT = Action("Act", (Parameter("move", int, 0, MOVES - 1),))
DIGITS = MOVES + 1  # A case is a room and then a digit for each effector: its move, or MOVES if it is idle.


class Tables(Struct):
    room: int
    chances: RealMatrix  # [case, outcome]
    rooms: IntMatrix  # [case, outcome]
    shares: RealMatrix  # [case, effector]


class Maze(Environment):
    """Each joint move in each room pays its own shares, and leads to one of two rooms or to the end."""

    state_space = StateSpace(keys=1)
    shares_reward = True
    max_steps = 1000
    vocabulary = Vocabulary(sensors=(Sensor("Room"), Sensor("Lit", returns=bool)), actions=(ACT,))

    def __init__(self, seed, effectors=1):
        random, cases = np.random.default_rng([seed, effectors]), ROOMS * DIGITS**effectors
        ending, split = random.uniform(0.15, 0.4, cases), random.random(cases)
        self.effectors = effectors
        self.chances = np.column_stack([(1 - ending) * split, (1 - ending) * (1 - split), ending])
        self.rooms = np.column_stack([random.integers(ROOMS, size=(cases, 2)), np.full(cases, END)])
        self.shares = random.integers(-3, 5, (cases, effectors)).astype(float)

    def open(self):
        return Kernel(Tables(chances=self.chances, rooms=self.rooms, shares=self.shares), reset, step, observe, sense)

    def transitions(self):
        return MazeTransitions(self)


class MazeTransitions(Transitions):
    state_count = ROOMS

    def __init__(self, maze):
        self.maze = maze

    def starts(self):
        return [(1 / ROOMS, room) for room in range(ROOMS)]

    def outcomes(self, state, actions):
        maze, case = self.maze, state
        for effector in range(maze.effectors):
            case = case * DIGITS + (actions[effector][1][0] if effector in actions else MOVES)
        shares = tuple(maze.shares[case].tolist())
        onward = zip(maze.chances[case].tolist(), maze.rooms[case].tolist(), strict=True)
        return [Outcome(chance, room, sum(shares), room == END, shares) for chance, room in onward]

    def sense(self, state, sensor, effector, arguments):
        return state if sensor.name == "Room" else state % 2 == 1

    def actions(self, state):
        for moves in product(range(DIGITS), repeat=self.maze.effectors):
            yield {effector: (ACT, (move,)) for effector, move in enumerate(moves) if move < MOVES}


@entry
def reset(tables: Tables, port: Port) -> int:
    tables.room = below(port.random, ROOMS)
    return 0


@entry
def step(tables: Tables, port: Port) -> int:
    case = tables.room
    for effector in range(len(port.actions)):
        case = case * DIGITS + (MOVES if port.actions[effector] == IDLE else int(port.action_arguments[effector, 0]))
    port.reward = 0.0
    for effector in range(len(port.actions)):
        port.shares[effector] = tables.shares[case, effector]
        port.reward += port.shares[effector]
    chance, outcome = uniform(port.random), 0
    while outcome < OUTCOMES - 1 and chance >= tables.chances[case, outcome]:
        chance -= tables.chances[case, outcome]
        outcome += 1
    tables.room = tables.rooms[case, outcome]
    return TERMINATED if tables.room == END else GOES_ON


@entry
def observe(tables: Tables, port: Port) -> int:
    port.key[0] = tables.room
    return 0


@entry
def sense(tables: Tables, port: Port, sensor: int) -> int:
    port.reading = tables.room % 2 if sensor else tables.room
    return 0
