"""Worlds to test on: recorded ones, and ones set up by hand."""

from functools import cache
from pathlib import Path

from benchmarks import keepaway_traces
from keepaway import Keepaway, names
from keepaway.game.world import World
from keepaway.players import survey
from runtime.domains.kernel import Port
from runtime.native.random import Stream

TRACES = {"always-hold": "benchmark", "hand-coded": "benchmark", "random": "benchmark", "ham-random": "hamq-int"}
"""Each excerpt, and whose skills its keepers had."""


@cache
def recorded(name):
    return keepaway_traces.read(Path(__file__).parent / "traces" / f"{name}.jsonl.gz")


def world_of(keepers, takers, ball, **options):
    """Everything at rest at these points."""
    world = World(Keepaway(len(keepers), len(takers), **options))
    world.position[:] = [*keepers, *takers, ball]
    survey(world)
    return world


class Driver:
    """Drives a kernel as the engine would, by the names that a program uses."""

    def __init__(self, game, seed=0):
        self.game, self.kernel, self.port = game, game.open(), Port(game, Stream.seeded(seed))
        self.world = self.kernel.state

    def reset(self):
        self.kernel.reset(self.world, self.port)

    def place(self, keepers, takers, ball):
        self.world.position[:] = [*keepers, *takers, ball]
        survey(self.world)

    def sense(self, name, argument=0, keeper=0):
        self.port.effector, self.port.arguments[0] = keeper, argument
        length = self.kernel.sense(self.world, self.port, _number(self.game.vocabulary.sensors, name))
        return list(self.port.elements[:length]) if name == "Teammates" else self.port.reading

    def step(self, *actions):
        """Takes a (name, arguments...) for each of the first keepers."""
        for keeper, (name, *arguments) in enumerate(actions):
            self.port.actions[keeper] = _number(self.game.vocabulary.actions, name)
            self.port.action_arguments[keeper, : len(arguments)] = arguments
        return self.kernel.step(self.world, self.port)

    def play_episode(self):
        """The cycles, by the rewards, for which keepers who always pass keep the ball."""
        self.reset()
        total, over = 0.0, False
        while not over:
            fastest = self.world.fastest[: self.game.keepers]
            over = self.step(*[("Intercept",) if goes else ("KickTo", 1, names.FAST) for goes in fastest])
            total += self.port.reward
        return round(total / names.CYCLE_SECONDS)


def _number(signatures, name):
    return [signature.name for signature in signatures].index(name)
