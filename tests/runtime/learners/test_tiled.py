"""Whether a program needs tiles is settled from its source. A wrong no would leave its reals unseen."""

import itertools
from dataclasses import dataclass, field

import pytest

from hamlang.tiling import Tiling
from runtime.decisions.decision import Status, leaf_count, leaf_item, reals_in, view_of
from runtime.domains.contract import StateSpace
from runtime.learners.contract import Learner, Needs, Policy
from runtime.native import Struct
from tests.runtime.learners.worlds import Till, session_of

TILES = "tiles(X(), low=0, high=1)"
LINES = ["", "given Time()", f"given {TILES}", "given Time()\n given after Time()", f"given after {TILES}"]
CALLS = [
    "{}",
    "until Time() > 3:\n  {}",
    "parallel each in Effectors():\n  {}",
    "until Time() > 3:\n  parallel each in Effectors():\n   parallel again in Effectors():\n    {}",
]
BODIES = ["Pay(Choose(1, 2))", "while True:\n  Pay(Choose(1, 2))"]


@dataclass
class Witness(Learner):
    """Notes what was settled, and how many reals each part had that any leaf saw."""

    seen: list = field(default_factory=list)
    needs = Needs(bootstraps=False)

    def open(self, problem):
        self.tiled = problem.tiled
        return Policy(Struct(), self.act)

    def act(self, state, decision):
        for leaf in range(leaf_count(decision, 0)):
            view = view_of(decision, 0, leaf_item(decision, 0, leaf).view_number)
            parts = decision.view_parts[decision.view_starts[view] : decision.view_starts[view + 1]]
            self.seen += [reals_in(decision, part) for part in parts]
        return Status.DONE


@pytest.mark.parametrize("features", [0, 1])
@pytest.mark.parametrize("call", CALLS)
def test_a_problem_is_tiled_just_when_a_choice_sees_a_real(call, features):
    answers = set()
    for top, middle, inner, body in itertools.product(LINES[:3], LINES[:3], LINES, BODIES):
        text = f"machine Top():\n {top}\n {call.format('Middle()')}\nmachine Middle():\n {middle}\n Inner()\n"
        domain, witness = Till(max_steps=2), Witness()
        domain.state_space = StateSpace(tilings=(Tiling((0,), (1,), (4,), 4),) * features)
        session_of(f"{text}machine Inner():\n {inner}\n {body}", witness, domain).run(1, None)
        assert witness.seen
        assert witness.tiled == any(witness.seen), (top, middle, inner, body)
        answers.add(witness.tiled)
    assert answers == {False, True}
