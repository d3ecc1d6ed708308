"""A program on a domain that is not installed: solving it, and measuring what a learner makes of it."""

from dataclasses import dataclass
from functools import cached_property

import hamlang
from hamrun.analysis.solving import solve_setup
from runtime.domains.contract import Environment
from runtime.learners.hamq import Hamq
from runtime.session import Session
from runtime.setup import Budget, Settings, Setup
from tests.generated.domains import Maze
from tests.generated.programs import program


@dataclass
class Case:
    text: str  # the machines, with no `domain` line
    environment: Environment

    @cached_property
    def checked(self):
        parsed = hamlang.parse({"case.ham": f"domain case()\n{self.text}"})
        return hamlang.check(parsed, self.environment.vocabulary)

    def solve(self, gamma=1.0):
        settings = Settings("case", "hamq", {}, {})
        return solve_setup(Setup(self.checked, self.environment, Hamq(gamma=gamma), settings, Budget()))

    def learned_return(self, learner, episodes, trials=40_000, seed=0):
        """The mean return of the frozen choices after so many episodes, and its standard error."""
        session = Session(self.checked, self.environment, learner, seed)
        session.run(episodes, None)
        player = Session(self.checked, self.environment, learner, seed, saved=session.snapshot(), frozen=True)
        player.run(trials, None)
        returns = player.take_log().reward
        return returns.mean(), returns.std(ddof=1) / trials**0.5


def generated(seed, effectors=1):
    return Case(program(seed, effectors), Maze(seed, effectors))
