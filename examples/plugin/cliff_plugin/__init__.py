"""What the plug-in says about itself. The compiled parts load only in `open`, so `hamrun check` stays quick."""

from dataclasses import dataclass

from hamlang.vocabulary import Action, Sensor, Vocabulary
from runtime.domains.contract import Environment, StateSpace
from runtime.domains.narration import Narrator
from runtime.learners.contract import Learner, Needs
from runtime.options import require_range

WALK, RUN = range(2)  # Compiled code knows sensors and actions by their places in the vocabulary.


class Cliff(Environment):
    """A path with an edge in its last third. Running is twice as fast, but beside the edge it may end in a fall."""

    vocabulary = Vocabulary(sensors=(Sensor("Ahead"),), actions=(Action("Walk"), Action("Run")))
    state_space = StateSpace(keys=1)

    def __init__(self, length: int = 12, max_steps: int = 100) -> None:
        require_range("length", length, 3, 10_000)
        self.length, self.max_steps = length, max_steps

    def open(self):
        from cliff_plugin.path import kernel

        return kernel(self.length)

    def narrator(self, path, port):
        return Guide(path)


class Guide(Narrator):
    """Words for `hamrun explain` and `hamrun watch`. It reads the kernel's struct, and training never asks it."""

    def __init__(self, path) -> None:
        self.path = path

    def explain_call(self, effector, name, arguments):
        return "beside the edge" if name == "Run" and 3 * self.path.ahead <= self.path.length else None

    def explain_ending(self):
        return "the runner fell" if self.path.ahead > 0 else "the path's end was reached"


@dataclass(frozen=True)
class MonteCarlo(Learner):
    """Values each alternative, in each state, by the mean of the returns that have followed it."""

    learning_only = frozenset({"epsilon"})

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        require_range("epsilon", self.epsilon, 0, 1)

    @property
    def needs(self):
        return Needs(bootstraps=False)

    def open(self, problem):
        from cliff_plugin.averaging import policy

        return policy(self.epsilon)
